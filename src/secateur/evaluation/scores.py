"""Score outcomes on their test rows. Test labels are read here and nowhere else."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.evaluation.findings import Rows
from secateur.evaluation.outcome import Outcome
from secateur.scoring.metrics import CLASSIFICATION, MAXIMISED, REGRESSION, Labels
from secateur.scoring.uncertainty import bootstrap
from secateur.split.dataset import Dataset

BINS = 10
Z_95 = 1.96


class Scorer:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.metrics = CLASSIFICATION if dataset.classes else REGRESSION
        self.rows = {split.name: dataset.folds.rows(split.test) for split in dataset.folds.outer}
        self.labels = {
            name: Labels.of(dataset.truth[rows], dataset.weight[rows], dataset.classes)
            for name, rows in self.rows.items()
        }

    def scores(self, outcome: Outcome) -> dict[str, float]:
        labels = self.labels[outcome.split]
        scores = {metric: labels.score(metric, outcome.test, outcome.decision) for metric in self.metrics}
        return {**scores, "size": outcome.size}

    def summary(self, outcomes: Sequence[Outcome], tagged: bool = False, latency: bool = False) -> Rows:
        """Means and standard deviations over folds, by method or, if `tagged`, by method and tags."""
        groups: dict[tuple[Any, ...], list[dict[str, float]]] = {}
        for outcome in outcomes:
            head = (("method", outcome.method), *(outcome.tags.items() if tagged else ()))
            groups.setdefault(head, []).append(
                self.scores(outcome) | ({"latency": outcome.latency} if latency else {})
            )
        return [{**dict(head), **_spread(folds)} for head, folds in groups.items()]

    def expectation(self, metric: str, outcomes: Sequence[Outcome]) -> tuple[float, tuple[float, float]]:
        """The mean score of an outcome per fold, and its 95% interval."""
        scores, moves = self._resampled(metric, [[outcome] for outcome in outcomes])
        return _interval(scores[0], moves[:, 0])

    def lead(
        self, metric: str, ours: Sequence[Outcome], theirs: Sequence[Outcome]
    ) -> tuple[float, tuple[float, float]]:
        scores, moves = self._resampled(metric, list(zip(ours, theirs, strict=True)))
        sign = [1, -1] if metric in MAXIMISED else [-1, 1]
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

    def _resampled(self, metric: str, folds: Sequence[Sequence[Outcome]]) -> tuple[np.ndarray, np.ndarray]:
        scores, moves = [], []
        for seed, outcomes in enumerate(folds):
            name, methods = outcomes[0].split, [(outcome.test, outcome.decision) for outcome in outcomes]
            fold = [self.labels[name].score(metric, *method) for method in methods]
            # AUC is undefined on a fold with one class.
            if not np.isnan(fold).any():
                scores.append(fold)
                moves.append(
                    bootstrap(self.labels[name], metric, methods, self.dataset.groups(self.rows[name]), seed)
                )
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
