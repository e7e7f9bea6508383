"""Columns as small whole numbers, so that a split's gain comes from a histogram."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A sample of so many rows places the cuts.
SAMPLED = 20_000


@dataclass(frozen=True)
class BinnedColumns:
    """`bins` is (columns, rows): the number of its column's `cuts` that each value is above. A gap's is 0."""

    bins: np.ndarray
    cuts: list[np.ndarray]

    @classmethod
    def of(cls, X: np.ndarray, most: int) -> Self:
        bins, cuts = np.empty(X.shape[::-1], np.uint8), []
        for column, values in enumerate(X.T):
            gaps = np.isnan(values)
            inner = _cuts(values[~gaps], most - 2)
            cuts.append(np.append(-np.inf, inner) if gaps.any() else inner)
            bins[column] = np.where(gaps, 0, np.searchsorted(cuts[-1], values))
        return cls(bins, cuts)

    @property
    def sizes(self) -> np.ndarray:
        """The number of bins in each column."""
        return np.array([len(cuts) + 1 for cuts in self.cuts])

    def thresholds(self, columns: np.ndarray, last_bins: np.ndarray) -> np.ndarray:
        """The value that ends each of these bins. A column's last bin has no end."""
        ends = np.full((len(self.cuts), self.sizes.max()), np.inf)
        for column, cuts in enumerate(self.cuts):
            ends[column, : len(cuts)] = cuts
        return ends[columns, last_bins]


def _cuts(values: np.ndarray, most: int) -> np.ndarray:
    """Midway between neighbouring values. A run of equal values takes no more than a few bins' share."""
    distinct, counts = np.unique(values[:: len(values) // SAMPLED + 1], return_counts=True)
    after = np.arange(len(distinct) - 1)
    if len(after) > most:
        mass = np.cumsum(np.minimum(counts, 2 * counts.sum() / most))
        after = np.unique(
            np.searchsorted(mass, mass[-1] * np.arange(1, most + 1) / (most + 1)).clip(max=after[-1])
        )
    below, above = distinct[after], distinct[after + 1]
    middle = below / 2 + above / 2
    return np.where(middle < above, middle, below)
