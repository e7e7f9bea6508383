"""The methods that the grafting paper compares with. Like grafting, they tune and then fit all rows."""

from dataclasses import dataclass, replace

import numpy as np

from secateur.grafting.bayes_point import fit_bayes_point
from secateur.grafting.formula import Formula
from secateur.methods.contract import Design, MethodFit, NewRows
from secateur.methods.formulas import FormulaEvidence
from secateur.methods.grafts import FormulaPart
from secateur.model.fit import Fit
from secateur.pool.families import kernel, single  # noqa: F401 (puts their code in this stage's key)
from secateur.pool.learners import RecipeLearner
from secateur.pool.spec import Recipe

SVM_ROWS = 5_000


@dataclass(frozen=True)
class SingleDesign(Design):
    fit: Fit

    def predict(self, rows: NewRows) -> np.ndarray:
        return self.fit.predict(rows.X)[0]


def online(evidence: FormulaEvidence) -> MethodFit | None:
    return _in_other_mode(evidence, "online")


def batch(evidence: FormulaEvidence) -> MethodFit | None:
    return _in_other_mode(evidence, "batch")


def bayes_point(evidence: FormulaEvidence) -> MethodFit:
    def fit(part: FormulaPart) -> Formula:
        labels = part.labels
        return fit_bayes_point(part.X, labels.y, labels.classes, labels.weight, seed=evidence.view.seed)

    rows = evidence.rows
    return evidence.formula(fit(rows.whole), rows.tuning.held_out(fit(rows.fitting)))


def logistic_regression(evidence: FormulaEvidence) -> MethodFit:
    recipes = [Recipe("logistic_regression", {"C": C, "max_iter": 300}, [{}]) for C in (0.01, 1.0, 100.0)]
    return _best_of(evidence, recipes)


def ridge_regression(evidence: FormulaEvidence) -> MethodFit:
    return _best_of(evidence, [Recipe("ridge", {"alpha": alpha}, [{}]) for alpha in (0.01, 1.0, 100.0)])


def svm(evidence: FormulaEvidence) -> MethodFit:
    fit = _best_of(evidence, [Recipe("svm", {}, [{"C": 1.0}, {"C": 10.0}], max_rows=SVM_ROWS)])
    if len(evidence.rows.whole.rows) <= SVM_ROWS:
        return fit
    return replace(fit, notes=(f"The `svm` comparison trains on a random sample of {SVM_ROWS:,} rows.",))


def _in_other_mode(evidence: FormulaEvidence, mode: str) -> MethodFit | None:
    """At the main formula's lam. The two are so alike that its held-out rows set the threshold too."""
    graft = evidence.graft
    if graft.settings.mode == mode:
        return None
    formula = evidence.rows.whole.fit(graft.lam, replace(graft.settings, mode=mode))
    return evidence.formula(formula, graft.held_out)


def _best_of(evidence: FormulaEvidence, recipes: list[Recipe]) -> MethodFit:
    view, metric, tuning = evidence.view, evidence.metric, evidence.rows.tuning
    options = []
    for learner in map(RecipeLearner, recipes):
        fitted = learner.fit(view.within(evidence.rows.fitting.rows))
        for member, predictions in enumerate(learner.predict(fitted, view, tuning.rows)):
            options.append((learner.only([member]), predictions))
    best, predictions = min(options, key=lambda option: metric.loss(tuning.labels, option[1]))
    return MethodFit(SingleDesign(best.fit(view)), metric.rule(tuning.labels, predictions), size=1)
