"""Sums, products and ratios of two columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Block
from secateur.model.part import Floats1, Ints1, RowStep, chained

SUM, PRODUCT, RATIO = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Arithmetic(Block):
    """a + b, a * b or a / b, where a is the `left` column and b is `factor` times the `right` one.

    A result that is not finite is a gap. Each factor is plus or minus a power of two, so that b is exact and
    every processor and runtime finds the same side of a tree's threshold.
    """

    left: Ints1
    right: Ints1
    factor: Floats1
    operation: Ints1

    @property
    def width(self) -> int:
        return len(self.left)

    def check(self, inputs: int) -> None:
        self.require_shape((self.width,), self.right, self.factor, self.operation)
        self.require_indices(self.left, inputs)
        self.require_indices(self.right, inputs)
        self.require_indices(self.operation, RATIO + 1)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        _combine(X.T, self.left, self.right, self.factor, self.operation, out.T)

    @property
    def row_key(self) -> tuple[()]:
        return ()

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        sides = chained(parts, "left", places), chained(parts, "right", places)
        return cls(*sides, chained(parts, "factor"), chained(parts, "operation")).write


@kernel
def _combine(
    X: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    factor: np.ndarray,
    operation: np.ndarray,
    out: np.ndarray,
) -> None:
    for j in range(len(left)):
        for row in range(X.shape[1]):
            a, b = X[left[j], row], factor[j] * X[right[j], row]
            value = a + b if operation[j] == SUM else a * b if operation[j] == PRODUCT else a / b
            out[j, row] = value if abs(value) < np.inf else np.nan
