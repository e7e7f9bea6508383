import math
from dataclasses import replace

import numpy as np
import pytest
from made_up import make_findings
from scipy import stats

from secateur.report.ranks import rank_methods

FINDINGS = make_findings()


def scoring(scores, metric="error"):
    """From scores by name, or in a list for the methods m0, m1 and so on."""
    named = scores if isinstance(scores, dict) else {f"m{m}": score for m, score in enumerate(scores)}
    summary = [{"method": method, metric: score} for method, score in named.items()]
    return replace(FINDINGS, metric=metric, tables={"summary": summary})


def test_ranks_and_friedman_match_scipy_with_ties():
    scores = np.random.default_rng(0).integers(4, size=(12, 5)) + np.arange(5) // 2
    ranking = rank_methods([[scoring(row)] for row in scores])
    expected = stats.rankdata(scores, axis=1).mean(axis=0)
    assert [ranking.ranks[f"m{m}"] for m in range(5)] == pytest.approx(expected)
    assert list(ranking.ranks.values()) == sorted(ranking.ranks.values())
    assert ranking.test.p_value == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)


@pytest.mark.parametrize("methods", [2, 4, 10])
def test_the_critical_difference_matches_a_simulated_range(methods):
    normals = np.random.default_rng(0).normal(size=(200_000, methods))
    # A mean rank over 14 data sets has this standard error, as far as differences are concerned.
    error = math.sqrt(methods * (methods + 1) / 12 / 14)
    difference = rank_methods([[scoring(range(methods))]] * 14).test.difference
    assert difference == pytest.approx(np.quantile(np.ptp(normals, axis=1), 0.95) * error, rel=0.01)


def test_winning_where_the_best_methods_did_not_run_does_not_rank_first():
    formulas = {"svm": 0.13, "grafting": 0.15, "logistic-regression": 0.2}
    everything = {"rse-soft": 0.08, "best-single": 0.09, **formulas}
    ranking = rank_methods([[scoring(everything)], [scoring(formulas)]])
    assert ranking.ranks == pytest.approx(dict(zip(everything, range(1, 6), strict=True)))
    assert (ranking.counts["rse-soft"], ranking.counts["svm"]) == (1, 2)
    assert ranking.test is None


def test_one_data_set_with_few_methods_is_left_out_of_the_test_rather_than_those_it_lacks():
    full, partial = [scoring([0.1, 0.2, 0.3, 0.4])], [scoring([math.nan, math.nan, 0.3, 0.4])]
    test = rank_methods([partial, *[full] * 6]).test
    assert (list(test.ranks), test.datasets) == (["m0", "m1", "m2", "m3"], 6)


def test_variants_are_averaged_first():
    seeds = [scoring([0.1, 0.2]), scoring([0.1, 0.2]), scoring([0.9, 0.2])]
    ranking = rank_methods([seeds, [scoring([0.6, 0.9], "auc")]])
    assert (ranking.ranks, ranking.test.datasets) == ({"m1": 1, "m0": 2}, 2)
    assert rank_methods([seeds]) is None


def test_identical_scores_are_no_evidence_even_if_they_beat_constant():
    assert rank_methods([[scoring({"a": 0.3, "b": 0.1 + 0.2, "constant": 0.5})]] * 8).test.p_value == 1
