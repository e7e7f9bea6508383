"""Rows with equal features: accidental copies, which must share a fold, or natural repeats.

A copy of a test row among the training rows gives its label away. But where a table has only a few discrete
columns, new rows do equal old ones, and keeping those apart would understate the score. No label is read.
"""

from typing import Any

import numpy as np

# Repeats are natural up to this many times the number that chance explains.
CHANCE_MARGIN = 2.0
# A column of more fractions than this is a measurement, whose values do not come again.
MAX_FRACTIONS = 100
# Beyond these sizes, chance is judged on a sample of the rows and at this many cuts of the columns.
JUDGED_ROWS, JUDGED_CUTS = 20_000, 40


def row_keys(X: Any, precision: type = np.float64) -> np.ndarray:
    """A hash per row of a dense or sparse matrix, equal for rows that are equal at this precision."""
    if isinstance(X, np.ndarray):
        keys = np.zeros(len(X), np.uint64)
        step = max(1, (1 << 16) // max(X.shape[1], 1))
        for start in range(0, len(X), step):
            block = X[start : start + step]
            keys[start : start + step] = _cell_keys(block, np.arange(X.shape[1]), precision).sum(axis=1)
        return keys
    X = X.tocsr()
    running = np.concatenate([np.zeros(1, np.uint64), _cell_keys(X.data, X.indices, precision).cumsum()])
    return running[X.indptr[1:]] - running[X.indptr[:-1]]


def ordering_keys(X: Any) -> np.ndarray:
    """Keys to put rows in order by. They ignore the last digits, on which readers of one file disagree."""
    return row_keys(X, np.float32)


def find_copies(X: Any) -> np.ndarray | None:
    """A number per row, equal for copies. None if no row repeats, or if the repeats are natural."""
    keys = row_keys(X)
    distinct, copies = np.unique(keys, return_inverse=True)
    if len(distinct) == len(keys) or _are_natural(X, keys):
        return None
    return copies


def merge_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest groups that split no group of either numbering."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), (size, size))
    return connected_components(links, directed=False)[1][first]


def _cell_keys(values: np.ndarray, columns: np.ndarray, precision: type) -> np.ndarray:
    """A zero's key is 0, so that a row's key does not depend on how its matrix is stored."""
    with np.errstate(over="ignore"):
        # Adding 0.0 makes one zero of the two, and `where` one NaN of the many.
        rounded = values.astype(precision).astype(np.float64) + 0.0
    bits = np.where(np.isnan(rounded), np.nan, rounded).view(np.uint64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> 32)) * (np.uint64(factor) * (2 * columns.astype(np.uint64) + 1))
    return bits ^ (bits >> 31)


def _are_natural(X: Any, keys: np.ndarray) -> bool:
    """Whether rows that agree on some columns agree on the others about as often as any two rows do.

    For accidental copies they do so far more often, however the columns are cut in two.
    """
    rows = np.random.default_rng(0).permutation(len(keys))[:JUDGED_ROWS]
    X, keys = X[rows], keys[rows]
    if isinstance(X, np.ndarray) and _combinations(X) <= len(keys) / 2:
        return True
    width, equal = X.shape[1], _equal_pairs(keys)
    if not equal:
        return False
    cuts = np.unique(np.linspace(0, width - 1, JUDGED_CUTS).astype(int))
    pairs = len(keys) * (len(keys) - 1) / 2
    for cut in cuts:
        for side in (slice(cut + 1), slice(cut, cut + 1)):
            left = _side_keys(X, side)
            only_left, only_right = _equal_pairs(left) - equal, _equal_pairs(keys - left) - equal
            neither = pairs - only_left - only_right - equal
            if neither > 0 and equal <= CHANCE_MARGIN * only_left * only_right / neither:
                return True
    return False


def _side_keys(X: Any, side: slice) -> np.ndarray:
    """The part of each row's key that comes from these columns."""
    columns = np.arange(X.shape[1])[side]
    if isinstance(X, np.ndarray):
        return _cell_keys(X[:, side], columns, np.float64).sum(axis=1)
    kept = X.tocsr(copy=True)
    kept.data = np.where(np.isin(kept.indices, columns), kept.data, 0)
    return row_keys(kept)


def _combinations(X: np.ndarray) -> float:
    """How many different rows the columns' values could make. A measurement can take any value."""
    count = 1.0
    for column in X.T:
        values = np.unique(column)
        measured = len(values) > MAX_FRACTIONS and (values % 1 > 0).any()
        count *= np.inf if measured else len(values)
        if count > len(X):
            break
    return count


def _equal_pairs(keys: np.ndarray) -> float:
    counts = np.unique(keys, return_counts=True)[1]
    return float(counts @ (counts - 1)) / 2
