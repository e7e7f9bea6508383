"""Training rows that a model keeps, and sums over the columns between them and new rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.features import is_sparse
from secateur.model.lanes import load, magnitude, repeat, store
from secateur.model.part import Floats1, Floats2, Ints1, Part, prepared

# What is summed over the columns: x v, |x - v| or (x - v)^2.
PRODUCTS, DIFFERENCES, SQUARES = 0, 1, 2
# Points are compared with a row so many at a time.
TILE = 32


class Points(Part, ABC):
    @staticmethod
    def of(X: Any) -> "Points":
        if not is_sparse(X):
            return DensePoints(X)
        X = X.tocsc()
        return SparsePoints(X.shape[0], X.indptr, X.indices, X.data)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def check(self, inputs: int) -> None: ...

    @abstractmethod
    def take(self, chosen: np.ndarray) -> "Points": ...

    @abstractmethod
    def sums(self, X: Any, term: int) -> np.ndarray:
        """(rows, points) sums of PRODUCTS, DIFFERENCES or SQUARES."""


@dataclass(frozen=True, eq=False)
class DensePoints(Points):
    values: Floats2

    def __len__(self) -> int:
        return len(self.values)

    def check(self, inputs: int) -> None:
        self.require(self.values.shape[1] == inputs, f"{inputs} columns")

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(self.values[chosen])

    @prepared
    def tiles(self) -> np.ndarray:
        return tiled(self.values)

    def sums(self, X: Any, term: int) -> np.ndarray:
        sums = np.empty((X.shape[0], len(self.tiles) * TILE))
        _dense_sums(dense_rows(X), self.tiles, term, sums)
        return sums[:, : len(self)]


@dataclass(frozen=True, eq=False)
class SparsePoints(Points):
    """Column j holds `values` at the `rows` from `starts[j]` to `starts[j + 1]`."""

    count: int
    starts: Ints1
    rows: Ints1
    values: Floats1

    def __len__(self) -> int:
        return self.count

    def check(self, inputs: int) -> None:
        self.require_shape((inputs + 1,), self.starts)
        self.require(np.diff(self.starts, prepend=0, append=len(self.rows)) >= 0, "columns in order")
        self.require_shape(self.rows.shape, self.values)
        self.require_indices(self.rows, self.count)

    def matrix(self) -> Any:
        from scipy import sparse

        return sparse.csc_matrix((self.values, self.rows, self.starts), (self.count, len(self.starts) - 1))

    def take(self, chosen: np.ndarray) -> Points:
        return Points.of(self.matrix()[chosen])

    def sums(self, X: Any, term: int) -> np.ndarray:
        from scipy import sparse

        X = sparse.csr_matrix(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        alone = np.bincount(self.rows, np.abs(self.values) ** term, self.count) * (term != PRODUCTS)
        sums = np.tile(alone, (X.shape[0], 1))
        starts, columns = X.indptr.astype(np.int64), X.indices.astype(np.int64)
        _sparse_sums(starts, columns, X.data, self.starts, self.rows, self.values, term, sums)
        return sums if term == PRODUCTS else np.maximum(sums, 0, out=sums)


def dense_rows(X: Any) -> np.ndarray:
    return np.require(X.toarray() if is_sparse(X) else X, np.float64, ["C", "A", "W"])


def tiled(values: np.ndarray) -> np.ndarray:
    """From (points, columns) to (tiles, columns, TILE), filled up with copies of the last point."""
    padded = np.concatenate([values, values[-1:].repeat(-len(values) % TILE, axis=0)])
    tiles = padded.reshape(len(padded) // TILE, TILE, values.shape[1]).transpose(0, 2, 1)
    # A vector that straddles two lines of the cache takes twice as long to load.
    spare = np.empty(tiles.size + 8)
    aligned = spare[-spare.ctypes.data // 8 % 8 :][: tiles.size].reshape(tiles.shape)
    aligned[...] = tiles
    return aligned


@kernel(inline=True)
def tile_sums(X: np.ndarray, row: int, tiles: np.ndarray, tile: int, term: int) -> Any:
    """The sums between one row and each point of a tile."""
    total, first = repeat(0.0, TILE), tile * X.shape[1] * TILE
    if term == SQUARES:
        for column in range(X.shape[1]):
            difference = load(tiles, first + column * TILE, TILE) - X[row, column]
            total = total + difference * difference
    elif term == DIFFERENCES:
        for column in range(X.shape[1]):
            total = total + magnitude(load(tiles, first + column * TILE, TILE) - X[row, column])
    else:
        for column in range(X.shape[1]):
            total = total + load(tiles, first + column * TILE, TILE) * X[row, column]
    return total


@kernel
def _dense_sums(X: np.ndarray, tiles: np.ndarray, term: int, sums: np.ndarray) -> None:
    for tile in range(len(tiles)):
        for row in range(len(X)):
            store(sums, row * sums.shape[1] + tile * TILE, tile_sums(X, row, tiles, tile, term))


@kernel
def _sparse_sums(
    row_starts: np.ndarray,
    columns: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    term: int,
    sums: np.ndarray,
) -> None:
    """`sums` comes in as if the rows were empty. Only the columns that both have need a visit."""
    for row in range(len(sums)):
        alone = 0.0
        for cell in range(row_starts[row], row_starts[row + 1]):
            x = cells[cell]
            alone += 0.0 if term == PRODUCTS else abs(x) if term == DIFFERENCES else x * x
            for at in range(starts[columns[cell]], starts[columns[cell] + 1]):
                v = values[at]
                if term == DIFFERENCES:
                    sums[row, points[at]] += abs(x - v) - abs(x) - abs(v)
                else:
                    sums[row, points[at]] += x * v if term == PRODUCTS else -2 * x * v
        for point in range(sums.shape[1]):
            sums[row, point] += alone
