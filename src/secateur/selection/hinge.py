"""The paper's objective, for votes and labels in [-1, 1]:  w'Gw + lam sum_i s_i (1 - y_i p_i'w)."""

import numpy as np

from secateur.scoring.labels import Labels
from secateur.selection.predictions import Predictions
from secateur.selection.problem import FIRST_MODELS, QuadraticProblem, RowLinks, Setting


class HingeProblem(QuadraticProblem):
    """Predictions q are in [0, 1], so p = 2q - 1. `margins` is (folds, models), of sum_i s_i y_i p_i."""

    loss = "hinge"
    unit = 0.0

    def __init__(self, predictions: Predictions, labels: Labels, links: RowLinks) -> None:
        super().__init__(predictions, labels, links)
        signed = (labels.weight * (2 * labels.y - 1))[:, None, None]
        self.margins = np.array(
            [2 * predictions.project(signed, rows)[:, 0] - signed[rows].sum() for rows in self.fold_rows]
        )
        self.load(self._best(-self.margins.sum(axis=0), FIRST_MODELS))

    def columns(self, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        return 4 * self.graph, setting.lam * (self._shares(setting) @ self.margins)

    def evaluate(self, setting: Setting, weights: np.ndarray) -> tuple[float, np.ndarray]:
        objective, gradient = super().evaluate(setting, weights)
        return objective + setting.lam * float(self.mass.sum()), gradient
