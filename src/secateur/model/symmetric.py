"""Symmetric trees, in which all the nodes of a level ask the same question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.part import Floats1, Floats2, Ints1, Ints2, SinglesOrFloats2
from secateur.model.shape import Shape

MAX_DEPTH = 8
# So many rows go through all the trees while their columns are in the processor's cache.
ROWS = 256


@dataclass(frozen=True, eq=False)
class SymmetricTrees(Shape):
    """Member m scores `base` plus the sum of the first `stops[m]` trees.

    `feature` and `threshold` are (trees, depth). A row's answers to "feature > threshold?" are the bits of
    its leaf's number, the first highest, and a gap answers no. `values` is (trees * leaves, outputs).
    """

    feature: Ints2
    threshold: Floats2
    values: SinglesOrFloats2
    base: Floats1
    stops: Ints1

    @property
    def members(self) -> int:
        return len(self.stops)

    @property
    def outputs(self) -> int:
        return len(self.base)

    @property
    def work(self) -> np.ndarray:
        return self.stops

    def check(self, inputs: int) -> None:
        trees, depth = self.feature.shape
        self.require(self.members and 1 <= depth <= MAX_DEPTH, f"a member, and a depth of 1 to {MAX_DEPTH}")
        self.require_shape((trees, depth), self.threshold)
        self.require_shape((trees << depth, self.outputs), self.values)
        self.require_indices(self.feature, inputs)
        self.require_indices(self.stops, trees + 1, least=1)

    def only(self, members: Sequence[int]) -> Self:
        stops = self.stops[list(members)]
        trees = int(stops.max())
        return replace(
            self,
            feature=self.feature[:trees].copy(),
            threshold=self.threshold[:trees].copy(),
            values=self.values[: trees << self.feature.shape[1]].copy(),
            stops=stops,
        )

    def scores(self, X: Any) -> np.ndarray:
        sums = np.empty((self.members, len(X), self.outputs))
        add_up = _sum_one_row if len(X) == 1 else _sum_rows
        add_up(X.T, self.feature, self.threshold, self.values, self.base, self.stops, sums)
        return sums


@kernel
def _sum_rows(
    X: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    values: np.ndarray,
    base: np.ndarray,
    stops: np.ndarray,
    sums: np.ndarray,
) -> None:
    trees, depth = feature.shape
    leaves, total = np.empty(ROWS, np.uint64), np.empty((len(base), ROWS))
    for first in range(0, X.shape[1], ROWS):
        rows = min(ROWS, X.shape[1] - first)
        for output in range(len(base)):
            for row in range(rows):
                total[output, row] = base[output]
        for tree in range(trees):
            for row in range(rows):
                leaves[row] = tree
            for level in range(depth):
                x, cut = X[feature[tree, level], first:], threshold[tree, level]
                for row in range(rows):
                    leaves[row] += leaves[row] + np.uint64(x[row] > cut)
            for output in range(len(base)):
                for row in range(rows):
                    total[output, row] += values[leaves[row], output]
            for member in range(len(stops)):
                if stops[member] == tree + 1:
                    for row in range(rows):
                        for output in range(len(base)):
                            sums[member, first + row, output] = total[output, row]


@kernel
def _sum_one_row(
    X: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    values: np.ndarray,
    base: np.ndarray,
    stops: np.ndarray,
    sums: np.ndarray,
) -> None:
    """All the leaves are found first, so that the processor can wait for many of their values at once."""
    trees, depth = feature.shape
    leaves = np.empty(trees, np.uint64)
    for tree in range(trees):
        leaf = np.uint64(tree)
        for level in range(depth):
            leaf += leaf + np.uint64(X[np.uint32(feature[tree, level]), 0] > threshold[tree, level])
        leaves[tree] = leaf
    for member in range(len(stops)):
        for output in range(len(base)):
            total = base[output]
            for tree in range(stops[member]):
                total += values[leaves[tree], output]
            sums[member, 0, output] = total
