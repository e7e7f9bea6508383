"""Fit one formula at one lam."""

from dataclasses import replace
from typing import Any

import numpy as np

from secateur.grafting.formula import Formula, output_count, usual_link
from secateur.grafting.problem import Point, ProductLasso
from secateur.grafting.search import SOLVERS, batch, online
from secateur.grafting.settings import Settings, require_positive
from secateur.grafting.task import Task, prepare


def fit_formula(
    X: Any,
    y: Any,
    classes: int,
    lam: float,
    settings: Settings | None = None,
    sample_weight: Any = None,
    start: Formula | None = None,
) -> Formula:
    """Minimise the mean loss + lam * |coefficients|_1 over products of the columns of X.

    X is (rows, columns), dense or sparse. y is (rows,) codes 0..classes-1, or values if `classes` is 0.
    `start` is a formula to carry on from, with its scaling. X may have new columns after those that it
    knows, and online mode then tests only the candidates that involve a new one.
    """
    task = prepare(X, y, classes, settings or Settings(), sample_weight, start)
    return fit_task(task, lam, start)


def fit_task(task: Task, lam: float, start: Formula | None = None, room: float = np.inf) -> Formula:
    """Fit each output against the rest, and gather them in one formula. Growth stops at `room` terms each."""
    require_positive("lam", lam)
    settings, points, violations = task.settings, [], []
    if settings.max_terms:
        # Batch mode grows past the cap, which leaves the trimming a choice.
        room = min(room, settings.max_terms * (2 if settings.mode == "batch" else 1))
    for output in range(output_count(task.classes)):
        problem = task.problem(output, float(lam))
        if np.ptp(problem.loss.y) == 0:
            point, violation = problem.origin(), 0.0
        elif settings.mode == "batch":
            point, violation = batch(problem, _resume(problem, start, output), settings, room)
        else:
            unseen = replace(task.candidates, seen=0 if start is None else len(start.centre))
            point = _resume(problem, start, output)
            point, violation = online(replace(problem, candidates=unseen), point, settings, room), 0.0
        points.append((point.keys, point.weights, point.intercept))
        violations.append(violation)
    formula = gather(task, points)
    if settings.max_terms and formula.size > settings.max_terms:
        return _trim(task, float(lam), formula, settings.max_terms)
    return formula if settings.mode == "online" else replace(formula, violation=max(violations))


def trim_formula(
    X: Any, y: Any, classes: int, lam: float, settings: Settings, sample_weight: Any, formula: Formula
) -> Formula:
    """Cut a formula, such as an average of bags, to `settings.max_terms`, and re-optimise what is left."""
    if not settings.max_terms or formula.size <= settings.max_terms:
        return formula
    return _trim(prepare(X, y, classes, settings, sample_weight, formula), lam, formula, settings.max_terms)


def _resume(problem: ProductLasso, start: Formula | None, output: int) -> Point:
    """Begin at `start`, less any terms that are not candidates here, unless no terms at all is better."""
    origin = problem.origin()
    if start is None:
        return origin
    keys, weights = problem.candidates.keys(start.terms), start.coefficients[output]
    kept = np.flatnonzero(problem.candidates.holds(keys) & (weights != 0))
    kept = kept[np.argsort(keys[kept])]
    point = problem.point(keys[kept], weights[kept], float(start.intercepts[output]))
    return min(point, origin, key=problem.objective)


def gather(task: Task, outputs: list[tuple[np.ndarray, np.ndarray, float]]) -> Formula:
    """Make a formula from each output's (keys, weights, intercept)."""
    keys = np.unique(np.concatenate([own for own, _, _ in outputs]))
    coefficients = np.zeros((len(outputs), len(keys)))
    for row, (own, weights, _) in zip(coefficients, outputs, strict=True):
        row[np.searchsorted(keys, own)] = weights
    mean, square = task.columns.terms(task.candidates.factors(keys)).moments(task.weights)
    return Formula(
        terms=task.candidates.terms(keys),
        coefficients=coefficients,
        intercepts=np.array([intercept for _, _, intercept in outputs]),
        centre=task.scaling.centre,
        scale=task.scaling.scale,
        spread=np.sqrt(np.maximum(square - mean**2, 0)),
        share=(coefficients != 0).astype(np.float64),
        classes=task.classes,
        link=usual_link(task.classes),
    )


def _trim(task: Task, lam: float, formula: Formula, most: int) -> Formula:
    """Drop the least important terms a few at a time, re-optimising the others after each cut."""
    solve = SOLVERS[task.settings.solver]
    while formula.size > most:
        order = np.argsort(-np.linalg.norm(formula.importance, axis=0), kind="stable")
        kept = np.sort(order[: max(most, int(0.85 * formula.size))])
        keys, points = task.candidates.keys(formula.terms)[kept], []
        for output, intercept in enumerate(formula.intercepts):
            problem = task.problem(output, lam)
            point = problem.point(keys, formula.coefficients[output, kept], intercept)
            if np.ptp(problem.loss.y):
                point = solve(problem, point, task.settings.tol if len(kept) == most else 1e-4, False)
            point = point.pruned()
            points.append((point.keys, point.weights, point.intercept))
        formula = gather(task, points)
    return formula
