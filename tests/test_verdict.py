"""What ships is what the verdict says."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from projects import TINY, Project, table

from secateur import load
from secateur.evaluation.output import describe


def said(project):
    return (project.stages["evaluate"] / "verdict.txt").read_text()


def rare(rows=1500, share=0.05, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    risk = frame.a + random.normal(size=rows)
    return frame.assign(
        target=np.where(risk > np.sqrt(2) * {0.05: 1.645, 0.3: 0.524}[share], "fraud", "honest")
    )


def test_a_formula_learns_from_the_newest_block(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=500), "day": np.arange(500)})
    # The slope is 1 in the first four of five blocks and 4 in the last, which makes 1.6 over all rows.
    frame["target"] = np.where(frame.day >= 400, 4, 1) * frame.a + random.normal(0, 0.1, 500)
    model = load(Project(tmp_path, frame, {"time": "day"}, branches="grafting").inline().model)
    newest = frame[400:]
    assert np.polyfit(newest.a, model.predict(newest), 1)[0] > 1.25


@pytest.mark.parametrize("ship", ["grafting", "grafting-rows", "grafting-features"])
def test_max_terms_holds_for_what_ships(tmp_path, ship):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 12))).add_prefix("x")
    frame["target"] = frame.sum(axis=1) + random.normal(size=400)
    grafting = {**TINY["grafting"], "max_terms": 4, "bags": 6, "counts": [6]}
    project = Project(tmp_path, frame, branches="grafting", grafting=grafting, ship=ship).inline("tables")
    assert 0 < len(project.table("terms")) == project.findings.verdict.size <= 4
    assert project.table("summary")["size"].max() <= 4


def test_a_clearly_better_formula_ships_from_a_small_table(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 4)), columns=list("abcd"))
    frame["target"] = 2 * frame.a * frame.b + random.normal(0, 0.5, 200)
    verdict = Project(tmp_path, frame).inline("tables").findings.verdict
    assert {method.partition("-")[0] for method in (verdict.method, *verdict.chosen)} == {"grafting"}
    assert verdict.score < 0.7


def test_the_verdict_says_whose_score_it_quotes(tmp_path):
    findings = Project(tmp_path, ship="rse-soft").inline("tables").findings
    own = next(row["error"] for row in findings.tables["summary"] if row["method"] == "rse-soft")
    assert findings.verdict.score == pytest.approx(own) and "each fold chose" not in describe(findings)
    mixed = replace(findings.verdict, chosen=["grafting", "grafting", "rse-soft"], score=0.4)
    text = describe(replace(findings, verdict=mixed))
    assert "grafting in 2 and rse-soft in 1 of 3" in text and f"rse-soft scored {own:.4f}" in text


def test_the_default_finds_a_rare_class_and_says_so(tmp_path):
    project, new = Project(tmp_path, rare()).inline(), rare(4000, seed=1)
    found = load(project.model).predict(new)[new.target == "fraud"]
    assert project.findings.metric == "balanced_accuracy" and np.mean(found == "fraud") > 0.6
    assert "are 'fraud'" in said(project) and "does not beat" not in said(project)
    assert project.table("summary").set_index("method").balanced_accuracy["constant"] == 0.5


def test_a_low_error_that_flags_nobody_is_called_no_better_than_constant(tmp_path):
    project = Project(tmp_path, rare(), metric="error", branches="rse").inline("tables")
    assert "does not beat `constant`" in said(project)


def test_miss_cost_sets_the_threshold(tmp_path):
    options = {"branches": "rse", "miss_cost": 5}
    project, new = (
        Project(tmp_path, rare(share=0.3), {"positive": "fraud"}, **options).inline(),
        rare(5000, 0.3, 1),
    )
    model, fraud = load(project.model), (new.target == "fraud").to_numpy()
    probability = model.predict_proba(new)[:, 1]
    costs = {
        cut: np.mean(np.where(fraud, 5 * (probability <= cut), probability > cut)) for cut in (1 / 6, 0.5)
    }
    assert model.threshold == pytest.approx(1 / 6) and costs[1 / 6] < 0.75 * costs[0.5]
    assert project.findings.metric == "cost" and project.findings.verdict.score == pytest.approx(
        costs[1 / 6], abs=0.06
    )
    with pytest.raises(SystemExit, match="two classes"):
        Project(tmp_path / "amounts", table(labels=()), **options).inline()


@pytest.mark.parametrize(("metric", "centre"), [("rmse", np.mean), ("mae", np.median)])
def test_constant_is_the_best_single_answer(tmp_path, metric, centre):
    frame, test = table(151, ()), table(60, (), seed=1)
    frame["target"] = np.exp(frame.target / 20)
    test["target"] = np.exp(test.target / 20)
    project = Project(tmp_path, frame, {"test": "test.csv"}, metric=metric, branches="rse")
    test.to_csv(tmp_path / "test.csv", index=False)
    summary = project.inline("tables").table("summary").set_index("method")
    assert summary.mae["constant"] == pytest.approx(np.abs(test.target - centre(frame.target)).mean())
