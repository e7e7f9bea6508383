"""Symmetric trees, in which all the nodes of a level ask the same question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import backwards, bits, load, mask_of, repeat, store, where
from secateur.model.leaf_tables import PAGE, look_up
from secateur.model.part import Floats1, Floats2, Ints1, Ints2, RowStep, Singles2, chained, prepared
from secateur.model.shape import StagedShape

MAX_DEPTH = 8
ROWS = 64
HUGE = np.finfo(np.float64).max


@dataclass(frozen=True, eq=False)
class SymmetricTrees(StagedShape):
    """Member m scores `base` plus the sum of the first `stops[m]` trees.

    `feature` and `threshold` are (trees, depth). A row's answers to "feature > threshold?" are the bits of
    its leaf's number, the first highest, and a gap answers no. `values` is (trees * leaves, outputs).
    """

    feature: Ints2
    threshold: Floats2
    values: Singles2
    base: Floats1
    stops: Ints1

    def check(self, inputs: int) -> None:
        trees, depth = self.feature.shape
        self.require(self.members and 1 <= depth <= MAX_DEPTH, f"a member, and a depth of 1 to {MAX_DEPTH}")
        self.require_shape((trees, depth), self.threshold)
        self.require_shape((trees << depth, self.outputs), self.values)
        self.require_indices(self.feature, inputs)
        self.require(not np.isnan(self.threshold).any(), "thresholds that are numbers")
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
        sums = np.empty((self.members, self.outputs, len(X)))
        _sum_rows(X.T, *self._questions, self._leaves, self.base, self.stops, sums)
        return sums.transpose(0, 2, 1)

    @property
    def row_key(self) -> tuple[int, int]:
        return self.feature.shape[1], self.outputs

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        firsts = np.cumsum([0, *(len(part.feature) for part in parts[:-1])]).repeat(
            [p.members for p in parts]
        )
        bases = np.array([part.base for part in parts for _ in part.stops])
        feature, threshold = chained(parts, "feature", places).view(np.uint32), chained(parts, "threshold")
        values, stops = (
            chained(parts, "values"),
            firsts + chained(parts, "stops"),
        )
        return partial(_sum_one_row, feature, threshold, values, bases, firsts, stops)

    @prepared
    def _questions(self) -> tuple[np.ndarray, ...]:
        """The distinct questions, as runs of thresholds by column, and the one that each level asks."""
        distinct, numbers = np.unique(
            self.feature + 1j * self.threshold.clip(-HUGE, HUGE), return_inverse=True
        )
        columns, starts = np.unique(distinct.real.astype(int), return_index=True)
        asked = numbers.reshape(self.feature.shape).astype(np.uint32)
        return columns, np.append(starts, len(distinct)), distinct.imag.copy(), asked

    @prepared
    def _leaves(self) -> np.ndarray:
        """(trees, outputs, leaves), flat."""
        by_tree = self.values.reshape(len(self.feature), -1, self.outputs).transpose(0, 2, 1)
        return np.append(by_tree, np.zeros(PAGE)).astype(np.float32)


@kernel
def _sum_rows(
    X: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    thresholds: np.ndarray,
    asked: np.ndarray,
    leaves: np.ndarray,
    base: np.ndarray,
    stops: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Each question is answered once, with a bit for each row. `sums` is (members, outputs, rows)."""
    (trees, depth), outputs = asked.shape, len(base)
    answers, last_cells, total = (
        np.empty(len(thresholds), np.int64),
        np.empty(ROWS),
        np.empty((outputs, ROWS)),
    )
    for first in range(0, X.shape[1], ROWS):
        rows = min(ROWS, X.shape[1] - first)
        for place in range(len(columns)):
            if rows == ROWS:
                x = load(X, columns[place] * X.shape[1] + first, ROWS)
            else:
                for row in range(rows):
                    last_cells[row] = X[columns[place], first + row]
                x = load(last_cells, 0, ROWS)
            for question in range(np.uint64(starts[place]), np.uint64(starts[place + 1])):
                answers[question] = bits(x > thresholds[question])
        for output in range(outputs):
            store(total, output * ROWS, repeat(base[output], ROWS))
        for tree in range(trees):
            leaf = repeat(np.uint8(0), ROWS)
            for level in range(depth):
                bit = np.uint8(1 << (depth - 1 - level))
                leaf = where(mask_of(answers[asked[tree, level]]), leaf | bit, leaf)
            for output in range(outputs):
                values = look_up(leaves, (tree * outputs + output) << depth, 1 << depth, leaf)
                store(total, output * ROWS, load(total, output * ROWS, ROWS) + values)
            for member in range(len(stops)):
                if stops[member] == tree + 1:
                    for output in range(outputs):
                        for row in range(rows):
                            sums[member, output, first + row] = total[output, row]


@kernel
def _sum_one_row(
    feature: np.ndarray,
    threshold: np.ndarray,
    values: np.ndarray,
    bases: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    X: np.ndarray,
    sums: np.ndarray,
) -> None:
    """All the leaves are found first, so that the processor can wait for many of their values at once."""
    (trees, depth), outputs = feature.shape, bases.shape[1]
    features, thresholds = feature.reshape(-1), threshold.reshape(-1)
    answers, leaves = np.zeros(len(features) + 8, np.uint8), np.empty(trees, np.uint64)
    for at in range(len(features)):
        answers[at] = X[0, features[at]] > thresholds[at]
    for tree in range(trees):
        # Eight answers as a byte, the first highest, of which the first `depth` are this tree's.
        eight = np.uint64(bits(backwards(load(answers, tree * depth, 8)) > 0))
        leaves[tree] = np.uint64(tree << depth) | eight >> np.uint64(8 - depth)
    for member in range(len(stops)):
        for output in range(outputs):
            total = bases[member, output]
            for tree in range(np.uint64(firsts[member]), np.uint64(stops[member])):
                total += values[leaves[tree], output]
            sums[0, member * outputs + output] = total
