"""The values of hinge terms, which exist only a cache-sized block of rows at a time.

A piece is four integers: (axis, start, end, mask). With a mask it is 1 in the bins whose bits are set.
Without, it is a ramp from 0 at knot `start` to 1 at knot `end`. A term is `DEGREE` pieces in the order
of their axes, padded on the right with axis -1. The solver sees each term divided by its cost.
"""

import numpy as np

from secateur.grafting.hinges.axes import Binned
from secateur.grafting.settings import HINGE_DEGREE
from secateur.jit import kernel

DEGREE = HINGE_DEGREE
AXIS, START, END, MASK = range(4)
NO_PIECE = (-1, 0, 0, 0)
_ROWS = 1024
_GRAM_ROWS = 2048


class HingeTerms:
    """pieces: (terms, DEGREE, 4). costs: (terms,)."""

    def __init__(self, binned: Binned, pieces: np.ndarray, costs: np.ndarray) -> None:
        self.binned, self.pieces, self.costs = binned, pieces, costs
        self._table = (binned.bins, binned.numbers, binned.knots)

    def combine(self, weights: np.ndarray) -> np.ndarray:
        used = weights != 0
        return _combine(*self._table, self.pieces[used], (weights / self.costs)[used], False)

    def squares(self, weights: np.ndarray) -> np.ndarray:
        """Return (rows,): the weighted sum of the terms' squares."""
        return _combine(*self._table, self.pieces, weights / self.costs**2, True)

    def correlate(self, by: np.ndarray) -> np.ndarray:
        return _moments(*self._table, self.pieces, by)[0] / self.costs

    def moments(self, row_weights: np.ndarray) -> np.ndarray:
        return _moments(*self._table, self.pieces, row_weights) / [self.costs, self.costs**2]

    def gram(self, rows: np.ndarray, row_weights: np.ndarray, dtype: type) -> np.ndarray:
        roots, gram = np.sqrt(row_weights), np.zeros((len(self.costs) + 1,) * 2)
        for start in range(0, len(rows), _GRAM_ROWS):
            some = slice(start, start + _GRAM_ROWS)
            block: np.ndarray = self._expand(rows[some], roots[some]).astype(dtype, copy=False)
            gram += block @ block.T
        return gram

    def values(self, rows: np.ndarray) -> np.ndarray:
        return self._expand(rows, np.ones(len(rows)))[1:].T

    def _expand(self, rows: np.ndarray, by: np.ndarray) -> np.ndarray:
        some = self.binned.take(rows)
        return _expand(
            some.bins, some.numbers, some.knots, self.pieces, 1 / self.costs, by.astype(np.float32)
        )


@kernel
def _load(
    bins: np.ndarray, numbers: np.ndarray, knots: np.ndarray, term: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Write one term's values, for the rows from `start` on."""
    zero, one = np.float32(0), np.float32(1)
    for i in range(len(out)):
        out[i] = one
    for place in range(DEGREE):
        axis, mask = term[place, AXIS], term[place, MASK]
        if axis < 0:
            break
        if mask:
            row_bins = bins[axis, start:]
            for i in range(len(out)):
                out[i] = out[i] if (mask >> np.int64(row_bins[i])) & 1 else zero
        else:
            x, origin = numbers[axis, start:], np.float32(knots[axis, term[place, START]])
            slope = np.float32(1 / (knots[axis, term[place, END]] - knots[axis, term[place, START]]))
            for i in range(len(out)):
                height = (x[i] - origin) * slope
                height = height if height > zero else zero
                out[i] *= height if height < one else one


@kernel
def _combine(
    bins: np.ndarray,
    numbers: np.ndarray,
    knots: np.ndarray,
    pieces: np.ndarray,
    weights: np.ndarray,
    squared: bool,
) -> np.ndarray:
    out = np.zeros(bins.shape[1])
    for start in range(0, len(out), _ROWS):
        block = out[start : start + _ROWS]
        values = np.empty(len(block), np.float32)
        for t in range(len(pieces)):
            _load(bins, numbers, knots, pieces[t], start, values)
            weight = weights[t]
            for i in range(len(block)):
                block[i] += weight * (values[i] * values[i] if squared else values[i])
    return out


@kernel
def _moments(
    bins: np.ndarray, numbers: np.ndarray, knots: np.ndarray, pieces: np.ndarray, by: np.ndarray
) -> np.ndarray:
    out = np.zeros((2, len(pieces)))
    for start in range(0, len(by), _ROWS):
        block = by[start : start + _ROWS]
        values = np.empty(len(block), np.float32)
        for t in range(len(pieces)):
            _load(bins, numbers, knots, pieces[t], start, values)
            first, second = 0.0, 0.0
            for i in range(len(block)):
                weighted = block[i] * values[i]
                first += weighted
                second += weighted * values[i]
            out[0, t] += first
            out[1, t] += second
    return out


@kernel
def _expand(
    bins: np.ndarray,
    numbers: np.ndarray,
    knots: np.ndarray,
    pieces: np.ndarray,
    scales: np.ndarray,
    by: np.ndarray,
) -> np.ndarray:
    """Return (1 + terms, rows): the constant and the scaled terms, times `by`."""
    out = np.empty((len(pieces) + 1, len(by)), np.float32)
    for i in range(len(by)):
        out[0, i] = by[i]
    for t in range(len(pieces)):
        row, scale = out[t + 1], np.float32(scales[t])
        _load(bins, numbers, knots, pieces[t], 0, row)
        for i in range(len(by)):
            row[i] *= scale * by[i]
    return out
