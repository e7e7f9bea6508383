"""What the user asks of a formula's shape: its degree, monotone columns, barred columns and hierarchy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.grafting.hinges.axes import Axis
from secateur.grafting.hinges.terms import AXIS, END, MASK, START
from secateur.grafting.settings import Constraints


@dataclass(frozen=True)
class Rules:
    """For each axis: its column, whether products may use it, and +1, -1 or 0 for the way it must go."""

    degree: int
    hierarchy: bool
    columns: np.ndarray
    multiplies: np.ndarray
    directions: np.ndarray

    @classmethod
    def of(cls, axes: Sequence[Axis], asked: Constraints) -> Self:
        columns = np.array([axis.column for axis in axes], np.intp)
        numbers = np.array([axis.quantity is not None for axis in axes], bool)
        directions = (1 * np.isin(columns, asked.rising) - np.isin(columns, asked.falling)) * numbers
        return cls(asked.degree, asked.hierarchy, columns, ~np.isin(columns, asked.barred), directions)

    def columns_of(self, terms: np.ndarray) -> np.ndarray:
        """Return (terms, DEGREE) columns, padded with -1."""
        return np.append(self.columns, -1)[terms[:, :, AXIS]]

    def used_axes(self, terms: np.ndarray) -> np.ndarray:
        """Flag the axes whose column is in one of these terms."""
        return np.isin(self.columns, self.columns_of(terms), kind="table")

    def breaks_direction(self, terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Say which terms, at these weights, move the score the wrong way along a monotone column.

        No piece is negative, so a term goes the way of each of its pieces, times its weight's sign.
        """
        if not self.directions.any():
            return np.zeros(len(terms), bool)
        # A step that holds the first bin falls.
        rises = np.where(
            terms[:, :, MASK] != 0, terms[:, :, MASK] & 1 == 0, terms[:, :, END] > terms[:, :, START]
        )
        wanted = np.append(self.directions, 0)[terms[:, :, AXIS]]
        return (wanted * np.where(rises, 1, -1) * weights[:, None] < 0).any(axis=1)

    def needs(self, terms: np.ndarray) -> np.ndarray:
        """Return (terms, terms): whether the first is a product that needs the second beside it."""
        if not self.hierarchy:
            return np.zeros((len(terms), len(terms)), bool)
        single = terms[:, 1, AXIS] < 0
        holds = (terms[:, :, None] == terms[:, 0]).all(axis=3).any(axis=1)
        return holds & single & ~single[:, None]

    def broken(self, terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Say which of a formula's terms may not stay."""
        broken = self.breaks_direction(terms, weights)
        if self.hierarchy:
            factors = np.count_nonzero(terms[:, :, AXIS] >= 0, axis=1)
            broken |= (factors > 1) & (self.needs(terms).sum(axis=1) < factors)
        return broken
