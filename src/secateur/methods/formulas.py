"""What the formula methods share, and plain grafting."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from secateur.grafting.formula import Formula
from secateur.methods.contract import Design, Evidence, HeldOut, MethodFit, NewRows
from secateur.methods.grafts import FormulaRows, Graft
from secateur.methods.settings import BagDraw
from secateur.model.ensemble import Ensemble
from secateur.pool.plain.formulas import formula_fit
from secateur.scoring.labels import narrow
from secateur.split.preprocessing import Preprocessor
from secateur.split.view import TrainingView
from secateur.tables.schema import Schema
from secateur.tables.target import Target


@dataclass(frozen=True)
class FormulaEvidence(Evidence):
    """`bags` were fitted without the tuning rows. `counts` are how many of the best to try averaging."""

    rows: FormulaRows
    graft: Graft
    bags: dict[BagDraw, list[Formula]] = field(default_factory=dict)
    counts: Sequence[int] = ()

    def formula(self, formula: Formula, held_out: HeldOut, **tags: float) -> MethodFit:
        """`held_out` comes from the same method fitted on fewer rows, and sets the decision rule."""
        design = FormulaDesign(self.rows.preprocessor, formula)
        start = time.process_time()
        formula.predict(self.rows.tuning.X)
        latency = 1e6 * (time.process_time() - start) / len(self.rows.tuning.rows)
        decision = self.metric.rule(self.view.labels(held_out.rows), held_out.predictions)
        return MethodFit(design, decision, formula.size, latency, held_out, dict(tags))


@dataclass(frozen=True)
class FormulaDesign(Design):
    preprocessor: Preprocessor
    formula: Formula

    def predict(self, rows: NewRows) -> np.ndarray:
        return narrow(self.formula.predict(self.preprocessor.transform(rows.X)))

    def predictor(self, view: TrainingView) -> Ensemble:
        return Ensemble.of(formula_fit(self.preprocessor.features, vars(self.formula)))

    def spell(self, schema: Schema, target: Target) -> tuple[str, list[dict[str, Any]]]:
        preprocessor, labels = self.preprocessor, target.classes or None
        names = preprocessor.names(schema.names, schema.categories)
        gaps = [preprocessor.numeric.index(column) for column in preprocessor.gaps]
        fills = [f"An empty {names[at]} counts as {preprocessor.fill[at]:.6g}." for at in gaps]
        return "\n".join([self.formula.text(names, labels), *fills]), self.formula.table(names, labels)


def plain(evidence: FormulaEvidence) -> MethodFit:
    graft = evidence.graft
    fit = evidence.formula(graft.whole, graft.held_out, lam=graft.lam)
    if graft.settings.degree > 1:
        return fit
    return replace(fit, notes=("Grafting uses single features, not products (see `grafting.degree`).",))
