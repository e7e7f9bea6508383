"""The distinct training rows, in an order that their values alone decide.

A row of weight 3 and three copies of it become the same arrays, and so give the same formula.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.jit import kernel


def as_counts(weights: np.ndarray, rows: int) -> np.ndarray:
    """Whole weights are counts of rows. Others are scaled to add up to `rows`."""
    return weights if (weights == np.round(weights)).all() else weights * (rows / weights.sum())


@dataclass(frozen=True)
class DistinctRows:
    """X, y: a row each. counts: how many rows each stands for.

    places: (given rows,) where each given row went. weights: (given rows,) its part in `counts`.
    natural: whether equal features often have different labels, so that repeats are separate observations.
    """

    X: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    places: np.ndarray
    weights: np.ndarray
    natural: bool

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        hashes, kept = np.zeros(len(y), np.uint64), np.flatnonzero(weights)
        for column in X.T:
            _mix_in(hashes, _bits(column))
        patterns = hashes.copy()
        _mix_in(hashes, _bits(y))
        _, first, inverse = np.unique(hashes[kept], return_index=True, return_inverse=True)
        natural = len(np.unique(patterns[kept])) < 0.9 * len(first)
        places = np.zeros(len(y), np.intp)
        places[kept] = inverse
        rows, weights = kept[first], as_counts(weights, len(first))
        return cls(
            np.asfortranarray(X[rows]), y[rows], np.bincount(places, weights), places, weights, natural
        )

    def counts_among(self, rows: np.ndarray) -> np.ndarray:
        """Return (distinct rows,) counts over some of the given rows."""
        return np.bincount(self.places[rows], self.weights[rows], len(self.y))


def _bits(column: np.ndarray) -> np.ndarray:
    """The same for all NaNs, and for 0 and -0."""
    return np.where(np.isnan(column), np.nan, column + 0.0).astype(np.float64).view(np.uint64)


@kernel
def _mix_in(hashes: np.ndarray, bits: np.ndarray) -> None:
    for i in range(len(hashes)):
        mixed = (hashes[i] ^ bits[i]) + np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[i] = mixed ^ (mixed >> np.uint64(31))
