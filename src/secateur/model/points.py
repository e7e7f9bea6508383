"""Training rows that a model keeps, and sums over the columns between them and new rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.deviations import Deviations
from secateur.model.features import is_sparse
from secateur.model.part import Floats1, Floats2, Ints1, Part, prepared
from secateur.model.tiles import DIFFERENCES, PRODUCTS, SQUARES, Tiles

__all__ = ["DIFFERENCES", "PRODUCTS", "SQUARES", "DensePoints", "Points", "SparsePoints"]

MANY_NUMBERS = 16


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

    def tiled(self, X: Any, term: int) -> tuple[Tiles, np.ndarray]:
        """These points and the rows of X, laid out alike."""
        X = _dense(X)
        if term != PRODUCTS and (rows := self.packed.rows(X)) is not None:
            return self.packed, rows
        return self._unpacked, np.array(X, order="C")

    def sums(self, X: Any, term: int) -> np.ndarray:
        if term == SQUARES and self._deviations is not None:
            return self._deviations.sums(_dense(X))
        tiles, rows = self.tiled(X, term)
        return tiles.sums(rows, term)

    @prepared
    def _is_flag(self) -> np.ndarray:
        return ((self.values == 0) | (self.values == 1)).all(axis=0)

    @prepared
    def _deviations(self) -> Deviations | None:
        """For points with many columns, most of which cannot be packed as flags."""
        numbers, flags = np.bincount(self._is_flag, minlength=2)
        return Deviations.of(self.values) if len(self) and numbers > max(MANY_NUMBERS, flags) else None

    @prepared
    def packed(self) -> Tiles:
        return Tiles.of(self.values, self._is_flag)

    @prepared
    def _unpacked(self) -> Tiles:
        return Tiles.of(self.values, np.zeros(self.values.shape[1], bool))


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


def _dense(X: Any) -> np.ndarray:
    return np.asfortranarray(X.toarray() if is_sparse(X) else X, np.float64)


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
