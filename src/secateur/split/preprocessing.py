"""Imputation, one-hot coding and scaling, learnt from training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.model.columns import Gaps, Levels, Numbers
from secateur.model.features import Block, Features, SparseFeatures, is_sparse

MAX_LEVELS = 32
KNOTS = 65
# A value is wild if it lies this many times farther from the median than any value nearer in.
# At most this share of a column, or else one value, can be wild in training.
WILD_RATIO, WILD_SHARE = 10.0, 0.02
# Trees are fitted in float32, which ends at 3e38.
TREE_LIMIT = 1e30


@dataclass(frozen=True)
class Preprocessor:
    """Turns a schema's matrix (NaN for missing, codes for categories) into finite features.

    Output columns are the `numeric` columns, with the median in their gaps, then a flag for each one with
    `gaps` in training, then a flag for each common category. Flags are never scaled. The scalings are:

    - "standard" and "none": a wild value counts as the nearest end of the other values in training.
    - "rank": by quantile.
    - "tree": shifted and scaled only so that float32 tells the values apart.
    - "raw": only kept within the range of float32.

    Sparse input stays sparse. Scaling it means dividing by each column's largest tame value.
    """

    features: Features
    numeric: list[int]
    fill: list[float]
    gaps: list[int]
    levels: list[tuple[int, int]]

    @classmethod
    def fit(cls, X: Any, categorical: Sequence[int], scaling: str) -> "Preprocessor":
        if is_sparse(X):
            return cls(_sparse_features(X, scaling), [], [], [], [])
        numeric = sorted(set(range(X.shape[1])) - set(categorical))
        ordered = np.sort(X[:, numeric].T.astype(np.float64), axis=1)
        known = [values[: np.searchsorted(values, np.nan)] for values in ordered]
        gaps = [column for column, values in zip(numeric, known, strict=True) if len(values) < len(X)]
        known = [values if len(values) else np.zeros(1) for values in known]
        fill = [float(values[(len(values) - 1) // 2] / 2 + values[len(values) // 2] / 2) for values in known]
        levels = [(column, code) for column in categorical for code in _common_codes(X[:, column])]
        numbers = _numbers(numeric, known, fill, len(X), scaling)
        return cls(Features(X.shape[1], (numbers, *flag_blocks(gaps, levels))), numeric, fill, gaps, levels)

    def transform(self, X: Any) -> Any:
        features = self.features(X)
        return features if is_sparse(features) else np.ascontiguousarray(features)

    def names(self, columns: Sequence[str], categories: Mapping[int, Sequence[str]]) -> list[str]:
        """Names of the output columns, from those of the input."""
        if isinstance(self.features, SparseFeatures):
            return list(columns)
        return [
            *(columns[column] for column in self.numeric),
            *(f"[{columns[column]} is missing]" for column in self.gaps),
            *(f"[{columns[column]} = {categories[column][code]}]" for column, code in self.levels),
        ]


def flag_blocks(gaps: Sequence[int], levels: Sequence[Sequence[int]]) -> tuple[Block, Block]:
    columns, codes = np.array(levels, dtype=int).reshape(-1, 2).T
    return Gaps(np.array(gaps, dtype=int)), Levels(columns, codes)


def rank_block(numeric: Sequence[int], fill: Sequence[float], curves: Sequence[Any]) -> Block:
    """From each column's (knots, scores)."""
    # Imported here, as it brings Numba, which a formula does without.
    from secateur.model.ranks import Ranks

    padded = np.empty((2, len(curves), max((len(knots) for knots, _ in curves), default=1)))
    for column, curve in enumerate(map(np.array, curves)):
        padded[:, column] = curve[:, -1:]
        padded[:, column, : curve.shape[1]] = curve
    return Ranks(np.array(numeric, dtype=int), np.array(fill), *padded)


def tame_range(ordered: np.ndarray, median: float) -> tuple[float, float]:
    """The least and greatest of some sorted values, leaving out the wild ones."""
    deviations = np.abs(ordered - median)
    farthest = np.sort(deviations)[-max(int(WILD_SHARE * len(ordered)), 1) - 1 :]
    jumps = (farthest[1:] / WILD_RATIO > farthest[:-1]) & (farthest[:-1] > 0)
    tame = ordered[deviations <= farthest[jumps.argmax()]] if jumps.any() else ordered
    return float(tame[0]), float(tame[-1])


