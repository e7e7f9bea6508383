"""The absolute loss, by Newton's method, each step of which is a QP on the simplex.

    2a sum_i s_i sqrt(r_i^2 + d^2) + w'Gw / lam + ridge u |w|^2,     r_i = p_i'w - y_i,  u = 2a^2

a is the best model's mean absolute error, so lam and the ridge mean what they do for the squared loss. The
small d rounds the corner at 0.
"""

import numpy as np

from secateur.scoring.labels import Labels
from secateur.selection import active_set
from secateur.selection.predictions import Predictions
from secateur.selection.problem import (
    FIRST_MODELS,
    RowLinks,
    Setting,
    WeightProblem,
    WorkingOptimum,
    symmetric,
)

# d is this share of the best model's median absolute error, or of a tenth of a if that is more.
CORNER = 0.1
# A wild label would be all of a, so errors count towards it only up to this quantile.
ORDINARY = 0.99
# The gap to stop at, as a share of the best model's loss.
TOLERANCE = 1e-7
MAX_STEPS = 200
# A step looks at the members so far, and at this many others.
NEWCOMERS = 6


class AbsoluteProblem(WeightProblem):
    """`values` is (working, rows)."""

    loss = "absolute"

    def __init__(self, predictions: Predictions, labels: Labels, links: RowLinks) -> None:
        super().__init__(predictions, labels, links)
        self.values = np.zeros((0, len(self.fold)))
        losses = np.zeros(self.models)
        for block in predictions.residuals(self.targets, labels.weight**2, np.arange(len(self.fold))):
            losses += abs(block).sum(axis=0)
        self.load(self._best(losses, FIRST_MODELS))
        errors = abs(self.values[0] - labels.y)
        median, ordinary = np.quantile(errors, [0.5, ORDINARY], weights=labels.weight, method="inverted_cdf")
        self.error = labels.mean(errors.clip(max=ordinary)) or labels.mean(errors) or 1.0
        self.corner = CORNER * max(median, self.error / 10)
        self.unit = 2 * self.error**2
        self.tolerance = TOLERANCE * self.unit * self.mass.sum()

    def evaluate(self, setting: Setting, weights: np.ndarray) -> tuple[float, np.ndarray]:
        row_weight, residuals = self._row_weight(setting), self._blend(weights) - self.labels.y
        sizes = np.hypot(residuals, self.corner)
        pull = row_weight * residuals / sizes
        penalised = self._penalty(setting) @ weights
        gradient = self.predictions.project(pull[:, None, None], np.arange(len(pull)))[:, 0]
        # The pool may be in float32, and the working set is known exactly.
        gradient[self.working] = self.values @ pull
        return float(row_weight @ sizes + penalised[self.working] @ weights), gradient + 2 * penalised

    def quadratic(self, setting: Setting, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        penalty = symmetric(self._penalty(setting)[self.working])
        return self._expansion(self.values, self._blend(near), self._row_weight(setting), penalty)

    def own_losses(self, setting: Setting) -> np.ndarray:
        """Of each model in the working set."""
        return abs(self.values - self.labels.y) @ self._row_weight(setting)

    def descend(self, setting: Setting, start: np.ndarray, among: np.ndarray) -> np.ndarray:
        """From `start` to the optimum over the models of the working set that are marked `among`."""
        row_weight, penalty = self._row_weight(setting), symmetric(self._penalty(setting)[self.working])
        weights = start.copy()
        for _ in range(MAX_STEPS):
            blend = self._blend(weights)
            residuals = blend - self.labels.y
            gradient = self.values @ (row_weight * residuals / np.hypot(residuals, self.corner))
            gradient += 2 * penalty @ weights
            slope = np.where(among, gradient - gradient @ weights, 0)
            if -slope.min() <= self.tolerance:
                break
            steepest = np.where(weights > 0, 0, slope).argsort()[:NEWCOMERS]
            models = np.union1d(np.flatnonzero(weights), steepest[slope[steepest] < 0])
            values, own_penalty = self.values[models], penalty[models[:, None], models]
            Q, c = self._expansion(values, blend, row_weight, own_penalty)
            step = active_set.solve(Q, c, weights[models]) - weights[models]
            # Along the step, the penalty changes by a line and a parabola.
            bend = np.array([2 * step @ own_penalty @ weights[models], step @ own_penalty @ step])
            length = self._length(residuals, step @ values, row_weight, bend, slope[models] @ step)
            if not length:
                break
            weights[models] += length * step
        return weights

    def _solve_working(self, setting: Setting, start: np.ndarray | None) -> WorkingOptimum:
        count = len(self.working)
        weights = self.descend(setting, np.eye(1, count)[0] if start is None else start, np.ones(count, bool))
        return WorkingOptimum(weights, self.evaluate(setting, weights)[1], self.tolerance)

    def _take(self, values: np.ndarray) -> None:
        self.values = np.vstack([self.values, values[:, 0].T])

    def _blend(self, weights: np.ndarray) -> np.ndarray:
        return weights[weights > 0] @ self.values[weights > 0]

    def _row_weight(self, setting: Setting) -> np.ndarray:
        return 2 * self.error * self.labels.weight * self._shares(setting)[self.fold]

    def _penalty(self, setting: Setting) -> np.ndarray:
        """The working set's columns of the graph term and the ridge."""
        columns = self.graph / setting.lam
        columns[self.working, np.arange(len(self.working))] += setting.ridge * self.unit
        return columns

    def _expansion(
        self, values: np.ndarray, blend: np.ndarray, row_weight: np.ndarray, penalty: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Q and c to the second order around `blend`. On the simplex, w moves it by w'(values - blend)."""
        moves, residuals = values - blend, blend - self.labels.y
        sizes = np.hypot(residuals, self.corner)
        c = -moves @ (row_weight * residuals / sizes)
        moves *= np.sqrt(row_weight / (2 * sizes)) * (self.corner / sizes)
        return moves @ moves.T + penalty, c

    def _length(
        self, residuals: np.ndarray, move: np.ndarray, row_weight: np.ndarray, bend: np.ndarray, slope: float
    ) -> float:
        """Halve a step until it gains a tenth of what its slope promises. 0 if it never does."""
        sizes = np.hypot(residuals, self.corner)
        for length in 0.5 ** np.arange(30) if slope < 0 else ():
            moved = residuals + length * move
            # The difference of two roots, in a form that a huge residual does not round away.
            growth = length * move * (moved + residuals) / (np.hypot(moved, self.corner) + sizes)
            if row_weight @ growth + bend @ [length, length**2] <= 0.1 * length * slope:
                return float(length)
        return 0.0
