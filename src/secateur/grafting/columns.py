"""The scaled columns, stored dense, and the few things that grafting asks of their products.

A set of terms is a (terms, degree) array of column indices, sorted within a row and padded on the left
with -1. A row of -1 alone is the constant 1.
"""

from math import comb
from typing import Any, Protocol

import numpy as np

from secateur.grafting import products

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]
BLOCK_CELLS = 1 << 17


class Terms(Protocol):
    """What a solver asks of the (rows, terms) matrix of some terms."""

    def combine(self, weights: np.ndarray) -> np.ndarray:
        """Return (rows,): the weighted sum of the terms."""

    def correlate(self, by: np.ndarray) -> np.ndarray:
        """Return (terms,): each term's inner product with `by`."""

    def moments(self, row_weights: np.ndarray) -> np.ndarray:
        """Return (2, terms): each term's weighted sum, and that of its square."""

    def gram(self, rows: np.ndarray, row_weights: np.ndarray, dtype: type) -> np.ndarray:
        """Return the weighted inner products, over `rows`, of the constant followed by the terms."""

    def values(self, rows: np.ndarray) -> np.ndarray:
        """Return the (rows, terms) values of a few rows."""


class DenseTerms:
    """The (rows, terms) matrix of some terms, never built whole."""

    def __init__(self, Z: np.ndarray, factors: np.ndarray) -> None:
        self.Z, self.factors = Z, factors

    def combine(self, weights: np.ndarray) -> np.ndarray:
        used = weights != 0
        return products.combine(self.Z, self.factors[used], weights[used])

    def correlate(self, by: np.ndarray) -> np.ndarray:
        return products.correlate(self.Z, self.factors, by)

    def moments(self, row_weights: np.ndarray) -> np.ndarray:
        return products.moments(self.Z, self.factors, np.sqrt(row_weights))

    def gram(self, rows: np.ndarray, row_weights: np.ndarray, dtype: type) -> np.ndarray:
        factors = np.vstack([np.full((1, self.factors.shape[1]), -1), self.factors])
        roots, gram = np.sqrt(row_weights), np.zeros((len(factors), len(factors)))
        step = max(4 * BLOCK_CELLS // len(factors), 2048)
        for start in range(0, len(rows), step):
            some = slice(start, start + step)
            block = _expand(self.Z.take(rows[some], axis=1), factors, roots[some], 0, step, dtype)
            gram += block @ block.T
        return gram

    def values(self, rows: np.ndarray) -> np.ndarray:
        return _expand(self.Z.take(rows, axis=1), self.factors, np.ones(len(rows)), 0, len(rows)).T


class DenseColumns:
    """Z is (columns, rows)."""

    def __init__(self, Z: np.ndarray) -> None:
        self.Z = Z
        self.count, self.rows = Z.shape

    def take(self, rows: np.ndarray) -> "DenseColumns":
        return DenseColumns(self.Z.take(rows, axis=1))

    def terms(self, factors: np.ndarray) -> DenseTerms:
        return DenseTerms(self.Z, factors)

    def row_norms(self, column_weights: np.ndarray) -> np.ndarray:
        return products.row_norms(self.Z, column_weights)

    def worth_testing(self, residual: np.ndarray, floor: float, degree: int) -> np.ndarray:
        """Return a mask that holds every column of every term whose gradient exceeds `floor`."""
        return np.ones(self.count, dtype=bool)

    def scan_cost(self, degree: int) -> float:
        """Multiply-adds to find every candidate's gradient."""
        return float(comb(self.count + degree, degree)) * max(self.rows, 1000)

    def block_size(self) -> int:
        """How many prefixes to extend at once."""
        return max(min(256, 16 * BLOCK_CELLS // self.count), 1)

    def extensions(self, prefixes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (prefix, column) pairs whose product may be non-zero, in order."""
        prefix, column = np.nonzero(np.arange(self.count) >= prefixes[:, -1:])
        return prefix, column

    def gradients(
        self, prefixes: np.ndarray, wanted: np.ndarray, residual: np.ndarray, floor: float
    ) -> Entries:
        """Return (prefix, column, sum of residual * prefix * column) wherever its size exceeds `floor`."""
        sums = np.zeros((len(prefixes), len(wanted)))
        # A slice saves a copy where the wanted columns lie side by side.
        chosen = slice(wanted[0], wanted[-1] + 1) if np.ptp(wanted) < len(wanted) else wanted
        step = max(BLOCK_CELLS // 4 // max(sums.shape), 512)
        for start in range(0, self.rows, step):
            sums += _expand(self.Z, prefixes, residual, start, step) @ self.Z[chosen, start : start + step].T
        prefix, column = np.nonzero(np.abs(sums) > floor)
        return prefix, wanted[column], sums[prefix, column]


def _expand(
    Z: np.ndarray, factors: np.ndarray, by: np.ndarray, start: int, rows: int, dtype: Any = np.float64
) -> np.ndarray:
    block = np.empty((len(factors), min(rows, Z.shape[1] - start)), dtype)
    products.expand(Z, factors, by, start, block)
    return block
