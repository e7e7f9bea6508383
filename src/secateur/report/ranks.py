"""Methods ranked over data sets: Friedman's test and Nemenyi's critical difference (Demšar, JMLR 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr

from secateur.evaluation.findings import Findings
from secateur.scoring.metrics import METRICS

ALPHA = 0.05
# Under this, not even two methods in the same order on every data set differ at ALPHA by a sign test.
MIN_DATASETS = 6


@dataclass(frozen=True)
class Ranking:
    """`ranks` are means over data sets, best first. `left_out` lack a score in some result."""

    ranks: dict[str, float]
    left_out: list[str]
    datasets: int
    p_value: float
    difference: float


def rank_methods(datasets: Sequence[Sequence[Findings]]) -> Ranking | None:
    """Each data set is a list of its variants, and counts once. None without two sets and two methods."""
    scores = [_losses(findings) for variants in datasets for findings in variants]
    seen = list(dict.fromkeys(method for each in scores for method in each))
    methods = [method for method in seen if all(np.isfinite(each.get(method, np.nan)) for each in scores)]
    n, k = len(datasets), len(methods)
    if n < 2 or k < 2:
        return None
    table = np.array([_dataset_ranks(variants, methods) for variants in datasets])
    means, centre = table.mean(axis=0), (k + 1) / 2
    # Dividing by the ranks' own spread corrects for ties.
    spread = np.square(table - centre).sum()
    statistic = (k - 1) * n**2 * np.square(means - centre).sum() / spread if spread else 0.0
    return Ranking(
        {methods[m]: float(means[m]) for m in means.argsort(kind="stable")},
        [method for method in seen if method not in methods],
        n,
        float(chdtrc(k - 1, statistic)),
        float(_normal_range(1 - ALPHA, k) * np.sqrt(k * (k + 1) / (12 * n))),
    )


def _normal_range(level: float, k: int) -> float:
    """A quantile of the range of k normals. Importing it from scipy.stats would double a report's time."""
    least, ranges = np.linspace(-8, 8, 161), np.linspace(2, 8, 3001)
    density = np.exp(-(least**2) / 2)
    others = (ndtr(least + ranges[:, None]) - ndtr(least)) ** (k - 1)
    return float(np.interp(level, k * others @ density / density.sum(), ranges))


def _losses(findings: Findings) -> dict[str, float]:
    sign = -1 if METRICS[findings.metric].higher_is_better else 1
    return {row["method"]: sign * row[findings.metric] for row in findings.tables["summary"]}


def _dataset_ranks(variants: Sequence[Findings], methods: list[str]) -> np.ndarray:
    """Ranks of the mean scores. Scores on different metrics cannot be averaged, so their ranks are."""
    by_metric: dict[str, list[list[float]]] = {}
    for findings in variants:
        losses = _losses(findings)
        by_metric.setdefault(findings.metric, []).append([losses[method] for method in methods])
    return _ranks(np.mean([_ranks(np.mean(each, axis=0)) for each in by_metric.values()], axis=0))


def _ranks(losses: np.ndarray) -> np.ndarray:
    """Ties share their mean rank. Equal error counts can differ in the last bit, so nearly equal is a tie."""
    tied = np.isclose(losses[:, None], losses, rtol=1e-12, atol=0)
    return ((losses[:, None] > losses) & ~tied).sum(axis=1) + (tied.sum(axis=1) + 1) / 2
