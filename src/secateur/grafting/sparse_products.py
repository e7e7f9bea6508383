"""Kernels over sparse rows. A matrix is CSR's three arrays: each row's `ends`, and its `places` and `values`.

Indices are unsigned where the loops are hot, which spares Numba its test for negative ones.
"""

import numpy as np
from numpy import uint64 as index

from secateur.jit import kernel


@kernel
def compress(X: np.ndarray, rows: np.ndarray, room: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return values, places and ends for these rows of a dense matrix, which has `room` non-zeros."""
    values, places, ends = np.empty(room + 1), np.empty(room + 1, np.int32), np.zeros(len(rows) + 1, np.int32)
    at = index(0)
    for i in range(len(rows)):
        row = X[rows[i]]
        for j in range(len(row)):
            values[at], places[at] = row[j], j
            at += index(row[j] != 0)
        ends[i + 1] = at
    return values[:at], places[:at], ends


@kernel
def term_values(
    ends: np.ndarray, places: np.ndarray, values: np.ndarray, starts: np.ndarray, terms: np.ndarray,
    others: np.ndarray, room: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """Return values, places and ends of (rows, terms), with at most `room` entries.

    terms[starts[j]:starts[j + 1]] have column j as their first factor, and `others`, (factors, terms),
    has the rest in the same order. The column after the last is the constant.
    """
    constant = len(starts) - 2
    out, out_places, out_ends = (
        np.empty(room + 1),
        np.empty(room + 1, np.int32),
        np.zeros(len(ends), np.int64),
    )
    row, at, second = np.zeros(constant + 1), index(0), others[0]
    row[constant] = 1.0
    for i in range(len(ends) - 1):
        first, last = index(ends[i]), index(ends[i + 1])
        for e in range(first, last):
            row[index(places[e])] = values[e]
        for e in range(first, last + index(1)):
            column = index(places[e] if e < last else constant)
            lead = row[column]
            for t in range(index(starts[column]), index(starts[column + index(1)])):
                value = lead * row[index(second[t])]
                if len(others) > 1:
                    for factor in range(1, len(others)):
                        value *= row[others[factor, t]]
                # Writing first and then deciding avoids a branch that cannot be predicted.
                out[at], out_places[at] = value, terms[t]
                at += index(value != 0)
        for e in range(first, last):
            row[index(places[e])] = 0.0
        out_ends[i + 1] = at
    return out[:at], out_places[:at], out_ends


@kernel
def gram(
    ends: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, which is zero, with the weighted inner products of the constant followed by the columns."""
    top = out[0]
    for i in range(len(rows)):
        first, last = index(ends[rows[i]]), index(ends[rows[i] + 1])
        top[0] += weights[i]
        for a in range(first, last):
            weighted, line = weights[i] * values[a], out[places[a] + 1, 1:]
            top[places[a] + 1] += weighted
            for b in range(a, last):
                line[index(places[b])] += weighted * values[b]
    # Each pair went to one side of the diagonal or the other. Small tiles keep both sides in the cache.
    for across in range(0, len(out), 16):
        for j in range(across, len(out)):
            for k in range(across, min(across + 16, j)):
                out[j, k] = out[k, j] = out[j, k] + out[k, j]


@kernel
def expand(
    ends: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    by: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the constant and the first of `rows`, times `by`, into `out`, which is zero."""
    for i in range(len(out)):
        out[i, 0], line = by[i], out[i, 1:]
        for e in range(index(ends[rows[i]]), index(ends[rows[i] + 1])):
            line[index(places[e])] = by[i] * values[e]


@kernel
def gradients(
    prefix_ends: np.ndarray, prefixes: np.ndarray, prefix_values: np.ndarray, ends: np.ndarray,
    places: np.ndarray, values: np.ndarray, least: np.ndarray, residual: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Add up residual * prefix * column in (prefixes, columns), from each prefix's `least` column on."""
    for i in range(len(residual)):
        first, last = index(ends[i]), index(ends[i + 1])
        start = first
        for a in range(index(prefix_ends[i]), index(prefix_ends[i + 1])):
            weighted, line, lowest = residual[i] * prefix_values[a], out[prefixes[a]], least[prefixes[a]]
            # Prefixes mostly come in order, so the search goes on from the last one's start.
            if start > first and places[start - index(1)] >= lowest:
                start = first
            while start < last and places[start] < lowest:
                start += index(1)
            for e in range(start, last):
                line[index(places[e])] += weighted * values[e]
