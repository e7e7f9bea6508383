import csv
import math
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats
from test_figures import VERDICT, make_findings

from secateur.figures.catalogue import FIGURES
from secateur.figures.critical_difference import cliques
from secateur.report import page, wording
from secateur.report.ranks import rank_methods
from secateur.report.results import Result


class Page(HTMLParser):
    def __init__(self, results, config=None):
        super().__init__()
        self.tags, self.text = [], ""
        self.html = page.render(results, config or {})
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


@pytest.fixture
def result(tmp_path):
    (tmp_path / "embedded").mkdir()
    for name in FIGURES:
        (tmp_path / "embedded" / f"{name}.svg").write_text("<svg/>".ljust(100))

    def make(dataset="data", findings=None, **variant):
        name = "_".join(map(str, [dataset, *variant.values()]))
        return Result(name, {"dataset": dataset, **variant}, findings or make_findings(), tmp_path)

    return make


def scoring(scores, metric="error"):
    summary = [{"method": f"m{m}", metric: score} for m, score in enumerate(scores)]
    return make_findings(metric=metric, tables={"summary": summary})


def test_the_page_opens_with_the_answer_and_shows_every_figure(result):
    shown = Page([result()])
    answer = shown.text[: shown.text.index("Methods compared")]
    for words in ("Ship rse-soft: 2 of 40 models", "0.0800 to 0.1200", "8 times faster", "more than noise"):
        assert words in answer
    assert len(shown.values("src")) == len(FIGURES)
    assert shown.text.index("own._Own()") < shown.text.index("knn(<k>)")


def test_the_page_is_offline_and_its_links_land(result):
    config = {"datasets": [{"url": "https://me:secret@example.org/a.csv?token=secret"}]}
    shown = Page([result("a"), result("b")], config)
    assert all(source.startswith("data:") for source in shown.values("src"))
    assert {link.removeprefix("#") for link in shown.values("href")} <= {"data:,", *shown.values("id")}
    assert not any(mark in shown.html for mark in ("<script", "url(", "@import", "secret"))
    assert "https://example.org/a.csv" in shown.text


def test_names_stay_text(result):
    name = '"><blink>日本語 $x$ {{ 1 }}'
    findings = make_findings(target=name, classes=[name, name], notes=[name], terms=[name])
    findings.tables["failures"] = [{"model": name, "reason": name}]
    shown = Page([result(name, findings, pool=name), result(name, findings, pool="b")], {name: name})
    assert "blink" not in [tag for tag, _ in shown.tags]
    assert shown.text.count(name) >= 2 * 6


@pytest.mark.parametrize(
    ("changes", "headline", "words"),
    [
        ({}, "Better, beyond noise", "ahead of the best single model by 0.0200"),
        ({"lead_interval": (-0.01, 0.05)}, "Within noise", "-0.0100 to 0.0500"),
        ({"lead": -0.02, "lead_interval": (-0.05, 0.01)}, "Within noise", "behind"),
        ({"lead": -0.02, "lead_interval": (-0.03, -0.01)}, "Worse, beyond noise", "0.0100 to 0.0300"),
        ({"lead": 0.0, "lead_interval": (0.0, 0.0)}, "No difference", "the same"),
        ({"method": "best-single"}, "The same model", "no lead"),
        ({"lead": None, "lead_interval": None}, "Not compared", "Without a pool"),
        ({"lead": math.nan, "lead_interval": (math.nan, math.nan)}, "Not compared", "No test fold"),
    ],
)
def test_the_lead_in_words(changes, headline, words):
    found, sentence = wording.lead(make_findings(verdict=replace(VERDICT, **changes)))
    assert found == headline
    assert words in sentence


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({"latency": 160.0}, "2 times slower"),
        ({"latency": 79.0}, "About as fast"),
        ({"latency": 0.0}, "Fewer models"),
        ({"size": 40}, "Nothing saved"),
        ({"method": "grafting", "pool_size": None, "pool_latency": None}, "No pool"),
    ],
)
def test_the_saving_in_words(changes, headline):
    assert wording.saving(make_findings(verdict=replace(VERDICT, **changes)))[0] == headline


