"""Kernels over products of dense columns, which exist only a cache-sized block of rows at a time.

Z is (columns, rows). `factors` is (terms, degree), padded on the left with -1. Neighbouring terms
often share all but their last factor, and that shared prefix is multiplied out once.
"""

import numpy as np

from secateur.jit import kernel

_ROWS = 1024


@kernel
def _new_prefix(factors: np.ndarray, t: int) -> bool:
    changed = t == 0
    for position in range(factors.shape[1] - 1):
        changed |= factors[t, position] != factors[t - 1, position]
    return changed


@kernel
def _times_prefix(Z: np.ndarray, factors: np.ndarray, t: int, start: int, values: np.ndarray) -> None:
    for position in range(factors.shape[1] - 1):
        if factors[t, position] >= 0:
            z = Z[factors[t, position], start:]
            for i in range(len(values)):
                values[i] *= z[i]


@kernel
def _load_prefix(
    Z: np.ndarray, factors: np.ndarray, t: int, start: int, by: np.ndarray, values: np.ndarray
) -> None:
    source = by[start:]
    for i in range(len(values)):
        values[i] = source[i]
    _times_prefix(Z, factors, t, start, values)


@kernel
def combine(Z: np.ndarray, factors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return (rows,): the weighted sum of the terms."""
    out = np.zeros(Z.shape[1])
    for start in range(0, Z.shape[1], _ROWS):
        block = out[start : start + _ROWS]
        partial = np.zeros(len(block))
        for t in range(len(factors)):
            z, weight = Z[factors[t, -1], start:], weights[t]
            for i in range(len(block)):
                partial[i] += weight * z[i]
            if t + 1 == len(factors) or _new_prefix(factors, t + 1):
                _times_prefix(Z, factors, t, start, partial)
                for i in range(len(block)):
                    block[i] += partial[i]
                    partial[i] = 0.0
    return out


@kernel
def correlate(Z: np.ndarray, factors: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Return (terms,): each term's inner product with `by`."""
    out = np.zeros(len(factors))
    for start in range(0, Z.shape[1], _ROWS):
        prefix = np.empty(min(_ROWS, Z.shape[1] - start))
        for t in range(len(factors)):
            if _new_prefix(factors, t):
                _load_prefix(Z, factors, t, start, by, prefix)
            z, total = Z[factors[t, -1], start:], 0.0
            for i in range(len(prefix)):
                total += prefix[i] * z[i]
            out[t] += total
    return out


@kernel
def moments(Z: np.ndarray, factors: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Return (2, terms): each term's mean and mean square under the row weights roots^2."""
    out = np.zeros((2, len(factors)))
    for start in range(0, Z.shape[1], _ROWS):
        prefix, root = np.empty(min(_ROWS, Z.shape[1] - start)), roots[start:]
        for t in range(len(factors)):
            if _new_prefix(factors, t):
                _load_prefix(Z, factors, t, start, roots, prefix)
            z, first, second = Z[factors[t, -1], start:], 0.0, 0.0
            for i in range(len(prefix)):
                value = prefix[i] * z[i]
                first += value * root[i]
                second += value * value
            out[0, t] += first
            out[1, t] += second
    return out


@kernel
def expand(Z: np.ndarray, factors: np.ndarray, by: np.ndarray, start: int, out: np.ndarray) -> None:
    """Fill `out`, (terms, some rows from `start` on), with the terms times `by`. No factors means 1."""
    prefix = np.empty(out.shape[1])
    for t in range(len(factors)):
        if _new_prefix(factors, t):
            _load_prefix(Z, factors, t, start, by, prefix)
        row = out[t]
        if factors[t, -1] < 0:
            for i in range(len(prefix)):
                row[i] = prefix[i]
        else:
            z = Z[factors[t, -1], start:]
            for i in range(len(prefix)):
                row[i] = prefix[i] * z[i]


@kernel
def row_norms(Z: np.ndarray, column_weights: np.ndarray) -> np.ndarray:
    """Return (rows,): weighted sums of squares."""
    out = np.zeros(Z.shape[1])
    for j in range(len(Z)):
        z, weight = Z[j], column_weights[j]
        for i in range(len(out)):
            out[i] += weight * z[i] * z[i]
    return out
