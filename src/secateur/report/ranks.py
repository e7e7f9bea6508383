"""Ranks over data sets, with Friedman's test and Nemenyi's critical difference (Demšar, JMLR 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from secateur.evaluation.findings import Findings
from secateur.scoring.metrics import METRICS

ALPHA = 0.05
# Under this, not even two methods in the same order on every data set differ at ALPHA by a sign test.
MIN_DATASETS = 6
# Nearly always last, which would make any set of methods seem to differ.
UNTESTED = "constant"

Losses = dict[str, float]


@dataclass(frozen=True)
class RankTest:
    """Of methods that all ran on the same `datasets`. `ranks` are means among those methods, best first."""

    ranks: dict[str, float]
    datasets: int
    p_value: float
    difference: float


@dataclass(frozen=True)
class Ranking:
    """`ranks` has every method, best first, and `counts` the number of data sets that each ran on."""

    ranks: dict[str, float]
    counts: dict[str, int]
    test: RankTest | None


def rank_methods(datasets: Sequence[Sequence[Findings]]) -> Ranking | None:
    """Each data set is a list of its variants, and counts once. None without two sets to compare on."""
    losses = [each for variants in datasets if len(each := _dataset_losses(variants)) > 1]
    if len(losses) < 2:
        return None
    methods = list(dict.fromkeys(method for each in losses for method in each))
    counts = {method: sum(method in each for each in losses) for method in methods}
    return Ranking(_best_first(methods, _adjusted_ranks(losses, methods)), counts, _test(losses, methods))


def _adjusted_ranks(losses: list[Losses], methods: list[str]) -> np.ndarray:
    """Mean ranks, had every method run everywhere: least squares for rank = method's + data set's offset.

    First place among a few weak methods is then worth what those methods are worth on other data sets.
    With no method missing, these are the plain means.
    """
    design, centred = [], []
    for each in losses:
        indicators = np.eye(len(methods))[[methods.index(method) for method in each]]
        design.append(indicators - indicators.mean(axis=0))
        centred.append(_ranks(list(each.values())) - (len(each) + 1) / 2)
    effects = np.linalg.lstsq(np.vstack(design), np.concatenate(centred), rcond=1e-9)[0]
    return np.clip(effects + (len(methods) + 1) / 2, 1, len(methods)).round(9)


def _test(losses: list[Losses], methods: list[str]) -> RankTest | None:
    """On the largest complete table of data sets and methods. A small one must at least have every method."""
    candidates = frozenset(methods) - {UNTESTED}
    groups: set[frozenset[str]] = set()
    for each in losses:
        groups |= {group.intersection(each) for group in (candidates, *groups)}
    tables = []
    for group in sorted(groups, key=sorted):
        names = [method for method in methods if method in group]
        table = [[each[name] for name in names] for each in losses if group <= each.keys()]
        if len(names) > 1 and len(table) >= (2 if group == candidates else MIN_DATASETS):
            tables.append((names, np.array(table)))
    if not tables:
        return None
    return _friedman(*max(tables, key=lambda pair: (len(pair[1]) >= MIN_DATASETS, pair[1].size)))


def _friedman(methods: list[str], losses: np.ndarray) -> RankTest:
    """SciPy's own refuses two methods."""
    # Imported here because it is slow, and a report on one data set does without it.
    from scipy.stats import chi2, studentized_range

    (n, k), ranks = losses.shape, np.array([_ranks(row) for row in losses])
    means, centre = ranks.mean(axis=0), (k + 1) / 2
    # Dividing by the ranks' own spread corrects for ties.
    spread = np.square(ranks - centre).sum()
    statistic = (k - 1) * n**2 * np.square(means - centre).sum() / spread if spread else 0.0
    difference = studentized_range.isf(ALPHA, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return RankTest(_best_first(methods, means), n, float(chi2.sf(statistic, k - 1)), float(difference))


def _dataset_losses(variants: Sequence[Findings]) -> Losses:
    """Ranks of the mean scores. Scores on different metrics cannot be averaged, so their ranks are."""
    by_metric: dict[str, list[Losses]] = {}
    for findings in variants:
        sign = -1 if METRICS[findings.metric].higher_is_better else 1
        scores = {row["method"]: row[findings.metric] for row in findings.tables["summary"]}
        finite = {method: sign * score for method, score in scores.items() if np.isfinite(score)}
        by_metric.setdefault(findings.metric, []).append(finite)
    means = [_means(each) for each in by_metric.values()]
    return _means([dict(zip(each, _ranks(list(each.values())), strict=True)) for each in means])


def _means(variants: list[Losses]) -> Losses:
    """Over the variants that have each method."""
    methods = dict.fromkeys(method for each in variants for method in each)
    return {name: float(np.mean([each[name] for each in variants if name in each])) for name in methods}


def _ranks(values: Sequence[float]) -> np.ndarray:
    """Ties share their mean rank. Equal error counts can differ in the last bit, so nearly equal is a tie."""
    losses = np.asarray(values)
    tied = np.isclose(losses[:, None], losses, rtol=1e-12, atol=0)
    return ((losses[:, None] > losses) & ~tied).sum(axis=1) + (tied.sum(axis=1) + 1) / 2


def _best_first(methods: list[str], ranks: np.ndarray) -> dict[str, float]:
    return {methods[index]: float(ranks[index]) for index in ranks.argsort(kind="stable")}
