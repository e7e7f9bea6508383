"""How much worse a metric gets when a column's cells are swapped for those of other rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from secateur.explain.shapley import Explainer
from secateur.explain.subject import InputColumn, Subject, differ
from secateur.model.features import is_sparse
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Metric

MAX_COLUMNS = 100
# About so many predictions are made in all, on a number of rows within these limits.
PREDICTIONS, ROWS, MAX_SHUFFLES = 60_000, (600, 5000), 10
SCREENING_PREDICTIONS, SCREENING_ROWS = 20_000, (8, 300)
# The noise comes from leaving out each of so many parts of the rows in turn.
PARTS = 20


@dataclass(frozen=True)
class ColumnImportance:
    """How much worse the metric gets, with a 95% interval. `movement` is the prediction's mean change."""

    column: str
    importance: float = 0.0
    low: float = 0.0
    high: float = 0.0
    movement: float = 0.0


@dataclass(frozen=True)
class Trial:
    """Labelled rows that a model did not train on. Those of one `unit`, such as a group, are alike."""

    subject: Subject
    X: Any
    labels: Labels
    unit: np.ndarray


def wanted_rows(columns: int) -> int:
    """More held-out rows than this are sampled."""
    return min(max(PREDICTIONS // min(max(columns, 1), MAX_COLUMNS), ROWS[0]), ROWS[1])


def column_importance(
    trials: list[Trial], metric: Metric, decision: Decision
) -> tuple[list[ColumnImportance], int]:
    """The columns, most important first, and the number of rows used. The trials have the same columns."""
    random, subject = np.random.default_rng(0), trials[0].subject
    columns = subject.columns if len(subject.columns) <= MAX_COLUMNS else _screened(trials[0], random)
    samples = [_sample(trial, wanted_rows(len(columns)) // len(trials), random) for trial in trials]
    rows = sum(len(sample.unit) for sample in samples)
    shuffles = min(max(PREDICTIONS // (rows * max(len(columns), 1)), 1), MAX_SHUFFLES)
    # Each shuffle gets its own copy of the rows, and the copies are scored together.
    swaps = [_Swap.of(*pair, shuffles, random) for pair in zip(trials, samples, strict=True)]
    y, weight, unit, intact = (
        np.concatenate(arrays)
        for arrays in zip(*((s.labels.y, s.labels.weight, s.unit, s.intact) for s in swaps), strict=True)
    )
    labels = Labels(y, weight, trials[0].labels.classes)
    judge = _Jackknife(labels, _parts(unit), metric, decision)
    before, found = judge.losses(intact), []
    for column in columns:
        shuffled = np.concatenate([swap.predict(column) for swap in swaps])
        # With several classes, what one loses the others gain.
        moved = np.abs(shuffled - intact).sum(axis=1) / min(intact.shape[1], 2)
        rise, margin = judge.estimate(judge.losses(shuffled) - before)
        found.append(ColumnImportance(column.name, rise, rise - margin, rise + margin, labels.mean(moved)))
    if len(subject.names) <= MAX_COLUMNS:
        read = {column.name for column in columns}
        found += [ColumnImportance(name) for name in subject.names if name not in read]
    return sorted(found, key=lambda each: (-np.nan_to_num(each.importance), -each.movement)), rows


def _screened(trial: Trial, random: np.random.Generator) -> list[InputColumn]:
    """The columns that move the prediction most, on walks between some pairs of rows."""
    subject, X = trial.subject, trial.X
    steps = 2 * (2 * X.nnz // X.shape[0] if is_sparse(X) else len(subject.columns))
    pairs = min(max(SCREENING_PREDICTIONS // max(steps, 1), SCREENING_ROWS[0]), SCREENING_ROWS[1])
    total = np.zeros(len(subject.columns))
    for first, second in random.integers(X.shape[0], size=(pairs, 2)):
        start = X[[first]].toarray() if is_sparse(X) else X[[first]]
        explainer = Explainer(subject, start[:, subject.places], X.shape[1], is_sparse(X), orders=1)
        total += np.abs(explainer.reasons(X[[second]], int(explainer.base.argmax())))
    return [subject.columns[at] for at in np.sort(np.argsort(-total, kind="stable")[:MAX_COLUMNS])]


def _sample(trial: Trial, size: int, random: np.random.Generator) -> Trial:
    """About so many labelled rows. Each class gets an even share if it can, and is weighted back."""
    labels, rows = trial.labels, np.flatnonzero(trial.labels.weight)
    strata = labels.y[rows] if labels.classes else np.zeros(len(rows), dtype=int)
    groups = sorted((rows[strata == code] for code in np.unique(strata)), key=len)
    weight, chosen = labels.weight.astype(float), []
    for number, own in enumerate(groups):
        taken = min(len(own), max(size // (len(groups) - number), 1))
        chosen.append(random.choice(own, taken, replace=False))
        weight[own] *= len(own) / taken
        size -= taken
    rows = np.sort(np.concatenate(chosen))
    return Trial(trial.subject, trial.X[rows], replace(labels, weight=weight)[rows], trial.unit[rows])


@dataclass(frozen=True)
class _Swap:
    """Copies of a sample's rows, each with a donor of cells. `intact` is their prediction as they are."""

    subject: Subject
    X: Any
    donors: Any
    labels: Labels
    unit: np.ndarray
    intact: np.ndarray

    @classmethod
    def of(cls, trial: Trial, sample: Trial, shuffles: int, random: np.random.Generator) -> "_Swap":
        rows = np.tile(np.arange(len(sample.unit)), shuffles)
        totals = np.cumsum(trial.labels.weight)
        marks = (random.permutation(len(rows)) + 0.5) / len(rows)
        donors = trial.X[np.searchsorted(totals, marks * totals[-1])]
        intact = trial.subject.predict(sample.X)[rows]
        return cls(trial.subject, sample.X[rows], donors, sample.labels[rows], sample.unit[rows], intact)

    def predict(self, column: InputColumn) -> np.ndarray:
        cells, predictions = column.cells(self.donors), self.intact.copy()
        changed = np.flatnonzero(differ(cells, column.cells(self.X)).any(axis=1))
        if len(changed):
            predictions[changed] = self.subject.predict(column.replaced(self.X[changed], cells[changed]))
        return predictions


def _parts(unit: np.ndarray) -> np.ndarray:
    """Deal the units into parts."""
    return np.unique(unit, return_inverse=True)[1] % PARTS


@dataclass(frozen=True)
class _Jackknife:
    """It needs a tenth of a bootstrap's scores, which here would take longer than the predictions."""

    labels: Labels
    part: np.ndarray
    metric: Metric
    decision: Decision

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        """On all rows, and then without each part. A loss that is not defined is NaN."""
        kept = (self.part != part for part in range(-1, self.part.max() + 1))
        losses = np.array(
            [
                self.metric.loss(self.labels[rows], predictions[rows], self.decision)
                if rows.any()
                else np.nan
                for rows in kept
            ]
        )
        return np.where(np.isfinite(losses), losses, np.nan)

    @staticmethod
    def estimate(values: np.ndarray) -> tuple[float, float]:
        """From a difference of `losses`: its value, and half the width of its 95% interval."""
        from scipy.special import stdtrit

        others = values[1:][~np.isnan(values[1:])]
        if len(others) < 2:
            return float(values[0]), np.nan
        freedom = len(others) - 1
        return float(values[0]), float(stdtrit(freedom, 0.975) * np.sqrt(freedom * others.var()))
