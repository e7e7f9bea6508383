"""The plainest blocks of derived columns. They use NumPy alone, so that a formula starts quickly."""

from dataclasses import dataclass

import numpy as np

from secateur.model.features import Block
from secateur.model.part import Floats1, Ints1


@dataclass(frozen=True, eq=False)
class Copies(Block):
    """Some columns as they are, gaps included."""

    columns: Ints1

    @property
    def width(self) -> int:
        return len(self.columns)

    def check(self, inputs: int) -> None:
        self.require_indices(self.columns, inputs)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        # The indices were checked, and in its default mode `take` goes through a buffer.
        X.T.take(self.columns, axis=0, out=out.T, mode="clip")


@dataclass(frozen=True, eq=False)
class Numbers(Copies):
    """(x - centre) / scale. A gap counts as `fill`, x below `floor` as `low`, above `ceiling` as `high`."""

    fill: Floats1
    centre: Floats1
    scale: Floats1
    floor: Floats1
    low: Floats1
    ceiling: Floats1
    high: Floats1

    def check(self, inputs: int) -> None:
        super().check(inputs)
        bounds = (self.floor, self.low, self.ceiling, self.high)
        self.require_shape((self.width,), self.fill, self.centre, self.scale, *bounds)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        super().write(X, out)
        usual = out >= self.floor
        usual &= out <= self.ceiling
        if np.count_nonzero(usual) < usual.size:
            np.copyto(out, self.low, where=out < self.floor)
            np.copyto(out, self.high, where=out > self.ceiling)
            np.copyto(out, self.fill, where=np.isnan(out))
        out -= self.centre
        out /= self.scale


@dataclass(frozen=True, eq=False)
class Gaps(Copies):
    """1 where a column is missing, else 0."""

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        super().write(X, out)
        out[...] = np.isnan(out)


@dataclass(frozen=True, eq=False)
class Levels(Copies):
    """1 where a column holds the code beside it, else 0."""

    codes: Floats1

    def check(self, inputs: int) -> None:
        super().check(inputs)
        self.require_shape((self.width,), self.codes)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        super().write(X, out)
        out[...] = out == self.codes
