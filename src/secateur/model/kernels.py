"""Kernel expansions: support vector machines and kernel ridge regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import factorial, log
from typing import Any, Self

import numpy as np

from secateur.jit import kernel as compiled
from secateur.model.part import Floats2, Floats3, Ints1, prepared
from secateur.model.points import DIFFERENCES, PRODUCTS, SQUARES, Points
from secateur.model.shape import Shape

# Each kernel's sum s over the columns.
TERMS = {
    "rbf": SQUARES,  # exp(-gamma s)
    "laplacian": DIFFERENCES,  # exp(-gamma s)
    "matern": SQUARES,  # (1 + d) exp(-d), with d = gamma sqrt(s)
    "linear": PRODUCTS,  # s
    "poly": PRODUCTS,  # (gamma s + coef0)^degree
    "sigmoid": PRODUCTS,  # tanh(gamma s + coef0)
}
# So many kernel values stay in the processor's cache.
BLOCK_CELLS = 60_000
# Arithmetic is slow on numbers that are nearly too small for a float, and those add nothing.
SMALLEST_EXPONENT = -200.0
LOG_2, SERIES = log(2), tuple(1 / factorial(power) for power in range(11, -1, -1))


@dataclass(frozen=True, eq=False)
class KernelExpansion(Shape):
    """score = intercept + sum over the points of coefficient * kernel(x, point).

    `coefficients` is (points, members, outputs), and `intercepts` is (members, outputs).

    A machine of more than two classes has an output for each pair of them. Its points are sorted by class,
    starting at `class_starts`, and each has a coefficient only for the other classes, as in LIBSVM.
    """

    points: Points
    coefficients: Floats3
    intercepts: Floats2
    kernel: str
    gamma: float
    degree: float = 3.0
    coef0: float = 0.0
    class_starts: Ints1 | None = None

    @property
    def members(self) -> int:
        return len(self.intercepts)

    @property
    def outputs(self) -> int:
        return self.intercepts.shape[1]

    @property
    def work(self) -> np.ndarray:
        return self.coefficients.any(axis=2).sum(axis=0)

    @property
    def training_rows(self) -> int:
        return len(self.points)

    def check(self, inputs: int) -> None:
        self.points.check(inputs)
        self.require(self.kernel in TERMS and self.gamma >= 0, "a known kernel, and no negative gamma")
        width = self.outputs
        if self.class_starts is not None:
            width = len(self.class_starts) - 1
            self.require(self.outputs == width * (width + 1) // 2, "an output for each pair of classes")
            self.require(
                np.diff(self.class_starts, prepend=0, append=len(self.points)) >= 0, "sorted classes"
            )
        self.require_shape((len(self.points), self.members, width), self.coefficients)

    def only(self, members: Sequence[int]) -> Self:
        coefficients = self.coefficients[:, list(members)]
        kept = np.flatnonzero(coefficients.any(axis=(1, 2)))
        return replace(
            self,
            points=self.points.take(kept),
            coefficients=coefficients[kept],
            intercepts=self.intercepts[list(members)],
            class_starts=None if self.class_starts is None else np.searchsorted(kept, self.class_starts),
        )

    def gram(self, X: Any) -> np.ndarray:
        """(rows, points) values of the kernel."""
        return kernel_values(
            self.points.sums(X, TERMS[self.kernel]), self.kernel, self.gamma, self.degree, self.coef0
        )

    def scores(self, X: Any) -> np.ndarray:
        scores = np.empty((X.shape[0], self.members, self.outputs))
        step = max(BLOCK_CELLS // max(len(self.points), 1), 16)
        for start in range(0, X.shape[0], step):
            gram = self.gram(X[start : start + step])
            block = gram @ self._flat if self.class_starts is None else self._pair_scores(gram)
            scores[start : start + step] = block.reshape(len(gram), self.members, self.outputs)
        scores += self.intercepts
        return scores.transpose(1, 0, 2)

    @prepared
    def _flat(self) -> np.ndarray:
        return self.coefficients.reshape(len(self.points), self.members * self.coefficients.shape[2])

    @prepared
    def _pairs(self) -> tuple[list[slice], np.ndarray, np.ndarray]:
        assert self.class_starts is not None
        owned = [slice(*ends) for ends in pairwise([*self.class_starts.tolist(), len(self.points)])]
        return (owned, *np.triu_indices(len(owned), 1))

    def _pair_scores(self, gram: np.ndarray) -> np.ndarray:
        owned, first, second = self._pairs
        by_class = np.array([gram[:, points] @ self._flat[points] for points in owned])
        by_class = by_class.reshape(len(owned), len(gram), self.members, -1)
        return np.moveaxis(by_class[first, :, :, second - 1] + by_class[second, :, :, first], 0, -1)


def kernel_values(sums: np.ndarray, kernel: str, gamma: float, degree: float, coef0: float) -> np.ndarray:
    """Turn the sums that `TERMS` names into a kernel's values, in place."""
    if kernel == "linear":
        return sums
    if kernel in ("poly", "sigmoid"):
        sums *= gamma
        sums += coef0
        return np.tanh(sums, out=sums) if kernel == "sigmoid" else np.power(sums, degree, out=sums)
    _decay(sums.reshape(-1), float(gamma), kernel == "matern")
    return sums


@compiled
def _decay(sums: np.ndarray, gamma: float, matern: bool) -> None:
    """exp(x) = 2^n exp(r), with r = x - n log(2) small enough for its series. This form vectorises."""
    for at in range(len(sums)):
        x = -gamma * (np.sqrt(sums[at]) if matern else sums[at])
        x = SMALLEST_EXPONENT if x < SMALLEST_EXPONENT else x
        n = np.rint(x * (1 / LOG_2))
        r = x - n * LOG_2
        series = 0.0
        for coefficient in SERIES:
            series = series * r + coefficient
        value = series * np.int64(np.int64(np.int32(n) + 1023) << 52).view(np.float64)
        sums[at] = (1 - x) * value if matern else value