def test_missing_values_never_show_as_nan(result):
    verdict = replace(VERDICT, score=math.nan, interval=(math.nan, math.nan), settings={"lam": math.inf})
    shown = Page([result(findings=make_findings(folds=1, terms=[], verdict=verdict))])
    assert not {"nan", "inf", "None"} & set(shown.text.replace(".", " ").split())
    assert "No term was worth keeping" in shown.text


def test_ranks_and_friedman_match_scipy_with_ties():
    scores = np.random.default_rng(0).integers(4, size=(12, 5)) + np.arange(5) // 2
    ranking = rank_methods([[scoring(row)] for row in scores])
    expected = stats.rankdata(scores, axis=1).mean(axis=0)
    assert [ranking.ranks[f"m{m}"] for m in range(5)] == pytest.approx(expected)
    assert list(ranking.ranks.values()) == sorted(ranking.ranks.values())
    assert ranking.p_value == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)


@pytest.mark.parametrize("methods", [2, 4, 10])
def test_the_critical_difference_matches_a_simulated_range(methods):
    normals = np.random.default_rng(0).normal(size=(200_000, methods))
    # A mean rank over 14 data sets has this standard error, as far as differences are concerned.
    error = math.sqrt(methods * (methods + 1) / 12 / 14)
    difference = rank_methods([[scoring(range(methods))]] * 14).difference
    assert difference == pytest.approx(np.quantile(np.ptp(normals, axis=1), 0.95) * error, rel=0.01)


def test_variants_are_averaged_first_and_only_shared_methods_are_ranked():
    seeds = [scoring([0.1, 0.2, 0.0]), scoring([0.1, 0.2, 0.0]), scoring([0.9, 0.2, math.nan])]
    ranking = rank_methods([seeds, [scoring([0.6, 0.9, 1.0], "auc")]])
    assert (ranking.ranks, ranking.left_out, ranking.datasets) == ({"m1": 1, "m0": 2}, ["m2"], 2)
    assert rank_methods([seeds]) is None


def test_identical_scores_are_no_evidence():
    assert rank_methods([[scoring([0.3, 0.1 + 0.2])]] * 8).p_value == 1


def test_bars_join_only_the_longest_runs():
    assert cliques([1.0, 1.5, 1.9, 2.6, 5.0], 1.0) == [(0, 2), (2, 3)]


def test_seeds_do_not_count_as_data_sets(result):
    shown = Page([result(dataset, seed=seed) for dataset in "ab" for seed in range(4)])
    assert "With 2 data sets there are too few" in shown.text
    assert "Scores by variant" in shown.text


def test_many_results_keep_the_main_figures_only(result, monkeypatch):
    monkeypatch.setattr(page, "FIGURE_BYTES", 2 * 48 * 100)
    shown = Page([result(f"set{dataset}", seed=seed) for dataset in range(16) for seed in range(3)])
    assert len(shown.values("src")) == 2 * 48 + 1
    assert shown.values("alt").count("Each method's test score and size.") == 48
    assert "Over 16 data sets the methods differ by more than chance" in shown.text
    assert "only in each result's figures folder: terms" in shown.text


def test_the_overview_has_the_columns_of_every_task(result, tmp_path):
    regression = make_findings(grafting=False, metric="rmse", task="regression")
    page.write_report([result("a", rates=[0.5]), result("b", regression, rates=[0.9])], {}, tmp_path)
    with (tmp_path / "overview.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    assert list(rows[0])[:5] == ["name", "dataset", "rates", "method", "error"]
    assert [row["dataset"] for row in rows] == ["a"] * 5 + ["b"] * 3
    assert (rows[5]["rates"], rows[5]["error"], rows[5]["rmse"]) == ("[0.9]", "", "0.1")
