"""The plainest blocks of derived columns. They use NumPy alone, so that a formula starts quickly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.model.features import Block
from secateur.model.part import Floats1, Ints1, RowStep, chained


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
        self._copied(X, out)

    def _copied(self, X: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Fill `out` and return it, or its only row: NumPy is quicker to start on arrays of one shape."""
        # The indices were checked, and in its default mode `take` goes through a buffer.
        X.T.take(self.columns, 0, out.T, "clip")
        return out[0] if len(out) == 1 else out


class Columnwise(Copies):
    """Each field has an entry for each column, so several such blocks join into one."""

    @property
    def row_key(self) -> tuple[()]:
        return ()

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        return cls(
            *(chained(parts, name, places if name == "columns" else None) for name in parts[0].contents)
        ).write


@dataclass(frozen=True, eq=False)
class Numbers(Columnwise):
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
        out = self._copied(X, out)
        usual = out >= self.floor
        usual &= out <= self.ceiling
        if np.count_nonzero(usual) < usual.size:
            np.copyto(out, self.low, where=out < self.floor)
            np.copyto(out, self.high, where=out > self.ceiling)
            np.copyto(out, self.fill, where=np.isnan(out))
        out -= self.centre
        out /= self.scale


@dataclass(frozen=True, eq=False)
class Gaps(Columnwise):
    """1 where a column is missing, else 0."""

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        out = self._copied(X, out)
        out[...] = np.isnan(out)


@dataclass(frozen=True, eq=False)
class Levels(Columnwise):
    """1 where a column holds the code beside it, else 0."""

    codes: Floats1

    def check(self, inputs: int) -> None:
        super().check(inputs)
        self.require_shape((self.width,), self.codes)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        out = self._copied(X, out)
        out[...] = out == self.codes