def _numbers(
    numeric: list[int], known: list[np.ndarray], fill: list[float], rows: int, scaling: str
) -> Block:
    """`known` holds each column's sorted values, without its gaps."""
    if scaling == "rank":
        return rank_block(numeric, fill, [_rank_curve(v, f, rows) for v, f in zip(known, fill, strict=True)])
    if scaling in ("tree", "raw"):
        settings = [_for_trees(values if scaling == "tree" else np.zeros(1)) for values in known]
    else:
        settings = [_bounded(v, f, rows, scaling == "standard") for v, f in zip(known, fill, strict=True)]
    return Numbers(np.array(numeric, dtype=int), np.array(fill), *np.reshape(settings, (-1, 6)).T)


def _bounded(known: np.ndarray, median: float, rows: int, standardise: bool) -> tuple[float, ...]:
    """Centre, scale, floor, low, ceiling and high, as `Numbers` has them."""
    low, high = tame_range(known, median)
    radius = max(median - low, high - median)
    centre, scale = 0.0, 1.0
    if standardise and radius > 0:
        # In units of the radius, so that no square overflows. Filled gaps are zeros here.
        units = np.append((known.clip(low, high) - median) / radius, np.zeros(rows - len(known)))
        centre, scale = median + radius * units.mean(), radius * units.std()
    elif standardise:
        centre = median
    return centre, scale, median - WILD_RATIO * radius, low, median + WILD_RATIO * radius, high


def _for_trees(known: np.ndarray) -> tuple[float, ...]:
    """Only an offset that nearly all values share is removed, so that none loses digits.

    Small values get a size near 1, as scikit-learn never splits between values less than 1e-7 apart.
    """
    spare = min(max(len(known) // 100, 1), (len(known) - 1) // 2)
    centre = float(np.clip(0, known[spare], known[-1 - spare]))
    sizes = np.sort(np.abs(known[known != centre] - centre))
    # A power of two, by which division is exact.
    scale = 2.0 ** int(np.log2(sizes[len(sizes) // 10])) if len(sizes) else 1.0
    low, high = centre - TREE_LIMIT * scale, centre + TREE_LIMIT * scale
    return centre, scale, low, low, high, high


def _rank_curve(known: np.ndarray, median: float, rows: int) -> tuple[np.ndarray, np.ndarray]:
    tame = known.clip(*tame_range(known, median))
    ordered = np.insert(tame, np.searchsorted(tame, median), np.full(max(rows - len(known), 0), median))
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, KNOTS).astype(int)])
    middle = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / 2
    # A uniform variable has unit variance once it spans sqrt(12).
    return knots, (middle / len(ordered) - 0.5) * np.sqrt(12)


def _sparse_features(X: Any, scaling: str) -> SparseFeatures:
    """The rule of `tame_range`, with a median of zero, for all the columns at once."""
    cells = abs(X).tocsc()
    cells.eliminate_zeros()
    counts = np.diff(cells.indptr)
    column = np.arange(X.shape[1]).repeat(counts)
    sizes = cells.data[np.lexsort((cells.data, column))].astype(np.float64)
    above = cells.indptr[1:][column] - 1 - np.arange(len(sizes))
    jumps = np.append(sizes[1:], 0) / WILD_RATIO > sizes
    ends = (above == 0) | (jumps & (above <= np.maximum(WILD_SHARE * counts, 1)[column]))
    edge = np.where(counts > 0, np.inf, 0)
    np.minimum.at(edge, column[ends], sizes[ends])
    scale = np.ones(len(edge)) if scaling in ("none", "raw") else np.where(counts > 0, edge, 1)
    if scaling in ("tree", "raw"):
        return SparseFeatures(X.shape[1], scale=scale, edge=TREE_LIMIT * scale, limit=TREE_LIMIT * scale)
    return SparseFeatures(X.shape[1], scale=scale, edge=edge, limit=WILD_RATIO * edge)


def _common_codes(column: np.ndarray) -> list[int]:
    """Both of two categories get a flag too, so that an unseen or missing value is neither."""
    codes, counts = np.unique(column[column >= 0], return_counts=True)
    return np.sort(codes[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]).astype(int).tolist()
