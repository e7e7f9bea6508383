"""All that training code is given. The labels of other rows are not in it, so it cannot leak them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from secateur.scoring.labels import Labels
from secateur.tables.schema import Schema

# Whole-number weights become repeated rows, up to this many rows on average for each one given.
MAX_REPEATS = 10


@dataclass(frozen=True)
class InnerFold:
    """Row numbers to fit on, and to predict."""

    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class TrainingView:
    """A table with the labels of its training `rows` alone. Every array but `cells` has all the table's rows.

    X: the schema's matrix, with NaN for gaps and codes for categories.
    y: class codes or values, NaN on unlabelled rows and on all rows outside `rows`.
    classes: 0 for regression.
    group: equal for rows that must stay together, or None.
    keys: a hash of each row's features.
    inner: cross-validation among `rows`, in time order if `ordered`.
    cells: a fold number for each of `held_rows`, to cross-validate what is fitted to their predictions.
    """

    schema: Schema
    X: Any
    y: np.ndarray
    weight: np.ndarray
    classes: int
    group: np.ndarray | None
    keys: np.ndarray
    rows: np.ndarray
    seed: int
    inner: tuple[InnerFold, ...] = ()
    cells: np.ndarray | None = None
    ordered: bool = False

    def __post_init__(self) -> None:
        visible = np.full(len(self.y), np.nan)
        visible[self.rows] = self.y[self.rows]
        object.__setattr__(self, "y", visible)

    @cached_property
    def categorical(self) -> list[int]:
        return list(self.schema.categories)

    @cached_property
    def held_rows(self) -> np.ndarray:
        """The rows that have out-of-fold predictions, fold by fold."""
        return np.concatenate([fold.held for fold in self.inner])

    def within(self, rows: np.ndarray) -> "TrainingView":
        """The view of a fit that may learn from these rows only."""
        return replace(self, rows=rows, inner=(), cells=None)

    def labelled(self, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that training can use."""
        return rows[~np.isnan(self.y[rows]) & (self.weight[rows] > 0)]

    def labels(self, rows: np.ndarray) -> Labels:
        return Labels.of(self.y[rows], self.weight[rows], self.classes)

    def groups(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.group is None else self.group[rows]

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows to fit on and their weights, in an order that does not depend on the table's own.

        A seeded model is then the same for shuffled rows, and for a weight of 2 as for a repeated row.
        """
        rows = self.labelled(self.rows)
        weight = self.weight[rows]
        if (weight == weight.round()).all() and weight.sum() <= MAX_REPEATS * len(rows):
            rows = rows.repeat(weight.astype(int))
            weight = np.ones(len(rows))
        order = _mixed_order(self.keys[rows], self.y[rows])
        return rows[order], weight[order]


def _mixed_order(keys: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By key. Rows of equal features take turns by label, or the first few neighbours would share one."""
    order = np.lexsort((y, keys))
    keys, y = keys[order], y[order]
    if (keys[1:] != keys[:-1]).all():
        return order
    starts = np.flatnonzero(np.concatenate([[True], (keys[1:] != keys[:-1]) | (y[1:] != y[:-1])]))
    sizes = np.diff(starts, append=len(y))
    # Each run of equal rows is spread evenly over [0, 1), from an offset that looks random.
    offsets = np.arange(1, len(starts) + 1) * 0.6180339887498949 % 1
    turn = (np.arange(len(y)) - (starts - offsets).repeat(sizes)) / sizes.repeat(sizes)
    return order[np.lexsort((turn, keys))]
