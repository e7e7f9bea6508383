"""From a problem to a finished ensemble: tuning, trimming to its limits, calibration and the decision."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from secateur.model.blend import Blend
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Metric, smooth_metric
from secateur.scoring.rules import most_likely
from secateur.scoring.uncertainty import Answers, Contest, proven_lead
from secateur.selection.baselines import best_single
from secateur.selection.calibration import calibrated
from secateur.selection.drift import CHANCE_DRIFT, rows_per_error
from secateur.selection.literal import solve_literally
from secateur.selection.posing import RIDGE
from secateur.selection.problem import Setting, WeightProblem
from secateur.selection.scale import CommonScale
from secateur.selection.trimming import Limits, trim

LAMS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0)
FOLDS = 5
# In time order, the ridge is at least this much for each row that shares an error, beyond what chance gives.
DRIFT_RIDGE = 10


@dataclass(frozen=True)
class Weighting:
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
    """If `guarded`, a single model that clearly beats the blend by the metric takes its place."""

    scale: CommonScale
    problem: WeightProblem
    metric: Metric
    limits: Limits = field(default_factory=Limits)
    calibrate: bool = True
    guarded: bool = True
    solver: str = "active-set"
    # Calibrated blends by their folds and weights. Many limits and settings end in the same weights.
    calibrations: dict[tuple[object, bytes], Blend] = field(default_factory=dict, repr=False, compare=False)
    # Likewise the single model that beats each blend, among those allowed.
    rivals: dict[tuple[object, ...], int | None] = field(default_factory=dict, repr=False, compare=False)

    def grid(self, lams: Sequence[float], ridge: float = RIDGE) -> list[Setting]:
        """Settings to choose from, the most cautious first."""
        falling = sorted(lams, reverse=True) if self.problem.laplacian else []
        if self.problem.loss == "hinge":
            return [Setting(lam) for lam in falling or [1.0]]
        if self.problem.links.ordered:
            shared = rows_per_error(self.problem, Setting(np.inf, RIDGE))
            ridge = max(ridge, DRIFT_RIDGE * (round(shared) - CHANCE_DRIFT))
        return [Setting(lam, ridge) for lam in [np.inf, *falling]]

    def choose(self, settings: Sequence[Setting]) -> Weighting:
        """Tune, fit and set the decision rule: the one way from a problem to an ensemble."""
        return self.fit([self.tune(settings)])[0]

    def tune(self, settings: Sequence[Setting]) -> Setting:
        """The setting whose plain blend scores best in cross-validation."""
        pairs = self.pairs()
        if len(settings) == 1 or not pairs:
            return settings[0]
        solved = self.problem.solve([replace(each, folds=train) for train, _ in pairs for each in settings])
        used = np.flatnonzero(solved.any(axis=0))
        members = self.problem.predictions.members(used)
        weights_by_fold = solved[:, used].reshape(len(pairs), len(settings), len(used))
        # Each is (settings, held-out rows, outputs).
        blends_by_fold = [
            np.tensordot(weights, members[rows], (1, 1))
            for weights, (_, rows) in zip(weights_by_fold, pairs, strict=True)
        ]
        blends = self.scale.restore(np.concatenate(blends_by_fold, axis=1))
        labels = self.scale.labels[np.concatenate([rows for _, rows in pairs])]
        tie_break = smooth_metric(labels.classes)
        losses = [(self.metric.loss(labels, blend), tie_break.loss(labels, blend)) for blend in blends]
        return settings[losses.index(min(losses))]

    def pairs(self) -> list[tuple[tuple[int, ...], np.ndarray]]:
        """Cross-validation's (training folds, held-out rows). In time order, none learns from a later one."""
        folds, pairs = np.flatnonzero(self.problem.mass).tolist(), []
        for place, held in enumerate(folds):
            later = [] if self.problem.links.ordered else folds[place + 1 :]
            if train := (*folds[:place], *later):
                pairs.append((train, self.problem.fold_rows[held]))
        return pairs

    def fit(self, settings: Sequence[Setting]) -> list[Weighting]:
        return [self.finish(*pair) for pair in zip(settings, self.problem.solve(settings), strict=True)]

    def validate(self, setting: Setting) -> tuple[np.ndarray, Answers]:
        """Rows, and the answers for them of finished ensembles that never saw their labels."""
        pairs = self.pairs() or [(None, np.arange(len(self.problem.fold)))]  # type: ignore[list-item]
        fitted = self.fit([replace(setting, folds=train) for train, _ in pairs])
        answers = [self._answers(each, rows) for each, (_, rows) in zip(fitted, pairs, strict=True)]
        return np.concatenate([rows for _, rows in pairs]), Answers.join(answers)

    def labels(self, folds: tuple[int, ...] | None) -> Labels:
        """All rows' labels, with no weight outside these folds."""
        labels = self.scale.labels
        if folds is None:
            return labels
        return replace(labels, weight=labels.weight * np.isin(self.problem.fold, folds))

    def finish(self, setting: Setting, optimum: np.ndarray) -> Weighting:
        problem = self.problem
        weights = trim(problem, setting, optimum, self.limits)
        among = problem.predictions.usable if np.array_equal(weights, optimum) else weights > 0
        if self.solver == "clarabel" and setting.folds is None:
            weights = solve_literally(problem, setting, weights > 0 if self.limits.bounded else among)
        weighting = self._complete(setting, weights, among)
        # In regression the loss is the metric itself, and a single model is among the blends it chose from.
        if not (self.guarded and problem.loss == "squared" and problem.labels.classes):
            return weighting
        allowed = self.limits.affordable(problem.models) & problem.predictions.usable
        key = (setting.folds, weights.tobytes(), allowed.tobytes())
        if key not in self.rivals:
            self.rivals[key] = self._better_single(weighting, allowed)
        if (better := self.rivals[key]) is None:
            return weighting
        alone = np.arange(problem.models) == better
        return self._complete(setting, alone.astype(float), alone)

    def _complete(self, setting: Setting, weights: np.ndarray, among: np.ndarray) -> Weighting:
        """Add the calibration and the decision rule to the weights."""
        problem, labels, members = self.problem, self.labels(setting.folds), np.flatnonzero(weights)
        blend, decision = Blend(weights[members].tolist()), Decision()
        if self.calibrate and problem.loss == "squared" and labels.classes:
            key = (setting.folds, weights.tobytes())
            if key not in self.calibrations:
                self.calibrations[key] = calibrated(blend, problem.predictions.members(members), labels)
            blend = self.calibrations[key]
        if self.metric.rule is not most_likely:
            decision = self.metric.rule(labels, blend(problem.predictions.members(members)))
        objective, gap = problem.measure(setting, weights, among)
        return Weighting(weights, self.scale.carried(blend, members), decision, setting, objective, gap)

    def _better_single(self, weighting: Weighting, allowed: np.ndarray) -> int | None:
        """The best of the likely models on the survey's rows, if it beats the ensemble beyond noise."""
        survey, groups = self.scale.survey, self.problem.links.groups
        labels = self.labels(weighting.setting.folds)[survey.rows]
        models = survey.contenders(allowed)
        values = survey.predictions.members(models)
        best = best_single(values, labels, self.metric)
        single = Answers.of(values[:, best], self.metric.rule(labels, values[:, best]))
        answers = single, self._answers(weighting, survey.rows)
        contest = Contest(self.metric, labels, answers, None if groups is None else groups[survey.rows])
        return int(models[best]) if proven_lead(contest) > 0 else None

    def _answers(self, weighting: Weighting, rows: np.ndarray) -> Answers:
        members = self.scale.given.members(weighting.members, rows)
        return Answers.of(weighting.blend(members), weighting.decision)


def default_folds(rows: int, block_rows: int) -> np.ndarray:
    """Shuffled folds, or with very many rows, interleaved runs, which need no copying."""
    if rows >= 8 * FOLDS * block_rows:
        return np.arange(rows) // block_rows % FOLDS
    return np.random.default_rng(0).permutation(rows) % FOLDS
