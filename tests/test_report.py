import csv
import math
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from made_up import SAVED, VERDICT, make_findings, make_result
from pages import Page

from secateur.config.loading import experiments
from secateur.config.schema import Config, SelectionSection
from secateur.figures.catalogue import charts_of
from secateur.methods.catalogue import METHODS
from secateur.report import page, wording
from secateur.report.formula_text import abridged
from secateur.scoring.metrics import METRICS
from secateur.workflow.plan import Planner

ROOT = Path(__file__).parents[1]


def with_verdict(**changes):
    return make_findings(verdict=replace(VERDICT, **changes))


def test_the_page_opens_with_the_answer():
    answer = Page.of(make_result()).before("Words used here")
    for words in (
        "Ship rse-soft: 2 of 40 models",
        "Expected error (lower is better)",
        "It depends most on income and a column with a long name",
        "0.0800 to 0.1200",
        "constant, scores 0.5000",
        "The best single model is knn(<k>). That one is 5 times faster than the shipped model.",
        "12 µs a row in a batch One row alone takes 55 µs",
        "8 times faster than the whole pool",
    ):
        assert words in answer
    assert "does not beat" not in answer and "rows of your data" not in answer


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_every_chart_is_on_the_page(task):
    result = make_result(findings=make_findings(task=task))
    panels = sum(map(len, charts_of(result.findings, result.drivers).values()))
    assert Page.of(result).values("class").count("panel") == panels


def test_the_answer_says_when_nothing_beats_constant_and_when_training_rows_ship():
    saved = replace(SAVED, training_rows={"knn(<k>)": 1234})
    result = make_result(findings=with_verdict(beats_constant=False), saved=saved)
    answer = Page.of(result).before("Words used here")
    assert "does not beat giving every row the same answer" in answer
    assert "contains rows of your data" in answer and "1,234 training rows" in answer
    overview = Page.of(result, make_result("other")).tables["Result"]
    assert [("Does not beat" in row[2], "your data" in row[1]) for row in overview] == [(1, 1), (0, 0)]


def test_the_table_of_methods_has_constant_and_the_answers_size():
    rows = {row[0]: row[1:] for row in Page.of(make_result()).tables["Method"]}
    assert rows["constant"][0] == "0.5000"
    assert rows["rse-soft"] == ["0.1000", "0.0100", "2", "10"]


def test_faster_models_are_listed_once_each_with_what_would_ship():
    shown = Page.of(make_result())
    assert shown.tables["Setting"] == [
        ["max_latency: 0.75", "0.1020", "2", "0.7"],
        ["--max-latency 0.75 14 times faster"],
        ["max_models: 1", "0.1500", "1", "2"],
        ["--max-models 1 5 times faster"],
        ["The shipped model", "0.1000", "2", "10"],
        ["rse-soft"],
    ]
    assert "max_latency: 0.75 gives a model that is an estimated 14 times" in shown.before("Words used here")


@pytest.mark.parametrize("changes", [{"interval": (0.099, 0.101)}, {"score": 0.09, "interval": (0.0, 0.2)}])
def test_a_faster_model_that_is_surely_or_much_worse_is_not_suggested(changes):
    assert "If time matters" not in Page.of(make_result(findings=with_verdict(**changes))).text


def test_regression_shows_its_residuals_and_coverage():
    shown = Page.of(make_result(findings=make_findings(task="regression")))
    assert shown.tables["Level"][1] == ["90%", "88.7%", "88.7%", "88.7%", "300,000"]
    # The noise is normal with a deviation of 100,000, of which 0.674 is the median size.
    half = shown.text.partition("half of its predictions were within ")[2].split()[0]
    assert int(half.replace(",", "")) == pytest.approx(67_400, rel=0.15)


def test_a_row_says_what_else_must_change_for_its_limit_to_hold():
    result = make_result(**{"selection.max_models": 5})
    shown = Page.of(result, config={"ship": "greedy", "selection": {"max_models": 3, "max_latency": 12.5}})
    assert shown.tables["Setting"][1][0].startswith("--max-latency 0.75 --ship rse-soft")
    assert "first remove max_models: 5 and max_latency: 12.5." in shown.text


def test_a_new_method_and_metric_need_only_their_entries(monkeypatch):
    monkeypatch.setitem(METRICS, "new", replace(METRICS["f1"], name="new", label="novelty"))
    monkeypatch.setitem(METHODS, "fresh", replace(METHODS["svm"], description="Just in.", marker="*"))
    findings = make_findings(metric="new")
    for name in ("summary", "folds"):
        findings.tables[name].append({**findings.tables[name][-1], "method": "fresh"})
    shown = Page.of(make_result(findings=findings))
    assert "Expected novelty (higher is better)" in shown.text and "Just in." in shown.text


def test_the_page_is_offline_and_its_links_land():
    config = {"datasets": [{"url": "https://me:secret@example.org/a.csv?token=secret"}]}
    shown = Page.of(make_result("a"), make_result("b"), config=config)
    assert not shown.values("src")
    assert {link.removeprefix("#") for link in shown.values("href")} <= set(shown.values("id"))
    assert not any(mark in shown.html for mark in ("<script", "url(", "@import", "secret"))
    assert "https://example.org/a.csv" in shown.text


