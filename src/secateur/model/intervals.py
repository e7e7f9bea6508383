"""Conformal intervals around a regression model's predictions."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.model.fit import Members
from secateur.model.part import Floats1, Part


def difficulty_inputs(X: Any, columns: int, predictions: np.ndarray) -> np.ndarray:
    """The matrix's first `columns`, and then the prediction."""
    return np.column_stack([X[:, :columns], predictions]) if columns else predictions[:, None]


@dataclass(frozen=True, eq=False)
class Intervals(Part):
    """A row's interval is its prediction plus its own scale times two of the `residuals`.

    `residuals` are those of held-out rows, each divided by its row's scale, in ascending order. A scale is
    the square of what `difficulty` predicts, or of `floor` if that is more. Without that model it is 1.
    """

    residuals: Floats1
    difficulty: Members | None = None
    columns: int = 0
    floor: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(len(self.residuals) and (np.diff(self.residuals) >= 0).all(), "residuals in order")
        self.require(self.columns >= 0 and self.floor > 0, "a count of columns, and a floor above 0")

    def __call__(self, X: Any, predictions: np.ndarray, level: float) -> np.ndarray:
        """(rows, 2): bounds that hold a share `level` of new rows' values. The rest fall on both sides."""
        if not 0 < level < 1:
            raise InputError(f"An interval's level lies between 0 and 1, such as 0.9, not {level!r}.")
        count = len(self.residuals)
        # A new residual is as likely to fall in any of the count + 1 gaps between the known ones.
        outside = math.floor((count + 1) * (1 - level) / 2 + 1e-9)
        if outside < 1:
            most = math.floor(1e4 * (count - 1) / (count + 1)) / 1e4
            raise InputError(
                f"This model's held-out rows support a level of at most {most:g}, not {level:g}."
            )
        reach = np.array([min(self.residuals[outside - 1], 0), max(self.residuals[-outside], 0)])
        return predictions[:, None] + self.scales(X, predictions)[:, None] * reach

    def scales(self, X: Any, predictions: np.ndarray) -> np.ndarray:
        if self.difficulty is None:
            return np.ones(len(predictions))
        roots = self.difficulty.predict(difficulty_inputs(X, self.columns, predictions))[0, :, 0]
        return np.maximum(roots, self.floor) ** 2
