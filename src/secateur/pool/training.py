"""Train a batch of recipes on every fit that the folds need, keeping predictions and not models."""

import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np

from secateur.cache.clock import Clock
from secateur.cache.task import Store
from secateur.pool.fitting import family_module, fit_recipe
from secateur.pool.isolation import Crash, allow, isolated
from secateur.pool.record import Record
from secateur.pool.spec import Recipe
from secateur.split.dataset import Dataset

BLOCK_ROWS = 32_768


def train_batch(
    dataset: Dataset, groups: list[dict[str, Any]], store: Store, seed: int, timeout: float, clock: Clock
) -> dict[str, Record]:
    """Put each member's record in the store, and return those of members that may do better next time."""
    unsettled: dict[str, Record] = {}
    for group in groups:
        missing = [member for member, key in enumerate(group["keys"]) if key not in store]
        recipe = Recipe(**group["recipe"]).only(missing)
        for member, record in zip(missing, _records(dataset, recipe, seed, timeout, clock), strict=True):
            (unsettled if record.status in ("fault", "late") else store)[group["keys"][member]] = record
            if record.status == "trained":
                clock.note_finished()
    return unsettled


def cross_predict(
    dataset: Dataset, recipe: Recipe, seed: int, before_fit: Callable[[], None] = lambda: None
) -> list[Record]:
    """Each member's predictions for all the folds' fits, end to end."""
    predictions, seconds = [], np.zeros(len(recipe.variants))
    for train, held in dataset.folds.fits.items():
        before_fit()
        rows, others = dataset.labelled(dataset.folds.rows(train)), dataset.folds.rows(held)
        fit = fit_recipe(
            recipe,
            dataset.X[rows],
            dataset.y[rows],
            dataset.weight[rows],
            dataset.classes,
            dataset.categorical,
            seed,
        )
        for first in range(0, len(others), BLOCK_ROWS):
            X, start = dataset.X[others[first : first + BLOCK_ROWS]], time.process_time()
            values, shares = fit.predict(X)
            seconds += shares * (time.process_time() - start)
            # Regression keeps float64, as a target's offset can dwarf its spread.
            predictions.append(values.astype(np.float32) if dataset.classes else values)
    return [
        Record("trained", predictions=member, microseconds=1e6 * taken / len(member))
        if np.isfinite(member).all()
        else Record("failed", "gave NaN or infinite predictions")
        for member, taken in zip(np.concatenate(predictions, axis=1), seconds, strict=True)
    ]


def _records(dataset: Dataset, recipe: Recipe, seed: int, timeout: float, clock: Clock) -> list[Record]:
    members, estimator = len(recipe.variants), recipe.estimator(dataset.classes)
    if not members or estimator is None:
        return [Record("unsuited")] * members
    late = Record("late", "not finished within the pool's time limit")
    if clock.remaining() <= 0:
        return [late] * members
    # Imported here once rather than in every child. A user's module is left to the child, as it may crash.
    family_module(recipe)
    if estimator.startswith("sklearn."):
        resolve_name(estimator)

    def work() -> list[Record]:
        try:
            return cross_predict(dataset, recipe, seed, lambda: allow(min(timeout, clock.remaining())))
        except Exception as error:
            # Bad values and types come again with the same data and code. Anything else may pass.
            status: Literal["failed", "fault"] = (
                "failed" if isinstance(error, ValueError | TypeError) else "fault"
            )
            return [Record(status, f"{type(error).__name__}: {error}")] * members

    try:
        records = isolated(work)
    except Crash as crash:
        if crash.timed_out:
            stopped = Record("fault", f"a fit took longer than fit_timeout, {timeout:g} s")
            return [late if clock.remaining() <= 0 else stopped] * members
        records = [Record("fault", str(crash))] * members
    if members > 1 and all(record.status != "trained" for record in records):
        # One bad member must not take its companions with it.
        return [
            _records(dataset, recipe.only([member]), seed, timeout, clock)[0] for member in range(members)
        ]
    return records
