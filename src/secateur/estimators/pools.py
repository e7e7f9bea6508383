"""A pool's out-of-fold predictions in this process, by the steps that the workflow runs as jobs."""

import math
import sys
import time
import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.parallel import Parallel, delayed

from secateur.config.loading import read_pool
from secateur.config.location import workflow_root
from secateur.pool.learners import Learner, RecipeLearner, traits_of
from secateur.pool.matrix import Pool, by_row, gather
from secateur.pool.progress import expected_cost, progress_line
from secateur.pool.record import Record
from secateur.pool.training import attempt, cross_predict, together_or_alone, until
from secateur.scoring.metrics import Goal
from secateur.split.view import TrainingView


def pool_learners(name: str, view: TrainingView, goal: Goal, training_rows: bool) -> list[RecipeLearner]:
    """Those entries of a named pool or a YAML file that suit the table."""
    recipes, traits = read_pool(name, workflow_root(), goal, training_rows), traits_of(view)
    return [RecipeLearner(recipe) for recipe in recipes if recipe.suits(traits)]


def cross_validate(
    learners: Sequence[Learner],
    view: TrainingView,
    n_jobs: int | None,
    deadline: float = math.inf,
    verbose: bool = False,
) -> tuple[Pool, np.ndarray]:
    """The members that work, and their (held rows, members, outputs) predictions.

    Every learner but the first gives up once it sees that it would end after `deadline`, a `time.time()`.
    """
    fits = [(view.within(fold.train), fold.held) for fold in view.inner]

    def train(learner: Learner, end: float) -> tuple[Learner, list[Record]]:
        # The learner comes back too, with the fits that it remembers.
        return learner, together_or_alone(
            learner, lambda part: attempt(part, until(lambda: end - time.time(), fits))
        )

    jobs = (
        delayed(train)(learner, deadline if place else math.inf) for place, learner in enumerate(learners)
    )
    trained, started = [], time.time()
    costs = np.cumsum([expected_cost(learner) for learner in learners])
    for cost, result in zip(costs, Parallel(n_jobs, return_as="generator")(jobs), strict=True):
        trained.append(result)
        if verbose:
            print(
                progress_line(cost / costs[-1], time.time() - started, deadline - time.time()),
                file=sys.stderr,
            )
    records = [each for _, each in trained]
    if learners and not any(record.status == "trained" for each in records for record in each):
        # The cause is most likely the input, and the first learner's own exception says it best.
        cross_predict(learners[0], fits)
    pool, predictions = gather(trained)
    if pool.failures:
        reasons = "; ".join(f"{name} ({reason})" for name, reason in list(pool.failures.items())[:3])
        warnings.warn(f"{len(pool.failures)} models were left out: {reasons}", FitFailedWarning, stacklevel=3)
    return pool, by_row(predictions)
