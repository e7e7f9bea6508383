"""Train a batch of the pool, each recipe in a process of its own, and store each member as it finishes."""

from collections.abc import Iterator
from pkgutil import resolve_name

import numpy as np

from secateur.cache.clock import Clock
from secateur.cache.task import Store
from secateur.pool.fitting import prepare
from secateur.pool.isolation import Crash, allow, isolated
from secateur.pool.learners import Learner, RecipeLearner, averaged_folds, traits_of
from secateur.pool.record import Record
from secateur.pool.training import LATE, attempt, together_or_alone, until
from secateur.split.dataset import Dataset
from secateur.split.view import TrainingView
from secateur.workflow.stages.keyed_pool import TrainSettings


def train_batch(dataset: Dataset, settings: TrainSettings, store: Store, clock: Clock) -> dict[str, Record]:
    """Put each member's record in the store, and return those of members that may do better next time."""
    unsettled: dict[str, Record] = {}
    final = dataset.view(dataset.folds.final)
    traits = traits_of(final)
    # Those that do not suit the table come first, so that the time left is told from the others.
    for group in sorted(settings.groups, key=lambda group: group.recipe.suits(traits)):
        missing = [member for member, key in enumerate(group.keys) if key not in store]
        records = [Record("unsuited")] * len(missing)
        if missing and group.recipe.suits(traits):
            learner = RecipeLearner(group.recipe.only(missing), len(averaged_folds(final)))
            records = _records(dataset, learner, settings.fit_timeout, clock)
        for member, record in zip(missing, records, strict=True):
            if record.status in ("fault", "late"):
                unsettled[group.keys[member]] = record
            else:
                store[group.keys[member]] = record
            if record.status == "trained":
                clock.note_finished()
    return unsettled


def _records(dataset: Dataset, learner: RecipeLearner, timeout: float, clock: Clock) -> list[Record]:
    estimator = str(learner.recipe.estimator(dataset.classes))
    # Imported here once rather than in every child. A user's module is left to the child, as it may crash.
    prepare(learner.recipe)
    if estimator.startswith("sklearn."):
        resolve_name(estimator)
    return together_or_alone(learner, lambda part: _apart(dataset, part, timeout, clock))


def _apart(dataset: Dataset, learner: Learner, timeout: float, clock: Clock) -> list[Record]:
    def limited_fits() -> Iterator[tuple[TrainingView, np.ndarray]]:
        for fit in until(clock.remaining, list(dataset.fits())):
            allow(min(timeout, clock.remaining()))
            yield fit

    members = len(learner.names)
    if clock.remaining() <= 0:
        return [LATE] * members
    try:
        return isolated(lambda: attempt(learner, limited_fits(), timed=True))
    except Crash as crash:
        if not crash.timed_out:
            return [Record("fault", str(crash))] * members
    stopped = Record("fault", f"a fit took longer than fit_timeout, {timeout:g} s", slow=True)
    return [LATE if clock.remaining() <= 0 else stopped] * members
