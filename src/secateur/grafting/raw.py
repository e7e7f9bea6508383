"""The raw basis on a schema's matrix: each number as it is, and a flag for each gap and common level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from secateur.grafting.derivation import derive
from secateur.grafting.factors import UNBOUNDED, Factor, Gap, LevelGroup, Plain, Quantity
from secateur.grafting.fit import fit_formula
from secateur.grafting.formula import Formula
from secateur.grafting.path import choose_lam
from secateur.grafting.settings import Settings
from secateur.grafting.table import FittedFormula, FoldFormula, LabelledTable, RowSplit
from secateur.model.features import Features, is_sparse
from secateur.split.preprocessing import Preprocessor, tame_range

# A column's median is taken over at most this many rows.
_SAMPLE_ROWS = 2000
# "range" keeps each number within its training range, "wild" only those with wild cells, and "none" none.
Bounds = Literal["range", "wild", "none"]


@dataclass(frozen=True)
class RawColumns:
    """The finite columns that raw products are made of. A sparse matrix stays sparse, and has no `factors`.

    `unchanged` says that on the training rows they are the matrix's own, so that it need not be copied.
    """

    features: Features
    factors: tuple[Factor, ...] | None
    unchanged: bool = False

    @classmethod
    def of(cls, table: LabelledTable, bounds: Bounds, known: Sequence[Factor] = ()) -> Self:
        """The factors that an earlier formula has `known` come first, and stand for their columns."""
        X = table.X if table.weights.all() else table.X[np.flatnonzero(table.weights)]
        if is_sparse(X):
            return cls(
                Features(X.shape[1]) if bounds == "none" else Preprocessor.fit(X, [], "none").features, None
            )
        new = sorted(set(range(X.shape[1])) - {factor.column for factor in known})
        coded = [column for column in new if column in table.categorical]
        numeric = [column for column in new if column not in table.categorical]
        lows, highs = X.min(axis=0), X.max(axis=0)
        numbers = [Plain(_quantity(X[:, column], column, bounds)) for column in numeric]
        flags: list[Factor] = [Gap(column) for column in numeric if np.isnan(lows[column])]
        if coded:
            levels = Preprocessor.fit(X[:, coded], range(len(coded)), "none").levels
            flags += [LevelGroup(coded[place], (code,)) for place, code in levels]
        inside = all(n.quantity.low <= lows[n.column] and highs[n.column] <= n.quantity.high for n in numbers)
        factors = (*known, *numbers, *flags)
        return cls(
            derive(X.shape[1], factors), factors, inside and X is table.X and len(numbers) == X.shape[1]
        )

    def attached(self, formula: Formula) -> Formula:
        """Make a formula over these columns read the schema's matrix."""
        return replace(formula, features=self.features, factors=self.factors)


@dataclass(frozen=True)
class RawTable:
    """A table as the raw solver takes it. Its formulas are over `X`, until `columns` are attached."""

    table: LabelledTable
    columns: RawColumns
    settings: Settings

    @cached_property
    def X(self) -> Any:
        return self.table.X if self.columns.unchanged else self.columns.features(self.table.X)

    def weights_on(self, rows: np.ndarray | None) -> np.ndarray:
        """A weight of zero leaves a row out without copying X. None is all rows."""
        if rows is None:
            return self.table.weights
        return np.bincount(rows, self.table.weights[rows], len(self.table.y))

    def fit(self, lam: float, rows: np.ndarray | None = None, start: Formula | None = None) -> Formula:
        table = self.table
        return fit_formula(self.X, table.y, table.classes, lam, self.settings, self.weights_on(rows), start)

    def tune(self, split: RowSplit) -> tuple[float, Formula]:
        """Return the lam that is best on the held rows, and its formula, fitted without them."""
        table, (train, held) = self.table, split
        return choose_lam(
            self.X,
            table.y,
            self.X[held],
            table.y[held],
            table.classes,
            self.settings,
            sample_weight=self.weights_on(train),
            tune_weight=table.weights[held],
        )

    def fitted(self, lam: float, splits: list[RowSplit], known: list[Formula]) -> FittedFormula:
        """Fit all rows at lam, and each of `splits` but the first few, whose formulas are `known`."""
        formulas = known + [self.fit(lam, train) for train, _ in splits[len(known) :]]
        folds = tuple(
            FoldFormula(held, self.columns.attached(formula))
            for (_, held), formula in zip(splits, formulas, strict=True)
        )
        return FittedFormula(self.columns.attached(self.fit(lam)), "raw", lam, folds)


def _quantity(cells: np.ndarray, column: int, bounds: Bounds) -> Quantity:
    sample = cells[:: -(-len(cells) // _SAMPLE_ROWS)]
    sample = sample[~np.isnan(sample)]
    fill = float(np.partition(sample, len(sample) // 2)[len(sample) // 2]) if len(sample) else 0.0
    # Distinct values, so that the range is the same for a repeated row as for a weighted one.
    seen = cells[:0] if bounds == "none" else np.unique(cells[~np.isnan(cells)])
    if len(seen):
        low, high = tame_range(seen, float(seen[len(seen) // 2]))
        if bounds == "range" or (low, high) != (seen[0], seen[-1]):
            return _rounded(Quantity(column, min(max(fill, low), high), low, high))
    return Quantity(column, fill, -UNBOUNDED, UNBOUNDED)


def _rounded(quantity: Quantity) -> Quantity:
    """To three digits of its range, which may only widen."""
    low, high = quantity.low, quantity.high
    if not 0 < high - low < np.inf:
        return quantity
    digits = 2 - int(np.floor(np.log10(high - low)))
    unit = 10.0**-digits
    below, above = round(low, digits), round(high, digits)
    below = below if below <= low else min(round(low - unit, digits), low)
    above = above if above >= high else max(round(high + unit, digits), high)
    return replace(quantity, fill=round(quantity.fill, digits), low=below, high=above)
