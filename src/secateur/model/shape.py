"""A shape turns derived columns into scores, for all the members that share a fit."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from secateur.model.links import LINKS, output_count
from secateur.model.part import Floats2, Part


@dataclass(frozen=True, eq=False)
class Shape(Part, ABC):
    """`link` names the function in `secateur.model.links` that the scores go through."""

    link: str = field(default="identity", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.link in LINKS, "a known link")

    @property
    def members(self) -> int:
        return 1

    @property
    @abstractmethod
    def outputs(self) -> int:
        """The number of scores that each member gives a row."""

    @property
    def work(self) -> np.ndarray:
        """For each member, a count in which its time alone is about linear."""
        return np.ones(self.members)

    @property
    def training_rows(self) -> int:
        """How many rows of the training table it holds."""
        return 0

    @abstractmethod
    def check(self, inputs: int) -> None:
        """Raise ValueError unless the arrays agree with each other, and with an X of so many columns."""

    @abstractmethod
    def scores(self, X: Any) -> np.ndarray:
        """(members, rows, outputs). X is float64 (rows, columns) in Fortran order, or sparse CSR."""

    def only(self, members: Sequence[int]) -> Self:
        """These members, without the arrays that only the others need."""
        return self

    def predict(self, X: Any) -> np.ndarray:
        return LINKS[self.link](self.scores(X))

    @property
    def predictions(self) -> int:
        """The number of outputs after the link."""
        return output_count(self.link, self.outputs)


@dataclass(frozen=True, eq=False)
class Constant(Shape):
    """The same (members, outputs) for every row."""

    values: Floats2

    @property
    def members(self) -> int:
        return len(self.values)

    @property
    def outputs(self) -> int:
        return self.values.shape[1]

    def check(self, inputs: int) -> None:
        pass

    def scores(self, X: Any) -> np.ndarray:
        return self.values[:, None].repeat(X.shape[0], axis=1)

    def only(self, members: Sequence[int]) -> Self:
        return replace(self, values=self.values[list(members)])


@dataclass(frozen=True, eq=False)
class Separate(Shape):
    """Members that share their columns and nothing else. Each shape has one member, and its own link."""

    shapes: tuple[Shape, ...]

    @property
    def members(self) -> int:
        return len(self.shapes)

    @property
    def outputs(self) -> int:
        return self.shapes[0].predictions

    @property
    def work(self) -> np.ndarray:
        return np.concatenate([shape.work for shape in self.shapes])

    @property
    def training_rows(self) -> int:
        return max(shape.training_rows for shape in self.shapes)

    def check(self, inputs: int) -> None:
        for shape in self.shapes:
            shape.check(inputs)
            self.require(shape.members == 1 and shape.predictions == self.outputs, "single, alike shapes")

    def scores(self, X: Any) -> np.ndarray:
        return np.concatenate([shape.predict(X) for shape in self.shapes])

    def only(self, members: Sequence[int]) -> Self:
        return replace(self, shapes=tuple(self.shapes[member] for member in members))


class StagedShape(Shape):
    """A shape whose member m starts from `base` and uses the first `stops[m]` of one sequence of trees."""

    base: np.ndarray
    stops: np.ndarray

    @property
    def members(self) -> int:
        return len(self.stops)

    @property
    def outputs(self) -> int:
        return len(self.base)

    @property
    def work(self) -> np.ndarray:
        return self.stops
