"""What the formula methods share, and plain grafting."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from secateur.grafting.effects import FormulaEffects, SizeScore, formula_effects
from secateur.grafting.factors import Wording
from secateur.grafting.formula import Formula
from secateur.grafting.graft import Graft, RawBasis
from secateur.grafting.printing import formula_text, term_rows
from secateur.grafting.table import FoldFormula
from secateur.methods.contract import Design, Evidence, MethodFit, NewRows
from secateur.methods.grafts import FormulaRows
from secateur.methods.settings import BagDraw
from secateur.model.ensemble import Ensemble
from secateur.scoring.decision import Decision
from secateur.scoring.labels import narrow
from secateur.split.view import TrainingView
from secateur.tables.schema import Schema
from secateur.tables.specimens import reading_microseconds
from secateur.tables.table import listing
from secateur.tables.target import Target

_TIMED_ROWS = 1000
_DATE_UNITS = {"days": "counts days from 1970-01-01", "weekday": "runs from 0 on Monday to 6"}


@dataclass(frozen=True)
class FormulaDesign(Design):
    """`tuned` is the same method's formula without the last inner fold's held rows, if there was a fold."""

    formula: Formula
    tuned: Formula | None = None
    sizes: tuple[SizeScore, ...] = ()

    def predict(self, rows: NewRows) -> np.ndarray:
        return narrow(self.formula.predict(rows.X))

    def predictor(self, view: TrainingView) -> Ensemble:
        """A view without folds is the last fold's training rows."""
        return Ensemble.of((self.formula if view.inner else self.tuned or self.formula).as_fit())

    def spell(self, schema: Schema, target: Target) -> tuple[str, list[dict[str, Any]]]:
        words = wording(schema, target)
        return formula_text(self.formula, words), [asdict(row) for row in term_rows(self.formula, words)]

    def effects(self, view: TrainingView, target: Target) -> FormulaEffects:
        X = view.X[view.labelled(view.rows)]
        return formula_effects(self.formula, X, wording(view.schema, target), self.sizes)


@dataclass(frozen=True)
class FormulaEvidence(Evidence):
    """`bags` were fitted without the tuning rows. `counts` are how many of the best to try averaging.

    Only a run compares its methods' times, so an estimator's evidence is not `timed`.
    """

    rows: FormulaRows
    graft: Graft
    bags: dict[BagDraw, list[Formula]] = field(default_factory=dict)
    counts: Sequence[int] = ()
    timed: bool = True

    @cached_property
    def reading(self) -> float:
        """The microseconds that a row takes to be read, which every stated time includes."""
        return reading_microseconds(self.view.schema, self.view.X)

    def formula(self, formula: Formula, folds: Sequence[FoldFormula], **tags: float) -> MethodFit:
        """`folds` hold the same method fitted on fewer rows, whose predictions set the decision rule."""
        rows = self.rows
        design = FormulaDesign(rows.on_view(formula), rows.on_view(folds[0].formula) if folds else None)
        held_out, decision = rows.held_out(folds), Decision()
        if held_out:
            decision = self.metric.rule(self.view.labels(held_out.rows), held_out.predictions)
        latency = self._latency(formula) if self.timed else np.nan
        return MethodFit(design, decision, formula.size, latency, held_out, dict(tags))

    def raw_formula(self, basis: RawBasis, whole: Formula, tuned: Formula, **tags: float) -> MethodFit:
        """Both are over the raw columns, and `tuned` was fitted without the tuning rows."""
        attached = basis.columns.attached
        return self.formula(attached(whole), [FoldFormula(self.rows.tuning[1], attached(tuned))], **tags)

    def _latency(self, formula: Formula) -> float:
        X, fit = self.rows.table.X[:_TIMED_ROWS], formula.as_fit()
        # The first call prepares the fit's arrays.
        fit.predict(X[:2])
        start = time.process_time()
        fit.predict(X)
        return self.reading + 1e6 * (time.process_time() - start) / X.shape[0]


def wording(schema: Schema, target: Target) -> Wording:
    units = {
        schema.sources.index(column) + place: _DATE_UNITS[part]
        for column in schema.columns
        if column.kind == "date"
        for place, part in enumerate(column.levels)
        if part in _DATE_UNITS
    }
    return Wording(schema.names, schema.categories, target.classes or None, units)


def plain(evidence: FormulaEvidence) -> MethodFit:
    fitted, raw, notes = evidence.graft.fitted, evidence.graft.raw, []
    fit = evidence.formula(fitted.formula, fitted.unvetted or fitted.folds, lam=fitted.lam)
    assert isinstance(fit.design, FormulaDesign)
    if fitted.basis == "raw" and raw and raw.settings.degree == 1:
        notes.append("Grafting uses single features, not products (see `grafting.degree`).")
    if texts := [column.name for column in evidence.view.schema.columns if column.kind == "text"]:
        notes.append(f"Formulas do not use free text: {listing(texts)}.")
    return replace(fit, design=replace(fit.design, sizes=fitted.sizes), notes=tuple(notes))
