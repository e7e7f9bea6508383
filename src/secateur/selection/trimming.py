"""From a problem's optimum to an ensemble within its limits."""

from dataclasses import dataclass

import numpy as np

from secateur.selection import active_set, budget
from secateur.selection.absolute import AbsoluteProblem
from secateur.selection.budget import Costs
from secateur.selection.problem import Setting, WeightProblem

# A member must save the loss of this many average rows, and this share of all loss besides.
MIN_GAIN_ROWS, MIN_GAIN_SHARE = 1.0, 2e-4
# A growing ensemble asks this share of that gain of a newcomer, whose worth may only show later.
GROWING_GAIN = 0.25


@dataclass(frozen=True)
class Limits:
    """`prune` drops members that gain too little. `max_cost` caps what the members cost by `costs`."""

    prune: bool = True
    max_models: int | None = None
    max_cost: float | None = None
    costs: Costs | None = None

    @property
    def bounded(self) -> bool:
        return bool(self.max_models or self.max_cost)

    def affordable(self, models: int) -> np.ndarray:
        """Which models are within the limits on their own."""
        if not (self.max_cost and self.costs):
            return np.ones(models, bool)
        return self.costs.affordable(self.max_cost)


def trim(problem: WeightProblem, setting: Setting, optimum: np.ndarray, limits: Limits) -> np.ndarray:
    pruning = limits.prune and problem.loss != "hinge"
    if not (pruning or limits.bounded):
        return optimum
    if limits.max_cost:
        problem.load(np.flatnonzero(problem.predictions.usable))
    gain = problem.unit * (MIN_GAIN_ROWS + MIN_GAIN_SHARE * problem.mass.sum()) if pruning else 0
    best = optimum[problem.working]
    kept = _search(*problem.quadratic(setting, best), best, gain, limits, problem.working)
    if isinstance(problem, AbsoluteProblem):
        kept = _mend(problem, setting, kept, gain, limits)
    weights = np.zeros(problem.models)
    weights[problem.working] = kept
    return weights


def _search(
    Q: np.ndarray, c: np.ndarray, start: np.ndarray, gain: float, limits: Limits, working: np.ndarray
) -> np.ndarray:
    most = limits.max_models or len(c)
    kept = budget.prune(Q, c, start, gain, most)
    if np.count_nonzero(kept) == limits.max_models:
        # Dropping members one by one can miss a better set, which growing one may find.
        grown = budget.within(Q, c, Costs(np.ones(len(c)), np.arange(len(c))), most, gain)
        kept = min(kept, grown, key=lambda weights: budget.objective(Q, c, weights))
    if limits.max_cost and limits.costs:
        costs = limits.costs[working]
        if costs.total(kept) > limits.max_cost:
            grown = budget.within(Q, c, costs, limits.max_cost, GROWING_GAIN * gain)
            kept = budget.prune(Q, c, grown, gain, most)
    return kept


def _mend(
    problem: AbsoluteProblem, setting: Setting, kept: np.ndarray, gain: float, limits: Limits
) -> np.ndarray:
    """A quadratic follows the absolute loss only nearby, so what it found is solved and judged exactly.

    A limit may lead far from the optimum. The search is then repeated from the best single model within it.
    """
    found = [kept]
    if limits.bounded:
        allowed = limits.affordable(problem.models)[problem.working]
        single = np.eye(1, len(kept), int(np.where(allowed, problem.own_losses(setting), np.inf).argmin()))[0]
        Q, c = problem.quadratic(setting, single)
        found += [single, _search(Q, c, active_set.solve(Q, c), gain, limits, problem.working)]
    solved = [problem.descend(setting, weights, weights > 0) for weights in found]
    return min(solved, key=lambda each: problem.evaluate(setting, each)[0] + gain * np.count_nonzero(each))
