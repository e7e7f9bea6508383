"""Imputation, one-hot coding and scaling, learnt from training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import sparse

MAX_LEVELS = 32
KNOTS = 65
# Standard scores are cut here: far beyond any training row, and within the range of float32.
MAX_SCORE = 1e6


@dataclass(frozen=True)
class Preprocessor:
    """Turns a schema's matrix (NaN for missing, codes for categories) into finite features.

    Output columns are the numeric columns, then a flag for each one with gaps in training, then a flag
    for each common category. `scaling` is "standard", "rank" (by quantile) or "none"; flags are never
    scaled. Sparse input stays sparse, and both scalings divide it by each column's largest size.
    """

    scaling: str
    numeric: list[int]
    fill: list[float]
    centre: list[float]
    scale: list[float]
    knots: list[list[list[float]]]
    gaps: list[int]
    levels: list[list[int]]

    @classmethod
    def fit(cls, X: Any, categorical: Sequence[int], scaling: str) -> "Preprocessor":
        if sparse.issparse(X):
            largest = abs(X).max(axis=0).toarray().ravel() if scaling != "none" else np.ones(X.shape[1])
            return cls(scaling, [], [], [], np.where(largest > 0, largest, 1).tolist(), [], [], [])
        numeric = sorted(set(range(X.shape[1])) - set(categorical))
        values = X[:, numeric].astype(np.float64, copy=False)
        missing = np.isnan(values)
        fill = np.zeros(len(numeric))
        for column in np.flatnonzero(~missing.all(axis=0)):
            fill[column] = np.median(values[~missing[:, column], column])
        values = np.where(missing, fill, values)
        centre, scale, knots = np.zeros(len(numeric)), np.ones(len(numeric)), []
        if scaling == "standard":
            centre, scale = values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        elif scaling == "rank":
            knots = [_rank_knots(column) for column in values.T]
        gaps = [numeric[column] for column in np.flatnonzero(missing.any(axis=0))]
        levels = [[column, code] for column in categorical for code in _common_codes(X[:, column])]
        return cls(scaling, numeric, fill.tolist(), centre.tolist(), scale.tolist(), knots, gaps, levels)

    def transform(self, X: Any) -> Any:
        if sparse.issparse(X):
            # The product leaves each row's columns out of order, on which XGBoost corrupts its memory.
            return sparse.csr_matrix(X @ sparse.diags(1 / np.array(self.scale))).sorted_indices()
        values = X[:, self.numeric].astype(np.float64, copy=False)
        np.copyto(values, self.fill, where=np.isnan(values))
        if self.scaling == "standard":
            values -= self.centre
            values /= self.scale
            np.clip(values, -MAX_SCORE, MAX_SCORE, out=values)
        for column, (points, scores) in enumerate(self.knots):
            values[:, column] = np.interp(values[:, column], points, scores)
        columns, codes = np.array(self.levels, dtype=int).reshape(-1, 2).T
        return np.ascontiguousarray(np.hstack([values, np.isnan(X[:, self.gaps]), X[:, columns] == codes]))

    def names(self, columns: Sequence[str], categories: Mapping[int, Sequence[str]]) -> list[str]:
        """Names of the output columns, from those of the input."""
        if len(self.scale) > len(self.numeric):
            return list(columns)
        return [
            *(columns[column] for column in self.numeric),
            *(f"[{columns[column]} is missing]" for column in self.gaps),
            *(f"[{columns[column]} = {categories[column][code]}]" for column, code in self.levels),
        ]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _rank_knots(column: np.ndarray) -> list[list[float]]:
    ordered = np.sort(column)
    points = np.unique(ordered[np.linspace(0, len(ordered) - 1, KNOTS).astype(int)])
    middle = (np.searchsorted(ordered, points) + np.searchsorted(ordered, points, "right")) / 2
    # A uniform variable has unit variance once it spans sqrt(12).
    return [points.tolist(), ((middle / len(ordered) - 0.5) * np.sqrt(12)).tolist()]


def _common_codes(column: np.ndarray) -> list[int]:
    codes, counts = np.unique(column[column >= 0], return_counts=True)
    common = np.sort(codes[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]).astype(int).tolist()
    # With two categories and no gaps, the first flag says nothing that the second does not.
    return common[1:] if len(codes) == 2 and counts.sum() == len(column) else common
