"""Walk rows down trees of any size. `secateur.model.trees.Trees` describes the arrays.

Many (tree, row) pairs take a step in turn, with no branches, so the processor overlaps their waits for
memory. A batch walks one tree at a time, which keeps that tree in the cache, and a single row walks many
trees at once.
"""

import numpy as np

from secateur.jit import kernel

PAIRS = 1024
# Pairs that have reached a leaf are taken off the list after every so many steps.
STEPS = 4


def looped_nodes(
    feature: np.ndarray, threshold: np.ndarray, missing_right: np.ndarray, children: np.ndarray, leaves: int
) -> tuple[np.ndarray, ...]:
    """The same arrays, with each leaf as a further node whose children are itself."""
    splits = len(feature)
    loops = np.arange(splits, splits + leaves).repeat(2)
    children = np.append(np.where(children < 0, splits + ~children, children), loops).astype(np.uint32)
    return (
        *(np.pad(each, (0, leaves)) for each in (feature.view(np.uint32), threshold, missing_right)),
        children,
    )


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
    """X is (columns, rows), the nodes are `looped_nodes`, and `sums` is (members, rows, outputs)."""
    trees, splits, outputs, width = len(first_output), starts[-1], sums.shape[2], values.shape[1]
    # For each pair on the list: its node, its row, and its place among all the pairs.
    nodes, row_of, places = np.empty(PAIRS, np.uint32), np.empty(PAIRS, np.uint32), np.empty(PAIRS, np.uint32)
    leaves, total = np.empty(PAIRS, np.uint32), np.empty((min(X.shape[1], PAIRS), outputs))
    gaps = False
    for column in range(len(X)):
        for row in range(X.shape[1]):
            gaps |= X[column, row] != X[column, row]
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
                    nodes[count], row_of[count], places[count] = starts[tree], first_row + row, count
                    count += np.uint64(1)
            while count:
                for _ in range(STEPS):
                    for at in range(count):
                        node = np.uint64(nodes[at])
                        x = X[feature[node], row_of[at]]
                        right = x > threshold[node]
                        if gaps:
                            right |= (x != x) & missing_right[node]
                        nodes[at] = children[node + node + np.uint64(right)]
                kept = np.uint64(0)
                for at in range(count):
                    reached, own_row, place = nodes[at], row_of[at], places[at]
                    leaves[place] = reached - splits
                    nodes[kept], row_of[kept], places[kept] = reached, own_row, place
                    kept += np.uint64(reached < splits)
                count = kept
            for tree in range(first_tree, last_tree):
                first_pair, first = (tree - first_tree) * rows, np.uint64(first_output[tree])
                for row in range(rows):
                    leaf = leaves[np.uint64(first_pair + row)]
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