def test_names_stay_text():
    name = '"><blink>日本語 $x$ {{ 1 }} %s {0}'
    findings = make_findings(target=name, classes=[name, name], notes=[name], terms=[name])
    findings.tables["failures"] = [{"model": name, "reason": name}]
    results = [make_result(name, findings, pool=pool) for pool in (name, "b")]
    shown = Page.of(*results, config={name: name})
    assert "blink" not in [tag for tag, _ in shown.tags]
    assert shown.text.count(name) >= 2 * 12


def test_every_setting_includes_those_not_set():
    (experiment,), planner = experiments({"datasets": [{"bundled": "phoneme"}]}, ROOT), Planner(ROOT)
    config = planner.report([experiment], {"phoneme": planner.experiment(experiment)}).settings.config
    html = Page.of(make_result(), config=config).html
    shown = yaml.safe_load(html[html.rindex("<pre>") + 5 : html.rindex("</pre>")].replace("&#39;", "'"))
    assert set(Config.model_fields) - set(shown) == {"results", "downloads", "code_folder"}
    assert list(shown["selection"]) == list(SelectionSection.model_fields)
    assert shown["selection"]["max_models"] is None


def test_a_long_formula_loses_only_its_least_terms():
    sums = [[f"score({c}) = 1", *(f"    - {t} * z(x{t})" for t in range(500))] for c in "abc"]
    definitions = ["where", *(f"    z(x{t}) = (x{t} - 1) / 2" for t in range(500))]
    lines = abridged("\n".join([*sums[0], *sums[1], *sums[2], *definitions]))
    assert lines[-501:] == definitions
    for own in sums:
        start = lines.index(own[0])
        assert lines[start : start + 135] == [*own[:134], "    … and 367 more terms, in formula.txt"]


def test_only_the_notation_in_use_is_explained():
    shown = Page.of(make_result(findings=make_findings(terms=["[kind = new]"])))
    assert "[a = b] is 1 for a row" in shown.text and "z(a)" not in shown.text


@pytest.mark.parametrize(
    ("changes", "headline", "words"),
    [
        ({}, "Better, beyond noise", "ahead of the best single model by 0.0200"),
        ({"lead_interval": (-0.01, 0.05)}, "Within noise", "-0.0100 to 0.0500"),
        ({"lead": -0.02, "lead_interval": (-0.05, 0.01)}, "Within noise", "behind"),
        ({"lead": -0.02, "lead_interval": (-0.03, -0.01)}, "Worse, beyond noise", "0.0100 to 0.0300"),
        ({"lead": 1e-17, "lead_interval": (-0.01, 0.01)}, "No difference", "the same"),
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
    ("changes", "sentence"),
    [
        ({"latency": 160.0}, "By estimate, it is 2 times slower than the whole pool of 40 models."),
        ({"latency": 79.0}, "By estimate, it is about as fast as the whole pool of 40 models."),
        ({"latency": 0.0}, ""),
        ({"size": 40}, "It keeps the whole pool."),
        ({"method": "grafting", "pool_size": None, "pool_latency": None}, ""),
    ],
)
def test_the_saving_in_words(changes, sentence):
    assert wording.against_pool(with_verdict(**changes)) == sentence


@pytest.mark.filterwarnings("error")
def test_missing_values_never_show_as_nan():
    verdict = replace(VERDICT, score=math.nan, interval=(math.nan, math.nan), settings={"lam": math.inf})
    findings = make_findings(folds=1, terms=[], metric="auc", verdict=verdict)
    for rows in findings.tables.values():
        for row in rows:
            row |= {name: math.nan for name in ("auc", "recall", "precision", "lift") if name in row}
    shown = Page.of(make_result(findings=findings, saved=replace(SAVED, latency=None)))
    assert not {"nan", "nan%", "inf"} & set(shown.text.replace(".", " ").split())
    assert "nan" not in "".join(shown.values("d") + shown.values("style"))
    assert "No term was worth keeping" in shown.text


def test_seeds_do_not_count_as_data_sets():
    shown = Page.of(*(make_result(dataset, seed=seed) for dataset in "ab" for seed in range(4)))
    assert "read these as a description only" in shown.text
    assert "Scores by variant" in shown.text


def test_many_results_keep_the_main_charts_only(monkeypatch):
    monkeypatch.setattr(page, "MOST_PANELS", 21)
    shown = Page.of(*(make_result(f"set{dataset}") for dataset in range(7)))
    assert shown.values("class").count("panel") == 21 + 1
    assert shown.text.count("Each method's test score.") == 7
    assert "Over 7 data sets the methods differ by more than chance" in shown.text
    assert "only in each result's figures folder: thresholds" in shown.text


def test_the_overview_has_the_columns_of_every_task(tmp_path):
    regression = make_findings(grafting=False, metric="rmse", task="regression")
    page.write_report(
        [make_result("a", rates=[0.5]), make_result("b", regression, rates=[0.9])], {}, tmp_path
    )
    with (tmp_path / "overview.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    assert list(rows[0])[:5] == ["name", "dataset", "rates", "method", "error"]
    assert [row["dataset"] for row in rows] == ["a"] * 6 + ["b"] * 4
    assert (rows[7]["rates"], rows[7]["error"], rows[7]["rmse"]) == ("[0.9]", "", "0.1")
