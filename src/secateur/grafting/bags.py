"""Bagging: fit formulas on reduced data, rank them on tuning rows, and average the best."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from secateur.errors import InputError, require_choice
from secateur.grafting.fit import fit_task
from secateur.grafting.formula import Formula
from secateur.grafting.sampling import Strata
from secateur.grafting.settings import REMOVALS, Settings, require_count, require_share
from secateur.grafting.task import Task, prepare

# The bags differ from each other by far more than this share of the objective.
BAG_TOL = 1e-4
# A sketch is an eighth of the rows, and is worth fitting from this size on.
_SKETCH_ROWS = 4000
_LEAST_ROOM = 500


def fit_bags(
    X: Any,
    y: Any,
    classes: int,
    lam: float,
    settings: Settings | None = None,
    remove: str = "rows",
    rate: float = 0.2,
    bags: Sequence[int] = range(40),
    seed: int = 0,
    sample_weight: Any = None,
    start: Formula | None = None,
    groups: Any = None,
) -> list[Formula]:
    """Fit a formula for each bag number, after removing a share `rate` of the rows, features or candidates.

    What bag b removes depends only on (seed, remove, rate, b), and its formula does not depend on the
    other bags or on the number of threads. All bags share one scaling, so they can be averaged.
    `start`, usually the fit on all rows, gives that scaling, and in batch mode a warm start. A bag
    then stops growing at a quarter more terms per output than `start` has, or 500 if that is more.
    Rows are removed class by class; those with the same value in `groups`, (rows,), go together.
    """
    require_choice("remove", remove, REMOVALS)
    require_share("rate", rate)
    if groups is not None and np.shape(groups) != np.shape(y):
        raise InputError(f"groups must have y's shape {np.shape(y)}, not {np.shape(groups)}.")
    require_count("seed", seed, least=0)
    for bag in bags:
        require_count("A bag number", bag, least=0)
    settings = settings or Settings()
    if settings.mode == "batch":
        settings = replace(settings, tol=max(settings.tol, BAG_TOL))
    room = np.inf
    if start is not None:
        # A bag that lost a vital feature sees much more noise, and would spend thousands of terms on it.
        room = max(1.25 * np.count_nonzero(start.coefficients, axis=1).max(), _LEAST_ROOM)
    # BLAS splits its sums by thread, which would change the last digits.
    with threadpool_limits(1, user_api="blas"):
        task = prepare(X, y, classes, settings, sample_weight, start)
        if remove == "features":
            # Constant columns form a stratum apart, so the rate applies to those that count.
            strata = Strata.of(task.candidates.usable)
        else:
            labels = task.y if classes else np.zeros(len(task.y))
            strata = Strata.of(labels, None if groups is None else np.asarray(groups)[task.rows])
        formulas = []
        for bag in bags:
            random = np.random.default_rng([seed, REMOVALS.index(remove), round(rate * 1e9), bag])
            if remove == "rows":
                reduced = task.take(np.flatnonzero(strata.keep(rate, random)))
            elif remove == "features":
                usable = task.candidates.usable & strata.keep(rate, random)
                reduced = replace(task, candidates=replace(task.candidates, usable=usable))
            else:
                salt = int(random.integers(1 << 63))
                reduced = replace(task, candidates=replace(task.candidates, dropped=rate, salt=salt))
            formulas.append(fit_task(reduced, lam, _warm_start(reduced, lam, start, remove, room), room))
    return formulas


def _warm_start(task: Task, lam: float, start: Formula | None, remove: str, room: float) -> Formula | None:
    if task.settings.mode == "online":
        return None
    if remove == "rows" or len(task.y) < 8 * _SKETCH_ROWS:
        return start
    # What is left of `start` is far from this bag's optimum, and a few rows cover that distance cheaply.
    rows = np.sort(np.random.default_rng(0).choice(len(task.y), len(task.y) // 8, replace=False))
    return fit_task(replace(task.take(rows), settings=replace(task.settings, tol=0.03)), lam, start, room)
