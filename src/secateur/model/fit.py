"""Fitted members, from a schema's matrix to (members, rows, outputs).

Two classes and regression have one output: the second class's probability, or the value.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from secateur.model.features import Derived, Features, is_sparse
from secateur.model.links import LARGEST_EXPONENT
from secateur.model.part import Part
from secateur.model.shape import Shape

# Rows are predicted in blocks of about so many cells, which stay in the processor's cache.
# Columns whose length is a power of two would all compete for the same lines of it.
BLOCK_CELLS, BLOCK_ROWS = 250_000, (250, 4000)


def row_blocks(X: Any, outputs: int) -> Iterator[slice]:
    rows, cells = X.shape[0], outputs + (0 if is_sparse(X) else X.shape[1])
    step = min(max(BLOCK_CELLS // cells, BLOCK_ROWS[0]), BLOCK_ROWS[1]) // 250 * 250
    return (slice(start, start + step) for start in range(0, rows, step))


def output_width(classes: int) -> int:
    return classes if classes > 2 else 1


def widen(probabilities: np.ndarray, present: Any, classes: int) -> np.ndarray:
    """From the outputs of a model that saw only the `present` classes, to those of all. Others get 0."""
    if len(present) == 2:
        probabilities = np.concatenate([1 - probabilities, probabilities], axis=-1)
    full = np.zeros((*probabilities.shape[:-1], classes))
    full[..., list(present)] = probabilities
    return full[..., 1:] if classes == 2 else full


@dataclass(frozen=True, eq=False)
class Members(Part, ABC):
    """Members that are predicted together. `classes` is 0 for regression."""

    names: tuple[str, ...]
    classes: int

    @abstractmethod
    def predict_block(self, X: Any, derived: Derived | None = None) -> np.ndarray:
        """As `predict`, for rows that are few enough to hold all their derived columns."""

    @abstractmethod
    def only(self, members: Iterable[int]) -> Self:
        """These members, predicting exactly what they did before."""

    @property
    @abstractmethod
    def work(self) -> np.ndarray:
        """For each member, a count in which its time alone is about linear."""

    @property
    def training_rows(self) -> int:
        """The most rows of the training table that any of its shapes holds."""
        return max((part.training_rows for part in self.walk() if isinstance(part, Shape)), default=0)

    def predict(self, X: Any) -> np.ndarray:
        outputs = output_width(self.classes)
        predictions = np.empty((len(self.names), X.shape[0], outputs))
        for rows in row_blocks(X, outputs):
            predictions[:, rows] = self.predict_block(X[rows])
        return predictions


@dataclass(frozen=True, eq=False)
class Fit(Members):
    """One fit. `present` lists the classes that it saw.

    A value is centre + spread * score, or with `log_target` it is exp of that, less 1.
    """

    features: Features
    shape: Shape
    present: tuple[int, ...] = ()
    centre: float = 0.0
    spread: float = 1.0
    log_target: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shape.check(self.features.width)
        self.require(self.shape.members == len(self.names), "a name for each member")
        self.require(self.shape.predictions == output_width(len(self.present)), "an output for each class")
        self.require(bool(self.present) == bool(self.classes), "classes only in classification")
        self.require(list(self.present) == sorted(set(self.present)), "its classes in order")
        self.require_indices(np.array(self.present), self.classes)

    @property
    def work(self) -> np.ndarray:
        return self.shape.work

    def predict_block(self, X: Any, derived: Derived | None = None) -> np.ndarray:
        values = self.shape.predict(self.features(X, derived))
        if self.classes:
            return values if len(self.present) == self.classes else widen(values, self.present, self.classes)
        values = values * self.spread + self.centre
        return np.expm1(np.minimum(values, LARGEST_EXPONENT)) if self.log_target else values

    def only(self, members: Iterable[int]) -> Self:
        chosen = list(members)
        return replace(self, names=tuple(self.names[m] for m in chosen), shape=self.shape.only(chosen))


@dataclass(frozen=True, eq=False)
class MeanFit(Members):
    """The same members fitted several times, each predicting the mean of its fits."""

    fits: tuple[Members, ...]

    @classmethod
    def of(cls, fits: Iterable[Members]) -> Self:
        fits = tuple(fits)
        return cls(fits[0].names, fits[0].classes, fits)

    def __post_init__(self) -> None:
        super().__post_init__()
        alike = [(fit.names, fit.classes) == (self.names, self.classes) for fit in self.fits]
        self.require(bool(alike) and all(alike), "fits of the same members")

    @property
    def work(self) -> np.ndarray:
        return np.sum([fit.work for fit in self.fits], axis=0)

    def predict_block(self, X: Any, derived: Derived | None = None) -> np.ndarray:
        total = self.fits[0].predict_block(X, derived)
        for fit in self.fits[1:]:
            total = total + fit.predict_block(X, derived)
        return total / len(self.fits)

    def only(self, members: Iterable[int]) -> Self:
        chosen = list(members)
        return self.of(fit.only(chosen) for fit in self.fits)
