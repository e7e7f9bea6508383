"""Shapes and derived columns inside each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from secateur.model.features import Block, Features
from secateur.model.shape import Shape


@dataclass(frozen=True, eq=False)
class Fed(Shape):
    """The predictions of a shape that is fed columns of its own."""

    features: Features
    shape: Shape

    @property
    def members(self) -> int:
        return self.shape.members

    @property
    def outputs(self) -> int:
        return self.shape.predictions

    @property
    def work(self) -> np.ndarray:
        return self.shape.work

    @property
    def training_rows(self) -> int:
        return self.shape.training_rows

    def check(self, inputs: int) -> None:
        self.require(self.features.inputs == inputs, f"features of {inputs} columns")
        self.shape.check(self.features.width)

    def only(self, members: Sequence[int]) -> Self:
        return replace(self, shape=self.shape.only(members))

    def scores(self, X: Any) -> np.ndarray:
        return self.shape.predict(self.features(X))


@dataclass(frozen=True, eq=False)
class Predicted(Block):
    """A shape's predictions as columns, member by member."""

    shape: Shape

    @property
    def width(self) -> int:
        return self.shape.members * self.shape.predictions

    def check(self, inputs: int) -> None:
        self.shape.check(inputs)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        out[...] = self.shape.predict(X).transpose(1, 0, 2).reshape(out.shape)
