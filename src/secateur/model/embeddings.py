"""A short vector for each cell, as a network's input."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Block
from secateur.model.part import Flags1, Floats1, Ints1, RowStep, SinglesOrFloats2, chained
from secateur.model.sorted_runs import check_runs, each_last_up_to, joined_starts, last_up_to


@dataclass(frozen=True, eq=False)
class Embeddings(Block):
    """A number is interpolated between the vectors of its column's `knots`, and is level beyond them.

    In an `exact` column, a value has a knot's vector only if it equals the knot. `vectors` has a row for each
    knot, then one for each column's gaps, then one for each column's other values. The knots are sorted runs.
    """

    columns: Ints1
    exact: Flags1
    starts: Ints1
    knots: Floats1
    vectors: SinglesOrFloats2

    @property
    def width(self) -> int:
        return len(self.columns) * self.vectors.shape[1]

    def check(self, inputs: int) -> None:
        self.require_indices(self.columns, inputs)
        self.require_shape(self.columns.shape, self.exact)
        check_runs(self, self.starts, self.knots, len(self.columns))
        self.require(len(self.vectors) == len(self.knots) + 2 * len(self.columns), "all its vectors")

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        _embed(X.T, self.columns, self.exact, self.starts, self.knots, self.vectors, out.T)

    @property
    def row_key(self) -> int:
        return self.vectors.shape[1]

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        # The vectors of all the knots, then of all the gaps, then of all the other values.
        thirds = [np.split(p.vectors, [len(p.knots), len(p.knots) + len(p.columns)]) for p in parts]
        vectors = np.concatenate([own[third] for third in range(3) for own in thirds])
        columns, starts = chained(parts, "columns", places), joined_starts([part.starts for part in parts])
        return cls(columns, chained(parts, "exact"), starts, chained(parts, "knots"), vectors).write


@kernel(inline=True)
def locate(x: float, j: int, exact: np.ndarray, starts: np.ndarray, knots: np.ndarray) -> tuple[Any, float]:
    """The row of a cell's vector, and how far it lies towards the next row."""
    return _settle(x, np.int64(last_up_to(knots, starts[j], starts[j + 1], x)), j, exact, starts, knots)


@kernel(inline=True)
def _settle(
    x: float, place: Any, j: int, exact: np.ndarray, starts: np.ndarray, knots: np.ndarray
) -> tuple[Any, float]:
    """`locate`, from the last knot up to x."""
    if x != x:
        return len(knots) + j, 0.0
    if exact[j]:
        return (place if knots[place] == x else len(knots) + len(exact) + j), 0.0
    if place + 1 == starts[j + 1]:
        return place, 0.0
    return place, max(x - knots[place], 0.0) / (knots[place + 1] - knots[place])


@kernel
def _embed(
    X: np.ndarray,
    columns: np.ndarray,
    exact: np.ndarray,
    starts: np.ndarray,
    knots: np.ndarray,
    vectors: np.ndarray,
    out: np.ndarray,
) -> None:
    size, rows = vectors.shape[1], X.shape[1]
    places, shares = np.empty(rows, np.uint64), np.empty(rows)
    for j in range(len(columns)):
        xs = X[columns[j]]
        each_last_up_to(knots, starts[j], starts[j + 1], xs, places)
        for row in range(rows):
            places[row], shares[row] = _settle(xs[row], np.int64(places[row]), j, exact, starts, knots)
        for k in range(size):
            for row in range(rows):
                place, share = places[row], shares[row]
                following = place + np.uint64(share > 0)
                out[j * size + k, row] = (1 - share) * vectors[place, k] + share * vectors[following, k]
