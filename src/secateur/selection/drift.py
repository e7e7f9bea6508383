"""Rows in time order, where a whole period may err together.

A few periods are then all the evidence on a member's level, and the last period's winner seldom wins again.
"""

from dataclasses import replace

import numpy as np

from secateur.model.blend import Blend
from secateur.selection.predictions import Predictions
from secateur.selection.problem import Setting, WeightProblem

# Chance alone lets about this many rows share an error.
CHANCE_DRIFT = 2
# The anchor counts as this many independent errors.
ANCHOR_ERRORS = 30


def design_effect(residuals: np.ndarray, period: np.ndarray) -> float:
    """How many rows in effect share each of these (rows, outputs) errors: 1 if they err independently."""
    together = sum(np.square(np.bincount(period, output)).sum() for output in residuals.T)
    return float(together / (np.square(residuals).sum() or 1))


def rows_per_error(problem: WeightProblem, plain: Setting) -> float:
    """The design effect of the folds on the residuals of the `plain` blend."""
    return design_effect(_residuals(problem, plain) * problem.labels.weight[:, None], problem.fold)


def _residuals(problem: WeightProblem, setting: Setting) -> np.ndarray:
    weights = problem.solve([setting])[0]
    members = np.flatnonzero(weights)
    return Blend(weights[members].tolist())(problem.predictions.members(members)) - problem.targets


def steadied(problem: WeightProblem, plain: Setting, steady: np.ndarray, periods: int) -> Predictions:
    """Predictions of values, changed so that their squared loss becomes

        |within|^2 + |level|^2 / shared + k |blend - anchor|^2.

    A residual's `level` is its period's mean, and `within` the rest. The anchor is the mean of the better
    half of the `steady` models. `shared` is the design effect, and k is about ANCHOR_ERRORS over the number
    of independent errors. Both fade with each of the `periods`, by the ratio of the `plain` blend's loss to
    the anchor's, so a trend that other models keep following overrules the anchor.
    """
    predictions, weight = problem.predictions, problem.labels.weight
    usable = np.flatnonzero(predictions.usable)
    residuals = predictions.members(usable)[:, :, 0] - problem.targets
    sums = np.array([weight[rows] @ residuals[rows] for rows in problem.fold_rows])
    level = (sums / np.where(problem.mass > 0, problem.mass, 1)[:, None])[problem.fold]
    within = residuals - level

    anchors = np.flatnonzero(steady[usable])
    anchors = anchors[(weight @ within[:, anchors] ** 2).argsort()[: (len(anchors) + 1) // 2]]
    shared, k = rows_per_error(problem, plain), 0.0
    if len(anchors):
        losses = (
            weight @ _residuals(problem, plain)[:, 0] ** 2,
            weight @ residuals[:, anchors].mean(axis=1) ** 2,
        )
        shared = 1 + (shared - 1) * (losses[0] / max(losses)) ** (periods - 0.5)
        k = ANCHOR_ERRORS * (shared - 1) / np.count_nonzero(weight)

    def completed(part: np.ndarray, share: float) -> np.ndarray:
        """share r^2 + k (r - a)^2 is the square of this, plus a constant."""
        anchor = part[:, anchors].mean(axis=1, keepdims=True) if k else 0.0
        return np.sqrt(share + k) * (part - k / (share + k) * anchor)

    values = np.zeros(predictions.values.shape)
    values[:, usable, 0] = problem.targets + completed(within, 1.0) + completed(level, 1 / shared)
    return replace(predictions, values=values)
