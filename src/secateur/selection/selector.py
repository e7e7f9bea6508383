"""From a problem to a finished ensemble: tuning, pruning to a budget, and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from secateur.scoring.decision import Decision
from secateur.scoring.metrics import Metric, smooth_metric
from secateur.scoring.rules import most_likely
from secateur.selection import budget
from secateur.selection.blend import Blend, calibrated
from secateur.selection.budget import Costs
from secateur.selection.literal import solve_literally
from secateur.selection.problem import Setting, WeightProblem

LAMS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0)
# Enough to make the optimum unique. More gave larger ensembles, and no better ones.
RIDGE = 1.0
# A member must save the loss of this many average rows, and this share of all loss besides.
MIN_GAIN_ROWS, MIN_GAIN_SHARE = 1.0, 2e-4
FOLDS = 5


@dataclass(frozen=True)
class Ensemble:
    """`gap` bounds `objective` minus the optimum: over all models or, if pruned, over those kept."""

    weights: np.ndarray
    blend: Blend
    decision: Decision
    setting: Setting
    objective: float
    gap: float

    @property
    def members(self) -> np.ndarray:
        return np.flatnonzero(self.weights)


@dataclass(frozen=True)
class Selector:
    """`ordered` says that the problem's folds are in time order, so that none may learn from a later one."""

    problem: WeightProblem
    metric: Metric
    prune: bool = True
    calibrate: bool = True
    max_models: int | None = None
    max_cost: float | None = None
    costs: Costs | None = None
    solver: str = "active-set"
    ordered: bool = False

    def grid(self, lams: Sequence[float], ridge: float = RIDGE) -> list[Setting]:
        """Settings to choose from, the most cautious first."""
        if self.problem.loss == "hinge":
            return [Setting(lam) for lam in (sorted(lams, reverse=True) if self.problem.laplacian else [1.0])]
        lams = [np.inf, *sorted(lams, reverse=True)] if self.problem.laplacian else [np.inf]
        return [Setting(lam, ridge) for lam in lams]

    def choose(self, settings: Sequence[Setting]) -> Ensemble:
        """Tune, fit and set the decision rule: the one way from a problem to an ensemble."""
        return self.fit([self.tune(settings)])[0]

    def tune(self, settings: Sequence[Setting]) -> Setting:
        """The setting whose plain blend scores best in cross-validation."""
        pairs = self.pairs()
        if len(settings) == 1 or not pairs:
            return settings[0]
        solved = self.problem.solve(
            [replace(setting, folds=train) for train, _ in pairs for setting in settings]
        )
        used = np.flatnonzero(solved.any(axis=0))
        members = self.problem.predictions.members(used)
        by_fold = solved[:, used].reshape(len(pairs), len(settings), -1)
        blends = [np.tensordot(w, members[rows], (1, 1)) for w, (_, rows) in zip(by_fold, pairs, strict=True)]
        labels = self.problem.labels[np.concatenate([rows for _, rows in pairs])]
        tie_break = smooth_metric(labels.classes)
        losses = [
            (self.metric.loss(labels, blend), tie_break.loss(labels, blend)) for blend in np.hstack(blends)
        ]
        return settings[losses.index(min(losses))]

    def pairs(self) -> list[tuple[tuple[int, ...], np.ndarray]]:
        """Cross-validation's (training folds, held-out rows)."""
        folds = np.flatnonzero(self.problem.mass).tolist()
        trains = {
            held: tuple(f for f in folds if (f < held if self.ordered else f != held)) for held in folds
        }
        return [(train, self.problem.fold_rows[held]) for held, train in trains.items() if train]

    def fit(self, settings: Sequence[Setting]) -> list[Ensemble]:
        return [self.finish(*pair) for pair in zip(settings, self.problem.solve(settings), strict=True)]

    def validate(self, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        """Rows, and their predictions by finished ensembles that never saw their labels."""
        pairs = self.pairs() or [(None, np.arange(len(self.problem.fold)))]  # type: ignore[list-item]
        ensembles = self.fit([replace(setting, folds=train) for train, _ in pairs])
        blends = [
            ensemble.blend(self.problem.predictions.members(ensemble.members)[rows])
            for ensemble, (_, rows) in zip(ensembles, pairs, strict=True)
        ]
        return np.concatenate([rows for _, rows in pairs]), np.concatenate(blends)

    def finish(self, setting: Setting, optimum: np.ndarray) -> Ensemble:
        problem, labels = self.problem, self.problem.labels
        weights = self._trim(setting, optimum)
        among = problem.predictions.usable if np.array_equal(weights, optimum) else weights > 0
        if self.solver == "clarabel" and setting.folds is None:
            bounded = self.max_models or self.max_cost
            weights = solve_literally(problem, setting, weights > 0 if bounded else among)
        members = np.flatnonzero(weights)
        blend = Blend(weights[members].tolist())
        if setting.folds is not None:
            labels = replace(labels, weight=labels.weight * np.isin(problem.fold, setting.folds))
        if self.calibrate and problem.loss == "squared" and labels.classes:
            blend = calibrated(blend, problem.predictions.members(members), labels)
        decision = Decision()
        if self.metric.rule is not most_likely:
            decision = self.metric.rule(labels, blend(problem.predictions.members(members)))
        return Ensemble(weights, blend, decision, setting, *problem.measure(setting, weights, among))

    def _trim(self, setting: Setting, optimum: np.ndarray) -> np.ndarray:
        problem, pruning = self.problem, self.prune and self.problem.loss == "squared"
        if not (pruning or self.max_models or self.max_cost):
            return optimum
        if self.max_cost:
            problem.load(np.flatnonzero(problem.predictions.usable))
        Q, c = problem.restricted(setting)
        limit = self.max_models or len(c)
        gain = problem.unit * (MIN_GAIN_ROWS + MIN_GAIN_SHARE * problem.mass.sum()) if pruning else 0
        kept = budget.prune(Q, c, optimum[problem.working], gain, limit)
        if np.count_nonzero(kept) == self.max_models:
            # Dropping members one by one can miss a better set, which growing one may find.
            grown = budget.within(Q, c, Costs(np.ones(len(c)), np.arange(len(c))), limit, gain)
            kept = min(kept, grown, key=lambda weights: budget.objective(Q, c, weights))
        if (
            self.max_cost
            and self.costs
            and (costs := self.costs[problem.working]).total(kept) > self.max_cost
        ):
            kept = budget.prune(Q, c, budget.within(Q, c, costs, self.max_cost, gain / 4), gain, limit)
        weights = np.zeros(problem.models)
        weights[problem.working] = kept
        return weights


def default_folds(rows: int, block_rows: int) -> np.ndarray:
    """Shuffled folds, or with very many rows, interleaved runs, which need no copying."""
    if rows >= 8 * FOLDS * block_rows:
        return np.arange(rows) // block_rows % FOLDS
    return np.random.default_rng(0).permutation(rows) % FOLDS
