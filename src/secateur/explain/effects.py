"""Partial dependence: the mean prediction when every row is given the same value in one column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.explain.subject import InputColumn, Subject

# A curve has at most so many points, each a mean over ROWS rows.
NUMBERS, CATEGORIES, ROWS = 20, 12, 120
# The points and their shares come from at most so many rows.
COUNTED_ROWS = 20_000


@dataclass(frozen=True)
class EffectPoint:
    """`value` is a number, an ISO date, a category, or None for an empty cell.

    `share` of the rows are near it. `prediction` is a mean value, or probability of the class `label`.
    """

    column: str
    kind: str
    value: float | str | None
    share: float
    label: str | None
    prediction: float


def has_curve(column: InputColumn) -> bool:
    """Text has no one value to vary, and nor has another tool's probability for each class."""
    return column.kind == "date" or (column.kind != "text" and len(column.places) == 1)


def effect_curves(
    subject: Subject, columns: Sequence[InputColumn], X: Any, weight: np.ndarray, classes: Sequence[Any]
) -> list[EffectPoint]:
    """The points of each column's curve. `classes` are all the labels, or none for regression."""
    random = np.random.default_rng(0)
    rows = np.flatnonzero(weight)
    rows = random.choice(rows, COUNTED_ROWS, replace=False) if len(rows) > COUNTED_ROWS else rows
    X, shares = X[rows], weight[rows] / weight[rows].sum()
    marks = (np.arange(ROWS) + random.random(ROWS)) / ROWS
    sample = np.searchsorted(np.cumsum(shares), marks).clip(max=len(rows) - 1)
    shown = classes[1:] if len(classes) == 2 else classes
    labels: Sequence[str | None] = [*map(str, shown)] if classes else [None]
    points = []
    for column in columns:
        cells = column.cells(X)
        stops = list(_stops(column, cells[:, 0], shares))
        # A date stands for all the days around it, or the curve would jump with the weekday that it fell on.
        donors = [random.choice(near, ROWS) if column.kind == "date" else [at] * ROWS for at, near in stops]
        varied = column.replaced(X[np.tile(sample, len(stops))], cells[np.array(donors, dtype=int).ravel()])
        means = subject.predict(varied).reshape(len(stops), ROWS, len(labels)).mean(axis=1)
        for (at, near), mean in zip(stops, means.tolist(), strict=True):
            where = column.name, column.kind, _spelt(column, cells[at, 0]), float(shares[near].sum())
            points += [EffectPoint(*where, *each) for each in zip(labels, mean, strict=True)]
    return points


def _stops(column: InputColumn, values: np.ndarray, shares: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """For each point, a row that has its value, and all the rows that it stands for."""
    gaps = np.isnan(values)
    known = np.flatnonzero(values >= 0 if column.kind == "category" else ~gaps)
    distinct, bins = np.unique(values[known], return_inverse=True)
    totals = np.bincount(bins, shares[known])
    if column.kind == "category":
        shown = np.argsort(-totals, kind="stable")[:CATEGORIES]
    else:
        if len(distinct) > NUMBERS:
            # One value that most rows have, such as 0, must leave points for the others.
            sizes = np.minimum(totals, (totals.sum() - totals.max()) / NUMBERS * 2)
            bins = ((np.cumsum(sizes) - sizes / 2) / sizes.sum() * NUMBERS).astype(int)[bins]
        shown = np.unique(bins)
    for each in shown:
        near = known[bins == each]
        yield near[values[near].argsort()[len(near) // 2]], near
    if gaps.any():
        yield int(gaps.argmax()), np.flatnonzero(gaps)


def _spelt(column: InputColumn, cell: float) -> float | str | None:
    if np.isnan(cell):
        return None
    if len(column.levels):
        level = column.levels[int(cell)]
        return float(level) if column.kind == "number" else str(level)
    if column.kind == "date":
        return str(np.datetime64(round(cell * 86_400), "s")).removesuffix("T00:00:00")
    return float(cell)
