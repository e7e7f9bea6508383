"""What a formula is learnt from, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.effects import SizeScore
from secateur.grafting.formula import Formula

# Row numbers to fit on, and to score on.
RowSplit = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class LabelledTable:
    """X: a schema's matrix, dense or CSR, with NaN for gaps and codes in the `categorical` columns.

    y: class codes, or values if `classes` is 0. weights: whole numbers count as repeated rows.
    folds: for every choice that needs held-out rows. The last is always used, and the others as needed.
    """

    X: Any
    y: np.ndarray
    classes: int
    weights: np.ndarray
    categorical: Sequence[int] = ()
    folds: Sequence[RowSplit] = ()

    def usable_folds(self, enough: float = np.inf) -> list[RowSplit]:
        """From the last one backwards, until they hold out `enough` rows between them."""
        folds: list[RowSplit] = []
        for train, held in reversed(self.folds):
            if self.weights[train].any() and self.weights[held].any():
                folds.append((train, held))
            if folds and sum(len(rows) for _, rows in folds) >= enough:
                break
        if self.folds and not folds:
            raise InputError("No fold has rows of positive weight both to fit on and to hold out.")
        return folds


@dataclass(frozen=True)
class FoldFormula:
    """A formula that was fitted without the rows `held`."""

    held: np.ndarray
    formula: Formula


@dataclass(frozen=True)
class FittedFormula:
    """`basis` is "hinges" or "raw". `folds` starts with the table's last.

    Where the held rows chose the columns, they flatter `folds`. `unvetted` has the formulas from before that.
    """

    formula: Formula
    basis: str
    lam: float
    folds: tuple[FoldFormula, ...] = ()
    sizes: tuple[SizeScore, ...] = ()
    unvetted: tuple[FoldFormula, ...] = ()
