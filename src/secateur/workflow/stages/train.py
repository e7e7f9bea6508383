"""Train a batch of the pool, each recipe in a process of its own, and store each member as it finishes."""

from collections.abc import Iterator
from pkgutil import resolve_name

import numpy as np

from secateur.cache.clock import Clock
from secateur.cache.task import Store
from secateur.pool.fitting import prepare
from secateur.pool.isolation import Crash, allow, isolated
from secateur.pool.learners import Learner, RecipeLearner
from secateur.pool.record import Record
from secateur.pool.spec import Recipe
from secateur.pool.training import attempt, together_or_alone
from secateur.split.dataset import Dataset
from secateur.split.view import TrainingView
from secateur.workflow.stages.keyed_pool import TrainSettings

LATE = Record("late", "not finished within the pool's time limit")


def train_batch(dataset: Dataset, settings: TrainSettings, store: Store, clock: Clock) -> dict[str, Record]:
    """Put each member's record in the store, and return those of members that may do better next time."""
    unsettled: dict[str, Record] = {}
    for group in settings.groups:
        missing = [member for member, key in enumerate(group.keys) if key not in store]
        records = _records(dataset, group.recipe.only(missing), settings.fit_timeout, clock)
        for member, record in zip(missing, records, strict=True):
            if record.status in ("fault", "late"):
                unsettled[group.keys[member]] = record
            else:
                store[group.keys[member]] = record
            if record.status == "trained":
                clock.note_finished()
    return unsettled


def _records(dataset: Dataset, recipe: Recipe, timeout: float, clock: Clock) -> list[Record]:
    estimator = recipe.estimator(dataset.classes)
    if not recipe.variants or estimator is None:
        return [Record("unsuited")] * len(recipe.variants)
    # Imported here once rather than in every child. A user's module is left to the child, as it may crash.
    prepare(recipe)
    if estimator.startswith("sklearn."):
        resolve_name(estimator)
    return together_or_alone(RecipeLearner(recipe), lambda learner: _apart(dataset, learner, timeout, clock))


def _apart(dataset: Dataset, learner: Learner, timeout: float, clock: Clock) -> list[Record]:
    def limited_fits() -> Iterator[tuple[TrainingView, np.ndarray]]:
        for fit in dataset.fits():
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
