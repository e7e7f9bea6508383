"""Smaller and faster ensembles than the QP's optimum. These searches are heuristic; each step is exact."""

from dataclasses import dataclass

import numpy as np

from secateur.errors import InputError
from secateur.selection import active_set

STARTS = 3
# When gain is divided by cost, a model costs at least this share of the budget: a free one is not priceless.
LEAST_COST = 0.02


@dataclass(frozen=True)
class Costs:
    """Prediction time per model. Models of one `group` share a fit, so together they cost their largest.

    Any ensemble costs `fixed` besides.
    """

    time: np.ndarray
    group: np.ndarray
    fixed: float = 0.0

    def __getitem__(self, models: np.ndarray) -> "Costs":
        return Costs(self.time[models], self.group[models], self.fixed)

    def affordable(self, budget: float) -> np.ndarray:
        """Which models cost at most `budget` on their own."""
        return self.fixed + self.time <= budget

    def levels(self, weights: np.ndarray) -> np.ndarray:
        """What each group costs in an ensemble."""
        levels = np.zeros(self.group.max() + 1)
        np.maximum.at(levels, self.group[weights > 0], self.time[weights > 0])
        return levels

    def total(self, weights: np.ndarray) -> float:
        return self.fixed + float(self.levels(weights).sum())


def prune(Q: np.ndarray, c: np.ndarray, weights: np.ndarray, min_gain: float, max_models: int) -> np.ndarray:
    """Drop the least useful members until each lowers the objective by `min_gain` and few enough are left."""
    while (count := np.count_nonzero(weights)) > 1 and (min_gain > 0 or count > max_models):
        support = weights.nonzero()[0]
        block = Q[support[:, None], support]
        size = block.diagonal().max() or 1.0
        # Fixing w_m at 0 and re-solving raises the objective by w_m^2 / (the system's inverse)_mm.
        inverse = np.linalg.inv(active_set.bordered(block, size)).diagonal()[:-1]
        gain = size * weights[support] ** 2 / np.maximum(inverse, 1e-300)
        surplus = max(count - max_models, np.count_nonzero(gain < min_gain))
        if surplus <= 0:
            break
        # Each gain assumes that the others stay, so only a quarter of the surplus goes at once.
        leaving = max(1, surplus // 4)
        weights = _among(Q, c, support[gain.argsort()[leaving:]], weights)
    return weights


def within(Q: np.ndarray, c: np.ndarray, costs: Costs, budget: float, min_gain: float = 0) -> np.ndarray:
    """The best ensemble found that costs at most `budget`: grown from several starts, by two rules."""
    if not costs.affordable(budget).any():
        fastest = costs.fixed + costs.time.min()
        raise InputError(f"No model fits a budget of {budget:g}: the fastest takes {fastest:.3g}.")
    alone = Q.diagonal() - c
    # The best model within the whole budget, within half of it, and so on.
    shares = [np.flatnonzero(costs.affordable(budget / 2**halvings)) for halvings in range(STARTS)]
    starts = sorted({int(share[alone[share].argmin()]) for share in shares if len(share)})
    grown = [
        _grow(Q, c, costs, budget, min_gain, first, thrifty) for first in starts for thrifty in (False, True)
    ]
    return min(grown, key=lambda weights: objective(Q, c, weights))


def objective(Q: np.ndarray, c: np.ndarray, weights: np.ndarray) -> float:
    return float(weights @ (Q @ weights - c))


def _grow(
    Q: np.ndarray, c: np.ndarray, costs: Costs, budget: float, min_gain: float, first: int, thrifty: bool
) -> np.ndarray:
    """Add the model that gains most (or most per cost, if `thrifty`) for as long as one fits."""
    weights = np.eye(1, len(c), first)[0]
    for _ in range(4 * len(c)):
        levels, gain = costs.levels(weights), _gains(Q, c, weights)
        extra = np.maximum(costs.time - levels[costs.group], 0)
        floor = max(min_gain, active_set.TOLERANCE * abs(weights @ (Q @ weights)))
        fits = (extra <= budget - costs.fixed - levels.sum()) & (weights == 0) & (gain > floor)
        if not fits.any():
            break
        merit = gain / (extra + LEAST_COST * budget) if thrifty else gain
        entering = np.where(fits, merit, -1).argmax()
        weights = _among(Q, c, np.append(weights.nonzero()[0], entering), weights)
    return weights


def _gains(Q: np.ndarray, c: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What the objective falls by on the best step from `weights` straight towards each model."""
    Qw = Q @ weights
    gradient = 2 * Qw - c
    descent = np.maximum(gradient @ weights - gradient, 0)
    curvature = np.maximum(Q.diagonal() - 2 * Qw + Qw @ weights, 1e-300)
    step = np.minimum(descent, 2 * curvature) / (2 * curvature)
    return step * (descent - step * curvature)


def _among(Q: np.ndarray, c: np.ndarray, models: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The optimum over these models alone."""
    weights = np.zeros(len(c))
    weights[models] = active_set.solve(
        Q[models[:, None], models], c[models], start[models] / start[models].sum()
    )
    return weights
