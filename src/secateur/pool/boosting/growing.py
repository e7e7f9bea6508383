"""Grow one symmetric tree. Each level takes the one split that gains most over all its leaves together."""

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import load, store

# Columns are counted so many at a time: that shares the reading of a row, and overlaps the waits for memory.
TOGETHER = 4


@kernel
def grow(
    bins: np.ndarray,
    sizes: np.ndarray,
    pairs: np.ndarray,
    first: int,
    offered: np.ndarray,
    luck: np.ndarray,
    l2: float,
    columns: np.ndarray,
    last_bins: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Write each level's column and last bin on the left, and add its gain to that column's.

    `pairs` is (outputs, rows, 2): gradient and curvature of the rows from `first` on. `offered` and `luck`
    are (depth, a multiple of TOGETHER): the columns that a level may use, and what is added to their gains.
    """
    outputs, rows = pairs.shape[:2]
    leaf = np.zeros(rows, np.uint8)
    histograms = np.empty((TOGETHER, 2 * sizes.max() << len(offered) - 1), np.float32)
    scores = np.empty((TOGETHER, sizes.max()), np.float32)
    for level in range(len(offered)):
        best, gain = -np.inf, 0.0
        columns[level], last_bins[level] = offered[level, 0], sizes[offered[level, 0]] - 1
        for start in range(0, offered.shape[1], TOGETHER):
            group = offered[level, start : start + TOGETHER]
            scores.fill(0)
            for output in range(outputs):
                _count(bins, sizes, group, first, leaf, level, pairs[output], histograms)
                for k in range(TOGETHER):
                    _add_scores(histograms[k], sizes[group[k]], 1 << level, np.float32(l2), scores[k])
            for k in range(TOGETHER):
                size = sizes[group[k]]
                for last in range(size - 1):
                    if scores[k, last] + luck[level, start + k] > best:
                        best, gain = (
                            scores[k, last] + luck[level, start + k],
                            scores[k, last] - scores[k, size - 1],
                        )
                        columns[level], last_bins[level] = group[k], last
        gains[columns[level]] += max(gain, 0.0)
        _descend(bins[columns[level], first:], last_bins[level], leaf)


@kernel
def leaves_of(bins: np.ndarray, columns: np.ndarray, last_bins: np.ndarray) -> np.ndarray:
    leaf = np.zeros(bins.shape[1], np.uint8)
    for level in range(len(columns)):
        _descend(bins[columns[level]], last_bins[level], leaf)
    return leaf


@kernel
def newton_step(
    leaf: np.ndarray, gradient: np.ndarray, curvature: np.ndarray, rate: float, l2: float, values: np.ndarray
) -> None:
    """Write the (leaves, outputs) values."""
    sums = np.empty((len(values), TOGETHER, 2), np.float32)
    for output in range(len(gradient)):
        sums.fill(0)
        # Neighbouring rows add to different sums, so that none waits for the last.
        for row in range(len(leaf)):
            sums[leaf[row], row % TOGETHER, 0] += gradient[output, row]
            sums[leaf[row], row % TOGETHER, 1] += curvature[output, row]
        for each in range(len(values)):
            slope, bend = 0.0, l2
            for k in range(TOGETHER):
                slope += sums[each, k, 0]
                bend += sums[each, k, 1]
            values[each, output] = -rate * slope / bend


@kernel
def add_values(leaf: np.ndarray, values: np.ndarray, scores: np.ndarray) -> None:
    for output in range(len(scores)):
        for row in range(len(leaf)):
            scores[output, row] += values[leaf[row], output]


@kernel(inline=True)
def _descend(bins: np.ndarray, last: int, leaf: np.ndarray) -> None:
    cut = np.uint8(last)
    for row in range(len(leaf)):
        leaf[row] = np.uint8(leaf[row] + leaf[row] + np.uint8(bins[row] > cut))


@kernel(inline=True)
def _count(
    bins: np.ndarray,
    sizes: np.ndarray,
    group: np.ndarray,
    first: int,
    leaf: np.ndarray,
    level: int,
    pairs: np.ndarray,
    histograms: np.ndarray,
) -> None:
    """Sum the pairs into a (bins, leaves, 2) histogram for each column of the group."""
    for k in range(TOGETHER):
        for cell in range(2 * sizes[group[k]] << level):
            histograms[k, cell] = 0
    a, b, c, d = (
        bins[group[0], first:],
        bins[group[1], first:],
        bins[group[2], first:],
        bins[group[3], first:],
    )
    room, stride = histograms.shape[1], 2 << level
    for row in range(len(leaf)):
        pair, at = load(pairs, 2 * row, 2), 2 * np.int64(leaf[row])
        for place in (
            at + stride * np.int64(a[row]),
            at + stride * np.int64(b[row]) + room,
            at + stride * np.int64(c[row]) + 2 * room,
            at + stride * np.int64(d[row]) + 3 * room,
        ):
            store(histograms, place, load(histograms, place, 2) + pair)


@kernel(inline=True)
def _add_scores(histogram: np.ndarray, size: int, leaves: int, l2: float, scores: np.ndarray) -> None:
    """Add the sum of G^2 / (H + l2) over the new leaves, for a split after each bin. The last is no split."""
    width = np.uint64(2 * leaves)
    for last in range(1, size):
        here = np.uint64(last) * width
        for cell in range(width):
            histogram[here + cell] += histogram[here - width + cell]
    whole, one, two = np.uint64(size - 1) * width, np.uint64(1), np.uint64(2)
    for last in range(size):
        here, score = np.uint64(last) * width, np.float32(0)
        for each in range(np.uint64(leaves)):
            g, h = histogram[here + two * each], histogram[here + two * each + one]
            rest_g, rest_h = histogram[whole + two * each] - g, histogram[whole + two * each + one] - h
            score += g * g / (h + l2) + rest_g * rest_g / (rest_h + l2)
        scores[last] += score
