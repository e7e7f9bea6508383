"""A short vector for each cell, as a network's input."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Block
from secateur.model.part import Flags1, Floats1, Ints1, SinglesOrFloats2
from secateur.model.sorted_runs import check_runs, last_up_to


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


@kernel(inline=True)
def locate(x: float, j: int, exact: np.ndarray, starts: np.ndarray, knots: np.ndarray) -> tuple[Any, float]:
    """The row of a cell's vector, and how far it lies towards the next row."""
    if x != x:
        return len(knots) + j, 0.0
    place = np.int64(last_up_to(knots, starts[j], starts[j + 1], x))
    if exact[j]:
        return (place if knots[place] == x else len(knots) + len(exact) + j), 0.0
    if x <= knots[place] or place + 1 == starts[j + 1]:
        return place, 0.0
    return place, (x - knots[place]) / (knots[place + 1] - knots[place])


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
    size = vectors.shape[1]
    for j in range(len(columns)):
        for row in range(X.shape[1]):
            place, share = locate(X[columns[j], row], j, exact, starts, knots)
            following = place + (share > 0)
            for k in range(size):
                out[j * size + k, row] = (1 - share) * vectors[place, k] + share * vectors[following, k]
