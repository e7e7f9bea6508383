"""Squared distances in many columns, skipping those where a row has the usual value.

With both measured from each column's median, |x - v|^2 = |x|^2 + |v|^2 - 2 x v. In a wide table most cells of
a row are at their median, such as the flags of the categories that it is not in, and add nothing to x v.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import load, store, where
from secateur.model.tiles import TILE, tiled


@dataclass(frozen=True)
class Deviations:
    """`cells` are the points less the `medians`, in tiles, and `squares` is each point's |v|^2."""

    medians: np.ndarray
    cells: np.ndarray
    squares: np.ndarray
    count: int

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        sample = values[:: max(len(values) // 100, 1)]
        medians = np.sort(sample, axis=0)[len(sample) // 2]
        cells = tiled(values - medians)
        return cls(medians, cells, np.einsum("tcp,tcp->tp", cells, cells), len(values))

    def sums(self, X: np.ndarray) -> np.ndarray:
        """(rows, points), from rows in Fortran order."""
        flat = np.empty(len(X) * self.count + TILE)
        _squares(X.T, self.medians, self.cells, self.squares, self.count, flat)
        return flat[:-TILE].reshape(len(X), self.count)


@kernel
def _squares(
    X: np.ndarray, medians: np.ndarray, cells: np.ndarray, squares: np.ndarray, count: int, flat: np.ndarray
) -> None:
    width, rows = X.shape
    # For each row: |x|^2, and the place in a tile and the -2 x of each column where it deviates.
    own_squares, sizes = np.empty(rows), np.empty(rows, np.int64)
    places, factors = np.empty((rows, width), np.int64), np.empty((rows, width))
    for row in range(rows):
        size, square = 0, 0.0
        for column in range(width):
            x = X[column, row] - medians[column]
            places[row, size], factors[row, size] = column * TILE, -2 * x
            size += x != 0
            square += x * x
        own_squares[row], sizes[row] = square, size
    # Backwards, so that what the last tile spills into the next row is written over.
    for tile in range(len(cells) - 1, -1, -1):
        for row in range(rows):
            total = load(squares, tile * TILE, TILE) + own_squares[row]
            for at in range(sizes[row]):
                total = total + load(cells, tile * width * TILE + places[row, at], TILE) * factors[row, at]
            store(flat, row * count + tile * TILE, where(total < 0.0, 0.0, total))
