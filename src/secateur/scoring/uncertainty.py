"""Bootstrap intervals over rows, or over groups of rows."""

from dataclasses import replace

import numpy as np

from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Metric

DRAWS = 200
# Beyond this many rows the draws use a sample, and their spread is scaled to the full count.
MAX_ROWS = 20_000


def bootstrap(
    labels: Labels,
    metric: Metric,
    methods: list[tuple[np.ndarray, Decision]],
    groups: np.ndarray | None = None,
    seed: int = 0,
) -> np.ndarray:
    """(draws, methods): how far each method's score moves, on resamples that all methods share."""
    random = np.random.default_rng(seed)
    rows = labelled = np.flatnonzero(labels.weight)
    if groups is None and len(rows) > MAX_ROWS:
        rows = random.choice(rows, MAX_ROWS, replace=False)
    sample, methods = labels[rows], [(predictions[rows], decision) for predictions, decision in methods]
    unit = np.arange(len(rows)) if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    scores = np.array(
        [
            [
                metric.score(replace(sample, weight=sample.weight * counts[unit]), *method)
                for method in methods
            ]
            for counts in (random.poisson(size=unit.max() + 1) for _ in range(DRAWS))
        ]
    )
    centre = [metric.score(sample, *method) for method in methods]
    return np.nan_to_num(scores - centre) * np.sqrt(len(rows) / len(labelled))
