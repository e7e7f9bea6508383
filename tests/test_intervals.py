"""The 95% interval holds the shipped model's score on new rows. benchmarks/intervals.py is the full study."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import every_metric, relative_width, trials
from benchmarks.simulations import Scenario, Study
from secateur.evaluation.scores import Scorer
from secateur.methods.choice import choose
from secateur.methods.contract import Design, Evidence, HeldOut, MethodFit
from secateur.scoring import uncertainty
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import METRICS
from secateur.scoring.uncertainty import Answers, Contest, proven_lead, resample


@pytest.mark.parametrize(
    ("scenario", "metric"),
    [
        (Scenario(300, positives=6), "auc"),
        (Scenario(40, signal=8), "error"),
        (Scenario(200, classes=0, group_rows=20), "mae"),
        (Scenario(210, classes=0, drift="trend"), "rmse"),
        (Scenario(200, classes=0, drift="walk", test_rows=40), "mae"),
    ],
    ids=["rare", "tiny", "grouped", "drifting", "a later test file"],
)
def test_scores_and_leads_are_covered_without_waste(scenario, metric, monkeypatch):
    monkeypatch.setattr(uncertainty, "DRAWS", 60)
    monkeypatch.setattr("benchmarks.simulations.NEW_ROWS", 2000)
    for _, frame in trials(scenario, [METRICS[metric]], range(18)).groupby("kind"):
        assert frame.covered.sum() >= 16
        assert relative_width(frame) < 3


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("drift", [None, "none"])
def test_a_perfect_score_leaves_some_doubt_within_the_metrics_range(classes, drift, monkeypatch):
    monkeypatch.setattr(uncertainty, "DRAWS", 20)
    study = Study(Scenario(70, classes=classes, drift=drift), 0)
    for metric in every_metric(classes):
        scorer = Scorer(study.dataset, metric)
        perfect = [
            replace(each, test=scorer.labels[each.split].targets, fit=replace(each.fit, decision=Decision()))
            for each in study.outcomes(metric, 0)
        ]
        score, (low, high) = scorer.expectation(perfect)
        assert score == pytest.approx(float(metric.higher_is_better))
        assert 0 <= low <= score <= high <= metric.highest(classes) and high - low > 1e-3
        lead, (low, high) = scorer.lead(perfect, perfect)
        assert low < lead == 0 < high


def test_a_test_files_error_has_about_the_binomial_interval():
    study = Study(Scenario(100, test_rows=400), 1)
    score, interval = Scorer(study.dataset, METRICS["error"]).expectation(study.outcomes(METRICS["error"], 0))
    exact = stats.binomtest(round(400 * score), 400).proportion_ci()
    assert interval == pytest.approx(tuple(exact), abs=0.012)


@pytest.mark.parametrize("wild", [1e6, 1e30])
def test_one_wild_label_leaves_the_usual_score_inside_the_interval(wild):
    study, metric = Study(Scenario(300, classes=0), 0), METRICS["rmse"]
    truth = study.dataset.truth.copy()
    truth[7] = wild
    score, (low, high) = Scorer(replace(study.dataset, truth=truth), metric).expectation(
        study.outcomes(metric, 0)
    )
    assert 0 <= low < study.truth(metric, 0) < score < high < np.inf


@pytest.mark.parametrize("groups", [None, np.arange(100_000) // 4])
def test_a_sample_of_many_rows_gives_the_spread_of_them_all(groups):
    random = np.random.default_rng(0)
    labels = Labels.of(random.integers(2, size=100_000).astype(float), None, 2)
    answers = Answers.of(random.random((100_000, 1)), Decision())
    draws = resample(Contest(METRICS["error"], labels, (answers,), groups))
    assert draws.std() == pytest.approx(0.5 / 100_000**0.5, rel=0.15)


@pytest.mark.parametrize(("positives", "proven"), [(2, False), (30, True)])
def test_two_positive_rows_prove_no_lead(positives, proven):
    y = (np.arange(500) < positives).astype(float)
    right, wrong = (Answers.of(each[:, None], Decision()) for each in (y, 1 - y))
    assert (proven_lead(Contest(METRICS["auc"], Labels.of(y, None, 2), (right, wrong))) > 0) == proven


@pytest.mark.parametrize(("good_periods", "shipped"), [(1, "rse-soft"), (6, "grafting")])
def test_in_time_order_a_challenger_must_lead_period_after_period(good_periods, shipped):
    dataset = Study(Scenario(700, classes=0, drift="none"), 0).dataset
    view = dataset.view(dataset.folds.final)
    rows = view.held_rows
    misses = {"rse-soft": 2.0, "grafting": np.where(rows >= 700 - 100 * good_periods, 0, 2.05)}
    fits = {
        name: MethodFit(Design(), Decision(), 1, held_out=HeldOut(rows, (view.y[rows] + miss)[:, None]))
        for name, miss in misses.items()
    }
    assert choose(Evidence(view, METRICS["rmse"]), fits, "auto") == shipped
