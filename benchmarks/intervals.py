"""How often the 95% interval holds the shipped model's score on new rows, and how wide it is."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.measure import Row
from benchmarks.simulations import Scenario, Study
from secateur.evaluation.scores import Scorer
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Goal, Metric, metrics_for

STUDIES = 100
SCENARIOS = {
    "Balanced, 600 rows": Scenario(600),
    "Three classes, 300 rows": Scenario(300, classes=3),
    "7 positives in 500 rows": Scenario(500, positives=7),
    "Tiny, 40 rows": Scenario(40),
    "Tiny and nearly separable": Scenario(40, signal=8),
    "20 groups of 20 rows": Scenario(400, group_rows=20),
    "In time order, a random walk": Scenario(700, drift="walk"),
    "A test file of 100 rows": Scenario(200, test_rows=100),
    "Values, 600 rows": Scenario(600, classes=0),
    "Values, 3,000 rows with little noise": Scenario(3000, classes=0, signal=4),
    "Skewed values, 300 rows": Scenario(300, classes=0, skewed=True),
    "Values, 30 rows": Scenario(30, classes=0),
    "Values, 20 groups of 20 rows": Scenario(400, classes=0, group_rows=20),
    "Values in time order, steady": Scenario(700, classes=0, drift="none"),
    "Values in time order, a trend": Scenario(700, classes=0, drift="trend"),
    "Values in time order, a random walk": Scenario(700, classes=0, drift="walk"),
    "Values in time order, seasons": Scenario(700, classes=0, drift="season"),
    "Values, a test file of 50 rows": Scenario(200, classes=0, test_rows=50),
    "Values, a later test file": Scenario(500, classes=0, drift="walk", test_rows=100),
}


def every_metric(classes: int) -> list[Metric]:
    costed = [Goal(miss_cost=5).resolve(Labels.of(np.arange(2.0), None, 2))] if classes == 2 else []
    return [*metrics_for(classes), *costed]


def trials(scenario: Scenario, metrics: Sequence[Metric], seeds: range) -> pd.DataFrame:
    """A row for each study, metric and kind of interval, where the truth is defined."""
    rows = []
    for seed in seeds:
        study = Study(scenario, seed)
        for metric in metrics:
            scorer = Scorer(study.dataset, metric)
            ours, theirs = study.outcomes(metric, 0), study.outcomes(metric, 1)
            score, rival = study.truth(metric, 0), study.truth(metric, 1)
            lead = score - rival if metric.higher_is_better else rival - score
            rows.append((metric.name, "score", score, *_flat(scorer.expectation(ours))))
            rows.append((metric.name, "lead", lead, *_flat(scorer.lead(ours, theirs))))
    frame = pd.DataFrame(rows, columns=["metric", "kind", "truth", "estimate", "low", "high"]).dropna()
    return frame.assign(covered=frame.truth.between(frame.low, frame.high))


def _flat(expected: tuple[float, tuple[float, float]]) -> tuple[float, ...]:
    return expected[0], *expected[1]


def relative_width(frame: pd.DataFrame) -> float:
    """The mean width, over that of the one interval around the estimates that hindsight shows to hold 95%."""
    low, high = np.quantile(frame.truth - frame.estimate, [0.025, 0.975])
    return (frame.high - frame.low).mean() / (high - low)


def run() -> Iterator[Row]:
    for name, scenario in SCENARIOS.items():
        frame = trials(scenario, every_metric(scenario.classes), range(STUDIES))
        for kind, own in frame.groupby("kind", sort=False):
            by_metric = own.groupby("metric")
            coverage, width = by_metric.covered.mean(), by_metric.apply(relative_width)
            covers = f"covers {coverage.mean():.0%}; least {coverage.min():.0%} ({coverage.idxmin()})"
            yield Row(f"{name}: {kind}", covers, "hindsight", f"{width.median():.2f}x the width", "90%")
