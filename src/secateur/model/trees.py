"""Forests and boosted trees: sums of the leaves that a row reaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.part import Flags1, Floats1, Floats2, Ints1, Ints2, prepared
from secateur.model.shape import StagedShape
from secateur.model.tree_sweep import SWEEP_ROWS, Sweep
from secateur.model.tree_walk import looped_nodes, walk

SPARSE_ROWS = 250


@dataclass(frozen=True)
class Tree:
    """One tree as libraries keep it: arrays over all its nodes, the root first and parents before children.

    A leaf has a negative `left`. `value` is (nodes, width), and is added to the outputs from `output` on.
    """

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_right: np.ndarray
    value: np.ndarray
    output: int = 0


def single_precision(thresholds: np.ndarray) -> np.ndarray:
    """The float64 T for which x <= T just where float32(x) <= threshold, as most libraries test it."""
    with np.errstate(over="ignore", invalid="ignore"):
        below = thresholds.astype(np.float32)
        below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
        middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        return np.where(middle.astype(np.float32) > below, np.nextafter(middle, -np.inf), middle)


@dataclass(frozen=True, eq=False)
class Trees(StagedShape):
    """Member m scores `base` plus the sum, or the `mean`, of the first `stops[m]` trees.

    Only splits are nodes. Tree t has those from `starts[t]` to `starts[t + 1]`, its root first. A row goes to
    the second of a node's `children` if its feature is above the threshold, or is missing and the node is
    `missing_right`. A negative child c is a leaf, which adds `values[~c]` to the outputs from
    `first_output[t]` on. With `sparse_gaps`, the cells that a sparse matrix leaves out are missing, and not
    zero. So are those that equal `gap_value` in float32.
    """

    starts: Ints1
    first_output: Ints1
    feature: Ints1
    threshold: Floats1
    missing_right: Flags1
    children: Ints2
    values: Floats2
    base: Floats1
    stops: Ints1
    mean: bool = False
    sparse_gaps: bool = False
    gap_value: float | None = None

    @classmethod
    def of(cls, trees: Sequence[Tree], base: Any, stops: Sequence[int] | None = None, **rest: Any) -> Self:
        """Pack trees. Without `stops` there is one member, of them all."""
        trees = [tree if tree.left[0] >= 0 else _with_a_split(tree) for tree in trees]
        joined = {
            name: np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("left", "right", "feature", "threshold", "missing_right", "value")
        }
        sizes = np.array([len(tree.left) for tree in trees])
        roots = np.cumsum(sizes) - sizes
        splits = joined["left"] >= 0
        children = np.column_stack([joined["left"][splits], joined["right"][splits]])
        if (children < 0).any() or (children >= sizes.repeat(sizes)[splits, None]).any():
            raise ValueError("a tree points outside itself")
        values, leaves = _shared_leaves(joined["value"][~splits])
        numbers = np.cumsum(splits) - 1
        numbers[~splits] = ~leaves
        return cls(
            starts=np.append(numbers[roots], len(children)),
            first_output=np.array([tree.output for tree in trees]),
            feature=joined["feature"][splits],
            threshold=joined["threshold"][splits],
            missing_right=joined["missing_right"][splits].astype(bool),
            children=numbers[children + roots.repeat(sizes)[splits, None]],
            values=values,
            base=np.asarray(base),
            stops=np.array([len(trees)] if stops is None else stops),
            **rest,
        )

    def check(self, inputs: int) -> None:
        nodes, sizes = len(self.feature), np.diff(self.starts)
        self.require(
            len(sizes) and self.starts[0] == 0 and self.starts[-1] == nodes, "all its nodes in trees"
        )
        self.require(sizes > 0, "a node in each tree")
        self.require_shape((nodes,), self.threshold, self.missing_right)
        self.require_shape((nodes, 2), self.children)
        self.require_shape(sizes.shape, self.first_output)
        self.require_indices(self.feature, inputs)
        self.require(self.members and self.values.size and not np.isnan(self.threshold).any(), "numbers")
        self.require_indices(self.first_output, self.outputs - self.values.shape[1] + 1)
        self.require_indices(self.stops, len(sizes) + 1, least=1)
        self.require_indices(self.children, nodes, least=-len(self.values))
        ends = self.starts[1:].repeat(sizes)
        for child in self.children.T:
            later = (child > np.arange(nodes)) & (child < ends)
            self.require(later | (child < 0), "children that follow their parents, in the same tree")
        parents = np.bincount(self.children[self.children >= 0], minlength=nodes)
        parents[self.starts[:-1]] += 1
        self.require(parents == 1, "one parent for each node")

    def only(self, members: Sequence[int]) -> Self:
        stops = self.stops[list(members)]
        trees = stops.max()
        nodes = slice(self.starts[trees])
        return replace(
            self,
            starts=self.starts[: trees + 1].copy(),
            first_output=self.first_output[:trees].copy(),
            feature=self.feature[nodes].copy(),
            threshold=self.threshold[nodes].copy(),
            missing_right=self.missing_right[nodes].copy(),
            children=self.children[nodes].copy(),
            values=self.values[: ~self.children[nodes].min() + 1].copy(),
            stops=stops,
        )

    def scores(self, X: Any) -> np.ndarray:
        if is_sparse(X):
            return self._sparse_scores(X)
        if self.gap_value is not None:
            with np.errstate(over="ignore"):
                X = np.asfortranarray(np.where(X.astype(np.float32) == np.float32(self.gap_value), np.nan, X))
        if len(X) >= SWEEP_ROWS // 2 and self._sweep is not None:
            sums = self._sweep.sums(X.T, self.first_output, self.stops, self.outputs)
        else:
            sums = np.empty((self.members, len(X), self.outputs))
            walk(X.T, *self._walked, sums)
        if self.mean:
            sums /= self._counts
        sums += self.base
        return sums

    @prepared
    def _counts(self) -> np.ndarray:
        return self.stops[:, None, None].astype(float)

    @prepared
    def _walked(self) -> tuple[np.ndarray, ...]:
        nodes = looped_nodes(
            self.feature, self.threshold, self.missing_right, self.children, len(self.values)
        )
        return (self.starts, self.first_output, *nodes, self.values, self.stops)

    @prepared
    def _sweep(self) -> Sweep | None:
        return Sweep.of(
            self.starts, self.feature, self.threshold, self.missing_right, self.children, self.values
        )

    @prepared
    def _narrowed(self) -> tuple[np.ndarray, Self]:
        """The columns that are used, and these trees on those columns alone."""
        used, feature = np.unique(self.feature, return_inverse=True)
        return used, replace(self, feature=feature)

    def _sparse_scores(self, X: Any) -> np.ndarray:
        used, trees = self._narrowed
        X, sums = X[:, used], np.empty((self.members, X.shape[0], self.outputs))
        for start in range(0, X.shape[0], SPARSE_ROWS):
            cells = X[start : start + SPARSE_ROWS].tocoo()
            block = np.full(cells.shape, np.nan if self.sparse_gaps else 0.0, order="F")
            block[cells.row, cells.col] = cells.data
            sums[:, start : start + SPARSE_ROWS] = trees.scores(block)
        return sums


def warm_trees() -> None:
    """Load the compiled code for a row and for a batch."""
    zeros = np.zeros(1, int)
    trees = Trees.of([Tree(zeros - 1, zeros, zeros, zeros, zeros, np.zeros((1, 1)))], [0.0])
    for rows in (1, SWEEP_ROWS):
        trees.scores(np.zeros((rows, 1)))


def _with_a_split(leaf: Tree) -> Tree:
    """A lone leaf, as a split with that leaf on both sides."""
    left, right, zeros = np.array([1, -1]), np.array([1, -1]), np.zeros(2, int)
    return Tree(left, right, zeros, np.zeros(2), zeros, leaf.value[[0, 0]], leaf.output)


def _shared_leaves(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table of values, and each leaf's row in it. A forest's many pure leaves share a few rows."""
    width = values.shape[1]
    zeros = (values == 0).sum(axis=1)
    shared = zeros + (values == 1).any(axis=1) == width
    rows = np.where(zeros == width, width, values.argmax(axis=1))
    rows[~shared] = width + 1 + np.arange(len(values) - shared.sum())
    return np.concatenate([np.eye(width + 1, width), values[~shared]]), rows
