"""The best answer that ignores the features."""

from dataclasses import dataclass

import numpy as np

from secateur.methods.contract import Design, Evidence, HeldOut, MethodFit, NewRows
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels, narrow


@dataclass(frozen=True)
class ConstantDesign(Design):
    outputs: np.ndarray

    def predict(self, rows: NewRows) -> np.ndarray:
        return np.tile(self.outputs, (rows.X.shape[0], 1))


def constant(evidence: Evidence) -> MethodFit:
    view, metric = evidence.view, evidence.metric
    rows = view.labelled(view.rows)
    labels = view.labels(rows)
    outputs = _best_outputs(labels, metric.fitting_loss)
    predictions = np.tile(outputs, (len(rows), 1))
    decisions = [metric.rule(labels, predictions)]
    if labels.classes == 2:
        # Flag every row, or none: F1 is best served by the first, however rare the class.
        decisions += [Decision(0.0), Decision(1.0)]
    decision = min(decisions, key=lambda each: metric.loss(labels, predictions, each))
    return MethodFit(ConstantDesign(outputs), decision, size=0, held_out=HeldOut(rows, predictions))


def _best_outputs(labels: Labels, fitting_loss: str) -> np.ndarray:
    if labels.classes:
        return narrow(labels.totals / labels.weight.sum())
    if fitting_loss == "absolute":
        return np.quantile(labels.y, [0.5], weights=labels.weight, method="inverted_cdf")
    if fitting_loss == "squared_log":
        return np.expm1([labels.mean(np.log1p(labels.y))])
    return np.array([labels.mean(labels.y)])
