"""The embeddings of a network while it trains.

A column's vectors are a fixed basis times learnt coefficients. For numbers the basis is a straight line and
cosines of the rank, the faster ones fainter, so that smooth curves are learnt first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from secateur.jit import kernel
from secateur.model.embeddings import Embeddings, locate
from secateur.model.sorted_runs import join_runs

KNOTS, COSINES, FADING = 64, 24, 1.4
# A rarer category counts as "other". One with HALF_HEARD rows has half the variance of a common one.
LEAST_ROWS, HALF_HEARD = 5, 50
GAP_SIZE, OTHER_SIZE = 2.0, 0.5


@dataclass(frozen=True)
class Cells:
    """`basis` is (vectors, coefficients). `places` and `shares` are (rows, columns), from `locate`."""

    layout: Embeddings
    basis: sparse.csr_array
    places: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, categorical: Sequence[int]) -> Self:
        exact = np.isin(np.arange(X.shape[1]), categorical)
        curves = [
            (_category if is_exact else _number)(x[~np.isnan(x)])
            for x, is_exact in zip(X.T, exact, strict=True)
        ]
        starts, knots = join_runs([knots for knots, _ in curves])
        gaps_and_others = sparse.diags_array(np.repeat([GAP_SIZE, OTHER_SIZE], X.shape[1]))
        basis = sparse.block_diag([*(basis for _, basis in curves), gaps_and_others], "csr", np.float32)
        layout = Embeddings(np.arange(X.shape[1]), exact, starts, knots, np.zeros((basis.shape[0], 0)))
        places, shares = np.empty(X.shape, np.uint32), np.empty(X.shape, np.float32)
        _locate_all(
            np.array(X, np.float64, order="C"), layout.exact, layout.starts, layout.knots, places, shares
        )
        return cls(layout, sparse.csr_array(basis), places, shares)

    def embed(self, coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
        out = np.empty((len(rows), self.places.shape[1] * coefficients.shape[1]), np.float32)
        _gather(self.basis @ coefficients, self.places, self.shares, rows, out)
        return out

    def gradient(self, of_inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From the gradient of what `embed` gave, to that of the coefficients."""
        of_vectors = np.zeros((self.basis.shape[0], of_inputs.shape[1] // self.places.shape[1]), np.float32)
        _scatter(of_inputs, self.places, self.shares, rows, of_vectors)
        return self.basis.T @ of_vectors


def _number(values: np.ndarray) -> tuple[np.ndarray, sparse.coo_array]:
    ordered = np.sort(values) if len(values) else np.zeros(1)
    knots = np.unique(ordered)
    if len(knots) > KNOTS:
        knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, KNOTS).astype(int)])
    rank = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / (2 * len(ordered))
    low, median, high = np.quantile(ordered, [0.1, 0.5, 0.9])
    spread = (high - low) / 2.5 or np.abs(ordered - median).mean() or 1.0
    # The standard score, bent smoothly so that it stays within 3.
    line = 3 * np.sin(np.arctan2(knots - median, 3 * spread))
    position = (rank + np.linspace(0, 1, len(knots))) / 2
    speeds = np.arange(2, min(COSINES + 2, len(knots)))
    cosines = np.cos(np.pi * np.outer(position, speeds)) / speeds**FADING
    return knots, sparse.coo_array(np.column_stack([1.5 * line, 1.7 * (rank - 0.5), cosines]))


def _category(values: np.ndarray) -> tuple[np.ndarray, sparse.dia_array]:
    codes, counts = np.unique(values if len(values) else np.zeros(1), return_counts=True)
    common = counts >= min(LEAST_ROWS, counts.max())
    return codes[common], sparse.diags_array(np.sqrt(counts[common] / (counts[common] + HALF_HEARD)))


@kernel
def _locate_all(
    X: np.ndarray,
    exact: np.ndarray,
    starts: np.ndarray,
    knots: np.ndarray,
    places: np.ndarray,
    shares: np.ndarray,
) -> None:
    for row in range(len(X)):
        for j in range(X.shape[1]):
            places[row, j], shares[row, j] = locate(X[row, j], j, exact, starts, knots)


@kernel
def _gather(
    vectors: np.ndarray, places: np.ndarray, shares: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    size = np.uint64(vectors.shape[1])
    for i in range(len(rows)):
        row = rows[i]
        for j in range(np.uint64(places.shape[1])):
            place, share = np.uint64(places[row, j]), shares[row, j]
            following = place + np.uint64(share > 0)
            for k in range(size):
                out[i, j * size + k] = vectors[place, k] + share * (vectors[following, k] - vectors[place, k])


@kernel
def _scatter(
    gradient: np.ndarray, places: np.ndarray, shares: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    size = np.uint64(out.shape[1])
    for i in range(len(rows)):
        row = rows[i]
        for j in range(np.uint64(places.shape[1])):
            place, share = np.uint64(places[row, j]), shares[row, j]
            for k in range(size):
                out[place, k] += gradient[i, j * size + k] * (np.float32(1) - share)
            if share > 0:
                for k in range(size):
                    out[place + np.uint64(1), k] += gradient[i, j * size + k] * share
