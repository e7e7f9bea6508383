"""The operations of `columns` on a table that is mostly zeros. The work follows the values that are not."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import binom

from secateur.grafting import sparse_products
from secateur.grafting.columns import BLOCK_CELLS, DenseColumns, Entries

# One multiply-add in a sparse product costs about as much as this many in BLAS.
_SPARSE_COST = 200
# The same for the inner products of terms, which go into a dense array.
_GRAM_COST = 50


class SparseTerms:
    """Terms whose few non-zero values are stored, as (rows, terms). A row's entries are in no order."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix

    def combine(self, weights: np.ndarray) -> np.ndarray:
        return self.matrix @ weights

    def correlate(self, by: np.ndarray) -> np.ndarray:
        return by @ self.matrix

    def moments(self, row_weights: np.ndarray) -> np.ndarray:
        matrix = self.matrix
        squares = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
        return np.array([row_weights @ matrix, row_weights @ squares])

    def gram(self, rows: np.ndarray, row_weights: np.ndarray, dtype: type) -> np.ndarray:
        matrix, count = self.matrix, self.matrix.shape[1]
        gram = np.zeros((count + 1, count + 1))
        # A row with many terms is quicker as part of a dense product.
        full = _GRAM_COST * np.diff(matrix.indptr)[rows].astype(float) ** 2 > count**2
        arrays = (matrix.indptr, matrix.indices, matrix.data)
        sparse_products.gram(*arrays, rows[~full], row_weights[~full], gram)
        rows, roots = rows[full], np.sqrt(row_weights[full])
        for start in range(0, len(rows), 2048):
            block: np.ndarray = np.zeros((len(rows[start : start + 2048]), count + 1), dtype)
            sparse_products.expand(*arrays, rows[start:], roots[start:], block)
            gram += block.T @ block
        return gram

    def values(self, rows: np.ndarray) -> np.ndarray:
        return self.matrix[rows].toarray()


class SparseColumns:
    """`by_row` is (rows, columns) in CSR form, with each row's columns in order."""

    def __init__(self, by_row: sparse.csr_array) -> None:
        self._by_row = by_row
        self.rows, self.count = by_row.shape
        self._sizes = abs(by_row)
        self._row_peaks = self._sizes.max(axis=1).toarray()
        self._filled = np.bincount(by_row.indices, minlength=self.count)

    @cached_property
    def _by_column(self) -> sparse.csr_array:
        return self._by_row.T.tocsr()

    def take(self, rows: np.ndarray) -> "SparseColumns":
        return SparseColumns(self._by_row[rows])

    def terms(self, factors: np.ndarray) -> SparseTerms:
        # A term is sought only in the rows that hold its rarest factor. The padding, -1, is in every row.
        filled = np.append(self._filled, self.rows)
        places = np.argsort((filled + (np.arange(self.count + 1) == self.count))[factors], axis=1)
        factors = np.take_along_axis(factors, places, axis=1) % (self.count + 1)
        order = np.argsort(factors[:, 0], kind="stable")
        starts = np.searchsorted(factors[order, 0], np.arange(self.count + 2))
        Z, room = self._by_row, int(filled[factors[:, 0]].sum())
        # A column alone is its product with the constant.
        others = factors[order, 1:].T if factors.shape[1] > 1 else np.full((1, len(order)), self.count)
        arrays = sparse_products.term_values(
            Z.indptr, Z.indices, Z.data, starts, order, np.ascontiguousarray(others), room
        )
        return SparseTerms(sparse.csr_array(arrays, shape=(self.rows, len(factors))))

    def row_norms(self, column_weights: np.ndarray) -> np.ndarray:
        return self._by_row.power(2) @ column_weights

    def worth_testing(self, residual: np.ndarray, floor: float, degree: int) -> np.ndarray:
        # Most columns are so rare that no product with them can pass, however large its other factors.
        return (np.abs(residual) * np.maximum(self._row_peaks, 1) ** (degree - 1)) @ self._sizes > floor

    def scan_cost(self, degree: int) -> float:
        return _SPARSE_COST * float(binom(np.diff(self._by_row.indptr) + degree, degree).sum())

    def block_size(self) -> int:
        return self._block_size

    @cached_property
    def _block_size(self) -> int:
        # A column meets about this many others, with a margin for the common ones.
        partners = min(self.count, 8 * self.scan_cost(2) / _SPARSE_COST / self.count)
        return max(int(128 * BLOCK_CELLS / partners), 16)

    def extensions(self, prefixes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(prefixes) == 1 and prefixes.max() < 0:
            columns = np.flatnonzero(self._filled)
            return np.zeros_like(columns), columns
        overlap = abs(self.terms(prefixes).matrix.T.tocsr()) @ self._sizes
        overlap.sort_indices()
        return overlap.nonzero()

    def gradients(
        self, prefixes: np.ndarray, wanted: np.ndarray, residual: np.ndarray, floor: float
    ) -> Entries:
        values, Z = self.terms(prefixes).matrix, self._by_row
        if len(prefixes) * self.count <= 8 * BLOCK_CELLS:
            sums = np.zeros((len(prefixes), self.count))
            left, right = (values.indptr, values.indices, values.data), (Z.indptr, Z.indices, Z.data)
            sparse_products.gradients(*left, *right, prefixes[:, -1].copy(), residual, sums)
            prefix, column = np.nonzero(np.abs(sums[:, wanted]) > floor)
            return prefix, wanted[column], sums[prefix, wanted[column]]
        weighted = values.T.tocsr()
        weighted.data *= residual[weighted.indices]
        # No column can lift a prefix over the floor if the largest entry of each row cannot.
        hopeful = np.flatnonzero(abs(weighted) @ self._row_peaks > floor)
        products = weighted[hopeful] @ self._by_column[wanted].T
        large = np.flatnonzero(np.abs(products.data) > floor)
        prefix = hopeful[np.searchsorted(products.indptr, large, side="right") - 1]
        return prefix, wanted[products.indices[large]], products.data[large]


Columns = DenseColumns | SparseColumns
