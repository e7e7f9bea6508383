"""A pool's out-of-fold predictions in this process, by the steps that the workflow runs as jobs."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.parallel import Parallel, delayed

from secateur.config.loading import read_pool
from secateur.config.location import workflow_root
from secateur.pool.learners import Learner, RecipeLearner
from secateur.pool.matrix import Pool, by_row, gather
from secateur.pool.record import Record
from secateur.pool.training import attempt, cross_predict, together_or_alone
from secateur.split.view import TrainingView


def pool_learners(name: str, view: TrainingView) -> list[RecipeLearner]:
    """Of a named pool or a YAML file."""
    recipes = read_pool(name, workflow_root())
    return [RecipeLearner(recipe) for recipe in recipes if recipe.estimator(view.classes)]


def cross_validate(
    learners: Sequence[Learner], view: TrainingView, n_jobs: int | None
) -> tuple[Pool, np.ndarray]:
    """The members that work, and their (held rows, members, outputs) predictions."""
    fits = [(view.within(fold.train), fold.held) for fold in view.inner]

    def train(learner: Learner) -> list[Record]:
        return together_or_alone(learner, lambda part: attempt(part, fits))

    records = Parallel(n_jobs)(delayed(train)(learner) for learner in learners)
    if learners and not any(record.status == "trained" for each in records for record in each):
        # The cause is most likely the input, and the first learner's own exception says it best.
        cross_predict(learners[0], fits)
    pool, predictions = gather(zip(learners, records, strict=True))
    if pool.failures:
        reasons = "; ".join(f"{name} ({reason})" for name, reason in list(pool.failures.items())[:3])
        warnings.warn(f"{len(pool.failures)} models were left out: {reasons}", FitFailedWarning, stacklevel=3)
    return pool, by_row(predictions)
