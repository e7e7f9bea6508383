"""Score outcomes on their test rows. Test labels are read here and nowhere else."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.evaluation.findings import Rows
from secateur.evaluation.outcome import Outcome
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Metric, metrics_for
from secateur.scoring.uncertainty import bootstrap
from secateur.split.dataset import Dataset

BINS = 10
Z_95 = 1.96


class Scorer:
    def __init__(self, dataset: Dataset, metric: Metric) -> None:
        self.dataset, self.metric = dataset, metric
        listed = metrics_for(dataset.classes)
        if not dataset.classes and np.nanmin(dataset.truth) < 0:
            listed = [each for each in listed if each.fitting_loss != "squared_log"]
        self.metrics = {each.name: each for each in (*listed, metric)}
        self.rows = {split.name: dataset.folds.rows(split.test) for split in dataset.folds.outer}
        self.labels = {
            name: Labels.of(dataset.truth[rows], dataset.weight[rows], dataset.classes)
            for name, rows in self.rows.items()
        }

    def scores(self, outcome: Outcome) -> dict[str, float]:
        labels = self.labels[outcome.split]
        scores = {
            name: metric.score(labels, outcome.test, outcome.fit.decision)
            for name, metric in self.metrics.items()
        }
        return {**scores, "size": outcome.fit.size}

    def summary(self, outcomes: Sequence[Outcome], tagged: bool = False, latency: bool = False) -> Rows:
        """Means and standard deviations over folds, by method or, if `tagged`, by method and tags."""
        groups: dict[tuple[Any, ...], list[dict[str, float]]] = {}
        for outcome in outcomes:
            head = (("method", outcome.method), *(outcome.fit.tags.items() if tagged else ()))
            groups.setdefault(head, []).append(
                self.scores(outcome) | ({"latency": outcome.fit.latency} if latency else {})
            )
        return [{**dict(head), **_spread(folds)} for head, folds in groups.items()]

    def expectation(self, outcomes: Sequence[Outcome]) -> tuple[float, tuple[float, float]]:
        """The mean score of an outcome per fold, and its 95% interval."""
        scores, moves = self._resampled([[outcome] for outcome in outcomes])
        return _interval(scores[0], moves[:, 0])

    def lead(self, ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> tuple[float, tuple[float, float]]:
        scores, moves = self._resampled(list(zip(ours, theirs, strict=True)))
        sign = [1, -1] if self.metric.higher_is_better else [-1, 1]
        return _interval(scores @ sign, moves @ sign)

    def calibration(self, outcomes: Sequence[Outcome]) -> Rows:
        """Of one method, in bins with equal numbers of test rows."""
        test = np.concatenate([outcome.test for outcome in outcomes])
        y, weight = (
            np.concatenate([getattr(self.labels[o.split], f) for o in outcomes]) for f in ("y", "weight")
        )
        predicted, observed = (
            (test[:, 0], y) if test.shape[1] == 1 else (test.max(axis=1), test.argmax(axis=1) == y)
        )
        order = np.flatnonzero(weight)[predicted[weight > 0].argsort(kind="stable")]
        return [
            {
                "method": outcomes[0].method,
                "predicted": float(np.average(predicted[rows], weights=weight[rows])),
                "observed": float(np.average(observed[rows], weights=weight[rows])),
                "rows": len(rows),
            }
            for rows in np.array_split(order, min(BINS, len(order)))
        ]

    def _resampled(self, folds: Sequence[Sequence[Outcome]]) -> tuple[np.ndarray, np.ndarray]:
        scores, moves = [], []
        for seed, outcomes in enumerate(folds):
            name, methods = outcomes[0].split, [(outcome.test, outcome.fit.decision) for outcome in outcomes]
            fold = [self.metric.score(self.labels[name], *method) for method in methods]
            # AUC is undefined on a fold with one class.
            if not np.isnan(fold).any():
                scores.append(fold)
                groups = None if self.dataset.group is None else self.dataset.group[self.rows[name]]
                moves.append(bootstrap(self.labels[name], self.metric, methods, groups, seed))
        if not scores:
            return np.full(len(folds[0]), np.nan), np.zeros((1, len(folds[0])))
        return np.mean(scores, axis=0), np.mean(moves, axis=0)


def _interval(centre: float, moves: np.ndarray) -> tuple[float, tuple[float, float]]:
    centre, half = float(centre), Z_95 * float(moves.std())
    return centre, (centre - half, centre + half)


def _spread(folds: list[dict[str, float]]) -> dict[str, float]:
    row: dict[str, float] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        for name in folds[0]:
            values = [fold[name] for fold in folds]
            row |= {name: float(np.nanmean(values)), f"{name}_sd": float(np.nanstd(values, ddof=1))}
    return row
