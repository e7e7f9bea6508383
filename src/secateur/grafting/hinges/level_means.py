"""Each level's mean of the target, shrunk towards the overall mean by as much as its few rows deserve."""

import numpy as np

_PARTS = 10


def level_means(codes: np.ndarray, target: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return a mean for each code, followed by the overall mean, which the code -1 picks."""
    overall, sizes, sums, prior = _totals(codes, target, counts)
    return overall + sums / (sizes + prior)


def cross_fitted_means(
    codes: np.ndarray, target: np.ndarray, counts: np.ndarray, natural: bool = False
) -> np.ndarray:
    """Return (rows,) means, each found without the row's own tenth of the rows, which come shuffled.

    A row leaves with all its copies, unless repeats are `natural`. Then it could take half its level along.
    """
    overall, sizes, sums, prior = _totals(codes, target, counts)
    cells = (codes + 1) * _PARTS + np.arange(len(codes)) % _PARTS
    counted = (np.minimum(counts, 1) if natural else counts) * (codes >= 0)
    own_size = np.bincount(cells, counted)[cells] * (counts > 0)
    own_sum = np.bincount(cells, counted * (target - overall))[cells] * (counts > 0)
    return overall + (sums[codes] - own_sum) / (sizes[codes] - own_size + prior)


def _totals(
    codes: np.ndarray, target: np.ndarray, counts: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, float]:
    """Return the overall mean, each level's size and sum of deviations, and the prior's weight in rows."""
    overall = float(counts @ target / counts.sum())
    known, length = codes >= 0, codes.max() + 2
    sizes = np.bincount(codes[known], counts[known], length)
    sums = np.bincount(codes[known], (counts * (target - overall))[known], length)
    # The method of moments for random effects: the prior weighs (variance within) / (variance between).
    variance, seen = float(counts @ (target - overall) ** 2 / counts.sum()), sizes > 0
    between = (float(np.sum(sums[seen] ** 2 / sizes[seen])) - seen.sum() * variance) / counts.sum()
    prior = (variance - between) / between if between > 0 else np.inf
    return overall, sizes, sums, float(np.clip(prior, 1, 100))
