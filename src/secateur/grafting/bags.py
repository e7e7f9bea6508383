"""Bagging: fit formulas on reduced data, rank them on tuning rows, and average the best."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from secateur.errors import InputError, require_choice
from secateur.grafting.fit import fit_task
from secateur.grafting.formula import Formula
from secateur.grafting.settings import REMOVALS, Settings, require_count
from secateur.grafting.task import Task, prepare

# The bags differ from each other by far more than this share of the objective.
BAG_TOL = 1e-4
_SKETCH_ROWS = 4000


def fit_bags(
    X: Any,
    y: Any,
    classes: int,
    lam: float,
    settings: Settings | None = None,
    remove: str = "rows",
    rate: float = 0.5,
    bags: Sequence[int] = range(40),
    seed: int = 0,
    sample_weight: Any = None,
    start: Formula | None = None,
    groups: Any = None,
) -> list[Formula]:
    """Fit a formula for each bag number, after removing a share `rate` of the rows, features or candidates.

    What bag b removes depends only on (seed, remove, rate, b), and its formula does not depend on the
    other bags or on the number of threads. All bags share one scaling, so they can be averaged.
    `start`, usually the fit on all rows, gives that scaling, and in batch mode a warm start.
    Rows are removed class by class; those with the same value in `groups`, (rows,), go together.
    """
    require_choice("remove", remove, REMOVALS)
    if not isinstance(rate, Real) or not 0 <= float(rate) < 1:
        raise InputError(f"rate is the share to remove, at least 0 and below 1, not {rate!r}.")
    require_count("seed", seed, least=0)
    for bag in bags:
        require_count("A bag number", bag, least=0)
    settings = settings or Settings()
    if settings.mode == "batch":
        settings = replace(settings, tol=max(settings.tol, BAG_TOL))
    # BLAS splits its sums by thread, which would change the last digits.
    with threadpool_limits(1, user_api="blas"):
        task = prepare(X, y, classes, settings, sample_weight, start)
        units, strata = _units(task, groups, np.shape(y))
        formulas = []
        for bag in bags:
            random = np.random.default_rng([seed, REMOVALS.index(remove), round(rate * 1e9), bag])
            if remove == "rows":
                reduced = task.take(np.flatnonzero(_keep(strata, len(units), rate, random)[units]))
            elif remove == "features":
                usable = _keep([np.flatnonzero(task.candidates.usable)], task.columns.count, rate, random)
                reduced = replace(task, candidates=replace(task.candidates, usable=usable))
            else:
                salt = int(random.integers(1 << 63))
                reduced = replace(task, candidates=replace(task.candidates, dropped=rate, salt=salt))
            formulas.append(fit_task(reduced, lam, _warm_start(reduced, lam, start, remove)))
    return formulas


def _warm_start(task: Task, lam: float, start: Formula | None, remove: str) -> Formula | None:
    if task.settings.mode == "online":
        return None
    if remove == "rows" or len(task.y) < 8 * _SKETCH_ROWS:
        return start
    # What is left of `start` is far from this bag's optimum, and a few rows cover that distance cheaply.
    rows = np.sort(np.random.default_rng(0).choice(len(task.y), len(task.y) // 8, replace=False))
    return fit_task(replace(task.take(rows), settings=replace(task.settings, tol=0.03)), lam, start)


def _units(task: Task, groups: Any, shape: tuple[int, ...]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Number the units in which rows are removed, and list those of each class."""
    first = units = np.arange(len(task.y))
    if groups is not None:
        if np.shape(groups) != shape:
            raise InputError(f"groups must have shape {shape}, not {np.shape(groups)}.")
        _, first, units = np.unique(np.asarray(groups)[task.rows], return_index=True, return_inverse=True)
    if task.classes == 0:
        return units, [np.arange(len(first))]
    return units, [np.flatnonzero(task.y[first] == code) for code in range(task.classes)]


def _keep(strata: list[np.ndarray], count: int, rate: float, random: np.random.Generator) -> np.ndarray:
    """Return a (count,) mask that keeps a share 1 - rate of each stratum, and at least one of it."""
    kept = np.zeros(count, dtype=bool)
    for members in strata:
        if len(members):
            size = max(round((1 - rate) * len(members)), 1)
            kept[random.choice(members, size, replace=False, shuffle=False)] = True
    return kept
