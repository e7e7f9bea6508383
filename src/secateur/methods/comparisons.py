"""The methods that the grafting paper compares with. Like grafting, they tune and then fit all rows."""

from dataclasses import dataclass, replace

import numpy as np

from secateur.grafting.bayes_point import fit_bayes_point
from secateur.methods.contract import Design, MethodFit, NewRows
from secateur.methods.formulas import FormulaEvidence
from secateur.model.fit import Members
from secateur.pool.families import kernel, single  # noqa: F401 (puts their code in this stage's key)
from secateur.pool.learners import RecipeLearner
from secateur.pool.spec import Recipe

SVM_ROWS = 5_000


@dataclass(frozen=True)
class SingleDesign(Design):
    fit: Members

    def predict(self, rows: NewRows) -> np.ndarray:
        return self.fit.predict(rows.X)[0]


def online(evidence: FormulaEvidence) -> MethodFit | None:
    return _raw_in_mode(evidence, "online")


def batch(evidence: FormulaEvidence) -> MethodFit | None:
    return _raw_in_mode(evidence, "batch")


def bayes_point(evidence: FormulaEvidence) -> MethodFit | None:
    basis = evidence.graft.raw
    if basis is None:
        return None
    raw = basis.on(evidence.rows.table)
    whole, tuned = (
        fit_bayes_point(raw.X, raw.table.y, raw.table.classes, raw.weights_on(rows), seed=evidence.view.seed)
        for rows in (None, evidence.rows.tuning[0])
    )
    return evidence.raw_formula(basis, whole, tuned)


def logistic_regression(evidence: FormulaEvidence) -> MethodFit:
    recipes = [Recipe("logistic_regression", {"C": C, "max_iter": 300}, [{}]) for C in (0.01, 1.0, 100.0)]
    return _best_of(evidence, recipes)


def ridge_regression(evidence: FormulaEvidence) -> MethodFit:
    return _best_of(evidence, [Recipe("ridge", {"alpha": alpha}, [{}]) for alpha in (0.01, 1.0, 100.0)])


def svm(evidence: FormulaEvidence) -> MethodFit:
    fit = _best_of(evidence, [Recipe("svm", {}, [{"C": 1.0}, {"C": 10.0}], max_rows=SVM_ROWS)])
    if len(evidence.rows.rows) <= SVM_ROWS:
        return fit
    return replace(fit, notes=(f"The `svm` comparison trains on a random sample of {SVM_ROWS:,} rows.",))


def _raw_in_mode(evidence: FormulaEvidence, mode: str) -> MethodFit | None:
    """Unless that is the main formula. The two modes are so alike that one's held-out rows serve both."""
    basis = evidence.graft.raw
    if basis is None or (basis.settings.mode == mode and not basis.rivalled):
        return None
    raw = replace(basis, settings=replace(basis.settings, mode=mode)).on(evidence.rows.table)
    return evidence.raw_formula(basis, raw.fit(basis.start.lam), basis.start.tuned)


def _best_of(evidence: FormulaEvidence, recipes: list[Recipe]) -> MethodFit:
    view, metric = evidence.view, evidence.metric
    train, held = (evidence.rows.rows[part] for part in evidence.rows.tuning)
    labels, options = view.labels(held), []
    for learner in map(RecipeLearner, recipes):
        fitted = learner.fit(view.within(train))
        for member, predictions in enumerate(learner.predict(fitted, view, held)):
            options.append((learner.only([member]), predictions))
    best, predictions = min(options, key=lambda option: metric.loss(labels, option[1]))
    return MethodFit(SingleDesign(best.fit(view)), metric.rule(labels, predictions), size=1)
