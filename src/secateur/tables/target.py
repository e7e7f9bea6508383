"""The column to predict: its task, its classes, and their codes. Importing it needs only NumPy."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from secateur.tables.table import listing

TASKS = ("binary", "multiclass", "regression")


@dataclass(frozen=True)
class Target:
    """`classes` are the user's own labels, sorted. In a binary task the second is the positive one."""

    name: str
    task: str
    classes: list[Any] = field(default_factory=list)
    decimal: str | None = None
    notes: list[str] = field(default_factory=list, compare=False)

    @staticmethod
    def infer(labels: Any, task: str | None = None) -> "Target":
        """Two values are binary. Text or a few recurring whole numbers are multiclass. Else regression."""
        from secateur.tables.labels import infer_target

        return infer_target(labels, task)

    def encode(self, labels: Any) -> np.ndarray:
        """Return class codes, or the values for regression, with NaN for unlabelled rows."""
        from secateur.tables.labels import encode_labels

        return encode_labels(self, labels)

    def decode(self, codes: Any) -> np.ndarray:
        """Return the labels of class codes, or the values themselves for regression."""
        if self.task == "regression":
            return np.asarray(codes, np.float64)
        return self._labels[np.asarray(codes, np.intp)]

    @cached_property
    def _labels(self) -> np.ndarray:
        """Numbers and booleans keep their type in an array, and anything else stays an object."""
        kinds = set(map(type, self.classes))
        return np.array(self.classes, None if kinds <= {int, float} or kinds == {bool} else object)

    def describe(self) -> str:
        if self.task == "regression":
            return f"Predicting {self.name!r} by regression."
        if self.task == "binary":
            negative, positive = self.classes
            return f"Predicting {self.name!r} as binary: {positive!r} (positive) against {negative!r}."
        whole = all(isinstance(label, int) for label in self.classes)
        hint = " (if these are amounts, set the option task to regression)" if whole else ""
        return (
            f"Predicting {self.name!r} as one of {len(self.classes)} classes: {listing(self.classes)}{hint}."
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(**saved)
