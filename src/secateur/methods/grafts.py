"""The fits behind the formula methods: every choice is made on the inner folds, then all rows are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from secateur.errors import InputError
from secateur.grafting.bags import fit_bags
from secateur.grafting.formula import Formula
from secateur.grafting.graft import Graft, RawBasis, graft_table
from secateur.grafting.settings import Constraints, FormulaSettings
from secateur.grafting.table import FoldFormula, LabelledTable
from secateur.methods.contract import HeldOut
from secateur.methods.settings import BagDraw
from secateur.scoring.labels import narrow
from secateur.split.view import TrainingView
from secateur.tables.schema import Schema
from secateur.tables.table import find_column


@dataclass(frozen=True)
class FormulaRows:
    """A view's labelled rows as grafting takes them, and the way back to the view's row numbers."""

    view: TrainingView

    @cached_property
    def rows(self) -> np.ndarray:
        return self.view.labelled(np.sort(self.view.rows))

    @cached_property
    def table(self) -> LabelledTable:
        """Without the words of free text. A table of nothing else gets one constant column."""
        view, rows = self.view, self.rows
        X = view.X if len(rows) == len(view.y) else view.X[rows]
        if view.schema.texts:
            X = X[:, : view.schema.plain_width] if view.schema.plain_width else np.zeros((len(rows), 1))
        folds = [(self._places(fold.train), self._places(fold.held)) for fold in view.inner]
        y = view.y[rows].astype(np.intp) if view.classes else view.y[rows]
        return LabelledTable(X, y, view.classes, view.weight[rows], view.categorical, folds)

    @cached_property
    def tuning(self) -> tuple[np.ndarray, np.ndarray]:
        """The table's rows to fit on and to tune on: the last inner fold, which keeps to groups and time."""
        return self.table.usable_folds(enough=0)[0]

    def on_view(self, formula: Formula) -> Formula:
        return formula.widened(self.view.X.shape[1])

    def held_out(self, folds: Sequence[FoldFormula]) -> HeldOut | None:
        if not folds:
            return None
        predictions = [narrow(fold.formula.predict(self.table.X[fold.held])) for fold in folds]
        return HeldOut(self.rows[np.concatenate([fold.held for fold in folds])], np.concatenate(predictions))

    def _places(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.rows, self.view.labelled(np.sort(rows)))


def graft(rows: FormulaRows, asked: FormulaSettings, for_bags: bool = False) -> Graft:
    return graft_table(rows.table, asked, _constraints(rows.view, asked), for_bags)


def graft_bags(
    rows: FormulaRows, basis: RawBasis, draw: BagDraw, numbers: Sequence[int], on_all_rows: bool = False
) -> list[Formula]:
    """The bags with these numbers: without the tuning rows, to be ranked on them, or on all rows, to ship.

    They are formulas over the raw columns.
    """
    raw, lam, start = basis.on(rows.table), basis.start.lam, basis.start.tuned
    if on_all_rows:
        start = raw.fit(lam)
    return fit_bags(
        raw.X,
        raw.table.y,
        raw.table.classes,
        lam,
        raw.settings,
        remove=draw.remove,
        rate=draw.rate,
        bags=numbers,
        seed=rows.view.seed,
        sample_weight=raw.weights_on(None if on_all_rows else rows.tuning[0]),
        start=start,
        groups=rows.view.groups(rows.rows),
    )


def _constraints(view: TrainingView, asked: FormulaSettings) -> Constraints:
    schema = view.schema
    if asked.monotone and view.classes > 2:
        raise InputError("`monotone` is for regression and two classes, which have a single score.")
    directions: dict[int, list[int]] = {1: [], -1: [], 0: []}
    for name, direction in asked.monotone:
        if direction not in directions:
            raise InputError(
                f"`monotone` takes 1 (rising) or -1 (falling), but has {direction!r} for {name!r}."
            )
        columns = _matrix_columns(schema, name)
        if schema.columns and any(schema.sources[column].kind != "number" for column in columns):
            raise InputError(f"`monotone` is for columns of numbers, and {name!r} is not one.")
        directions[direction] += columns
    barred = tuple(column for name in asked.barred for column in _matrix_columns(schema, name))
    return replace(
        asked.constraints, rising=tuple(directions[1]), falling=tuple(directions[-1]), barred=barred
    )


def _matrix_columns(schema: Schema, name: str) -> list[int]:
    """A date has several, and a column that was left out as constant has none."""
    if not schema.columns:
        return [schema.names.index(find_column(name, schema.names))]
    found = find_column(name, schema.inputs)
    return [at for at, column in enumerate(schema.sources) if column.name == found]
