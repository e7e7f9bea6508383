"""Walk rows down trees of any size. `secateur.model.trees.Trees` describes the arrays.

Many (tree, row) pairs take a step in turn, with no branches, so the processor overlaps their waits for
memory. A pair that reaches a leaf leaves the list. A batch walks one tree at a time, which keeps that tree in
the cache, and a single row walks many trees at once.
"""

import numpy as np

from secateur.jit import kernel

# A pair is packed in 64 bits: its node, its place among the pairs, and its row.
PAIRS = 4096
_NODE, _PLACE, _FIELD = np.uint64(32), np.uint64(16), np.uint64(0xFFFF)
_TAG = np.uint64(0xFFFF_FFFF)


@kernel
def walk(
    X: np.ndarray,
    starts: np.ndarray,
    first_output: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_right: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    stops: np.ndarray,
    sums: np.ndarray,
) -> None:
    """X is (columns, rows), and `sums` is (members, rows, outputs)."""
    trees, outputs, width = len(first_output), sums.shape[2], values.shape[1]
    pairs, leaves = np.empty(PAIRS, np.uint64), np.empty(PAIRS, np.int32)
    total = np.empty((min(X.shape[1], PAIRS), outputs))
    for first_row in range(0, X.shape[1], PAIRS):
        rows = min(PAIRS, X.shape[1] - first_row)
        together = max(256 // rows, 1)
        for row in range(rows):
            for output in range(outputs):
                total[row, output] = 0.0
        for first_tree in range(0, trees, together):
            last_tree = min(first_tree + together, trees)
            count = np.uint64(0)
            for tree in range(first_tree, last_tree):
                for row in range(rows):
                    pairs[count] = np.uint64(starts[tree]) << _NODE | count << _PLACE | np.uint64(row)
                    count += np.uint64(1)
            while count:
                kept = np.uint64(0)
                for at in range(count):
                    pair = pairs[at]
                    node = pair >> _NODE
                    x = X[feature[node], np.uint64(first_row) + (pair & _FIELD)]
                    right = (x > threshold[node]) | ((x != x) & missing_right[node])
                    child = children[node, np.uint64(right)]
                    leaves[pair >> _PLACE & _FIELD] = child
                    pairs[kept] = np.uint64(child) << _NODE | pair & _TAG
                    kept += np.uint64(child >= 0)
                count = kept
            for tree in range(first_tree, last_tree):
                reached, first = (tree - first_tree) * rows, np.uint64(first_output[tree])
                for row in range(rows):
                    leaf = np.uint64(~leaves[np.uint64(reached + row)])
                    if width == 1:
                        total[row, first] += values[leaf, 0]
                    else:
                        for output in range(width):
                            total[row, first + np.uint64(output)] += values[leaf, output]
                for member in range(len(stops)):
                    if stops[member] == tree + 1:
                        for row in range(rows):
                            for output in range(outputs):
                                sums[member, first_row + row, output] = total[row, output]
