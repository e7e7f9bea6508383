"""A number for each level of a category. It uses NumPy alone, so that a formula starts quickly."""

from dataclasses import dataclass

import numpy as np

from secateur.model.columns import Copies
from secateur.model.part import Floats1, Ints1, prepared


@dataclass(frozen=True, eq=False)
class LevelValues(Copies):
    """`values` holds a run for each column: a number for its first `sizes` codes, and one for all else."""

    sizes: Ints1
    values: Floats1

    @prepared
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes + 1) - (self.sizes + 1)

    def run(self, place: int) -> np.ndarray:
        return self.values[self.starts[place] :][: self.sizes[place] + 1]

    def check(self, inputs: int) -> None:
        super().check(inputs)
        self.require_shape((self.width,), self.sizes)
        self.require(self.sizes >= 0, "sizes that are not negative")
        self.require_shape((int(self.sizes.sum(dtype=np.int64)) + self.width,), self.values)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        out = self._copied(X, out)
        codes = np.where((out >= 0) & (out < self.sizes), out, self.sizes).astype(np.intp)
        out[...] = self.values[codes + self.starts]
