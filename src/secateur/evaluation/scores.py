"""Score outcomes on their test rows. Only a `Scorer`, with its expectations, reads test labels."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.evaluation.expectation import Expectation
from secateur.evaluation.findings import Rows
from secateur.evaluation.outcome import Outcome
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Metric, metrics_for
from secateur.split.dataset import Dataset

BINS = 10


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
        """The mean score of an outcome per fold, and a 95% interval for the shipped model on new rows."""
        expected = Expectation(self.dataset, self.metric, [outcomes])
        return expected.mean, expected.interval()

    def lead(self, ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> tuple[float, tuple[float, float]]:
        """The same for how much better `ours` is."""
        expected = Expectation(self.dataset, self.metric, [ours, theirs])
        return expected.mean, expected.interval()

    def beats(self, ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> bool:
        """Whether `ours` did better on the test rows by more than noise."""
        return Expectation(self.dataset, self.metric, [ours, theirs]).is_positive()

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


def _spread(folds: list[dict[str, float]]) -> dict[str, float]:
    row: dict[str, float] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        for name in folds[0]:
            values = [fold[name] for fold in folds]
            row |= {name: float(np.nanmean(values)), f"{name}_sd": float(np.nanstd(values, ddof=1))}
    return row
