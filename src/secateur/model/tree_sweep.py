"""Evaluate small trees on a batch by testing every node, for many rows in each instruction.

Each value is first replaced by its rank among its column's thresholds, in 16 bits. A row carries a label,
which is 0 at the root. Going left keeps the label, and going right at a tree's k-th node makes it k + 1. So a
node holds exactly the rows that have its label when its turn comes, and the last label names the leaf.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import load, repeat, store, where

SWEEP_ROWS = 128
# With more nodes in a tree than this, on average, it is quicker to visit only those on each row's path.
MEAN_NODES = 500
_TOP = np.iinfo(np.uint16).max


@dataclass(frozen=True)
class Sweep:
    """A slot is a column with the side that its gaps take. Its `cuts` are padded with inf to a power of two.

    `tests` is (nodes, 3): each node's label, its threshold's rank, and the label of its right child.
    `leaves[starts[t] + t + label]` is tree t's value for a last label.
    """

    columns: np.ndarray
    gap_ranks: np.ndarray
    cut_starts: np.ndarray
    cuts: np.ndarray
    starts: np.ndarray
    slots: np.ndarray
    tests: np.ndarray
    leaves: np.ndarray

    @classmethod
    def of(
        cls,
        starts: np.ndarray,
        feature: np.ndarray,
        threshold: np.ndarray,
        missing_right: np.ndarray,
        children: np.ndarray,
        values: np.ndarray,
    ) -> Self | None:
        """From the arrays of `Trees`, or None if they are better walked."""
        sizes = np.diff(starts)
        if values.shape[1] > 1 or sizes.mean() > MEAN_NODES or sizes.max() >= _TOP:
            return None
        keys, slots = np.unique(2 * feature.astype(np.int64) + missing_right, return_inverse=True)
        ranks, cuts = np.empty(len(slots), int), []
        for nodes in np.split(np.argsort(slots), np.cumsum(np.bincount(slots))[:-1]):
            distinct, ranks[nodes] = np.unique(threshold[nodes], return_inverse=True)
            cuts.append(np.append(distinct, np.full(2 ** len(distinct).bit_length() - len(distinct), np.inf)))
        if ranks.max() >= _TOP - 1:
            return None
        right_labels = np.arange(len(slots)) - starts[:-1].repeat(sizes) + 1
        labels = _labels(children, right_labels)
        leaves, first_leaf = (
            np.zeros(len(slots) + len(sizes)),
            (starts[:-1] + np.arange(len(sizes))).repeat(sizes),
        )
        for child, label in zip(children.T, (labels, right_labels), strict=True):
            leaves[(first_leaf + label)[child < 0]] = values[~child[child < 0], 0]
        return cls(
            columns=keys // 2,
            gap_ranks=(keys % 2 * _TOP).astype(np.uint16),
            cut_starts=np.cumsum([0, *map(len, cuts)]),
            cuts=np.concatenate(cuts),
            starts=starts,
            slots=slots.astype(np.uint32),
            tests=np.column_stack([labels, ranks, right_labels]).astype(np.uint16),
            leaves=leaves,
        )

    def sums(self, X: np.ndarray, first_output: np.ndarray, stops: np.ndarray, outputs: int) -> np.ndarray:
        """From (columns, rows) to (members, rows, outputs)."""
        sums = np.empty((len(stops), outputs, X.shape[1]))
        _sweep(X, *vars(self).values(), first_output, stops, sums)
        return sums.transpose(0, 2, 1)


def _labels(children: np.ndarray, right_labels: np.ndarray) -> np.ndarray:
    """Each node has the label of the nearest node above it, or itself, that is not a left child."""
    left, right = children.T
    own, source = np.zeros(len(left), int), np.arange(len(left))
    own[right[right >= 0]] = right_labels[right >= 0]
    source[left[left >= 0]] = np.flatnonzero(left >= 0)
    while ((higher := source[source]) != source).any():
        source = higher
    return own[source]


@kernel
def _sweep(
    X: np.ndarray,
    columns: np.ndarray,
    gap_ranks: np.ndarray,
    cut_starts: np.ndarray,
    cuts: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    tests: np.ndarray,
    leaves: np.ndarray,
    first_output: np.ndarray,
    stops: np.ndarray,
    sums: np.ndarray,
) -> None:
    ranks, labels = np.empty((len(columns), SWEEP_ROWS), np.uint16), np.empty(SWEEP_ROWS, np.uint16)
    total, found = np.empty((sums.shape[1], SWEEP_ROWS)), np.empty(SWEEP_ROWS, np.uint64)
    for first_row in range(0, X.shape[1], SWEEP_ROWS):
        rows = min(SWEEP_ROWS, X.shape[1] - first_row)
        for slot in range(len(columns)):
            # A binary search, of all the rows in step.
            x, first = X[columns[slot], first_row:], np.uint64(cut_starts[slot])
            step = np.uint64(cut_starts[slot + 1] - cut_starts[slot]) >> np.uint64(1)
            for row in range(rows):
                found[row] = first
            while step > 1:
                for row in range(rows):
                    found[row] += step * np.uint64(x[row] > cuts[found[row] + step - np.uint64(1)])
                step >>= np.uint64(1)
            for row in range(rows):
                rank = np.uint16(found[row] - first + np.uint64(x[row] > cuts[found[row]]))
                ranks[slot, row] = rank if x[row] == x[row] else gap_ranks[slot]
        for output in range(len(total)):
            store(total, output * SWEEP_ROWS, repeat(0.0, SWEEP_ROWS))
        for tree in range(len(first_output)):
            label = repeat(np.uint16(0), SWEEP_ROWS)
            for node in range(np.uint64(starts[tree]), np.uint64(starts[tree + 1])):
                above = load(ranks, slots[node] * SWEEP_ROWS, SWEEP_ROWS) > tests[node, 1]
                label = where(above & (label == tests[node, 0]), tests[node, 2], label)
            store(labels, 0, label)
            first_leaf, target = np.uint64(starts[tree] + tree), np.uint64(first_output[tree])
            for row in range(rows):
                total[target, row] += leaves[first_leaf + labels[row]]
            for member in range(len(stops)):
                if stops[member] == tree + 1:
                    for each in range(len(total)):
                        for row in range(rows):
                            sums[member, each, first_row + row] = total[each, row]
