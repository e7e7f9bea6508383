"""`secateur blend` on tables as people save them, and other tools' logits in a run."""

import io
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from projects import Project, table
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from secateur import load
from secateur.cli.main import main


def predictions(rows=200, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    values = expit(2 * y[:, None] - 1 + random.normal(size=(rows, 3)))
    frame = pd.DataFrame(values, columns=["forest", "boost", "knn"]).round(4)
    return frame.assign(target=np.array(["no", "yes"])[y])


@pytest.fixture
def blend(capsys, tmp_path, monkeypatch):
    """Save a table and blend it. Gives the weights and what was said."""
    monkeypatch.chdir(tmp_path)

    def run(frame, *options, code=0):
        frame.to_csv("oof.csv", index=False)
        assert main(["blend", "oof.csv", *options]) == code
        out, said = capsys.readouterr()
        return dict(pd.read_csv(io.StringIO(out)).to_numpy()) if out else None, said

    return run


def scores(said):
    return [float(each) for each in re.search(r"blend ([\d.]+) .* model ([\d.]+)\.", said).groups()]


def test_each_test_file_gets_its_own_output(blend):
    for seed, name in enumerate(["test.jan.csv", "test.feb.csv.gz"]):
        predictions(10 + seed, seed).to_csv(name, index=False)
        blend(predictions(), "--test", name)
    assert [len(pd.read_csv(f"test.{month}.blend.csv")) for month in ("jan", "feb")] == [10, 11]


def test_an_output_needs_a_test_file(blend):
    assert "--test" in blend(predictions(), "--output", "out.csv", code=2)[1]


def test_a_link_and_a_pipe_are_written_through(blend):
    predictions(5).to_csv("test.csv", index=False)
    Path("link.csv").symlink_to("real.csv")
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    for output in ("link.csv", "pipe"):
        blend(predictions(), "--test", "test.csv", "--output", output)
    with os.fdopen(reader, "rb") as piped:
        assert piped.read() == Path("real.csv").read_bytes()
    assert Path("link.csv").is_symlink() and Path("pipe").is_fifo()


@pytest.mark.parametrize(
    "extra", [["checked", "", "", ""], ["yes", "call 12", "12", "late", "late"], range(200)]
)
def test_remarks_and_row_numbers_are_left_out(blend, extra):
    weights, said = blend(predictions().assign(Remarks=np.resize(extra, 200)))
    assert weights == blend(predictions())[0] and "'Remarks'" in said


def test_an_empty_record_keeps_its_row_and_a_gap_is_named(blend):
    test = predictions(6).drop(columns="target")
    test.mask(test.index.to_series() == 2, axis=0).to_csv("test.csv", index=False)
    weights = pd.Series(blend(predictions(), "--test", "test.csv")[0])
    blended = pd.read_csv("test.blend.csv")
    assert blended.isna().all(axis=1).tolist() == [row == 2 for row in range(6)]
    np.testing.assert_allclose(blended.probability_yes.drop(2), (test[weights.index] @ weights).drop(2))
    test.assign(boost=test.boost.mask(test.index == 4)).to_csv("test.csv", index=False)
    assert re.search("test.csv: .*'boost'.* row 5", blend(predictions(), "--test", "test.csv", code=2)[1])


@pytest.mark.parametrize("cell", ["0.5x", "7.36"])
def test_a_typo_is_blamed_by_column_and_row(blend, cell):
    frame = predictions().astype({"boost": object})
    frame.loc[19, "boost"] = cell
    assert re.search(f"'boost' has '?{cell}'? in row 20", blend(frame, code=2)[1])


def test_predictions_of_the_other_class_need_positive(blend):
    frame = predictions(40).replace({"yes": "churn", "no": "stay"})
    assert re.search("'churn'.*--positive", blend(frame, code=2)[1])
    assert blend(frame, "--positive", "churn")[0] == blend(predictions(40))[0]


def test_copies_of_rows_do_not_flatter_the_score(blend):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.random((60, 80))).add_prefix("m").assign(target=np.arange(60) % 2)
    said = blend(pd.concat([noise] * 5), "--metric", "auc")[1]
    assert "240 rows look like copies" in said and scores(said)[0] < 0.65


def test_class_weighted_models_logits_and_ranks_join_the_blend(blend):
    def disguised(frame):
        odds = np.log(frame[["forest", "boost"]] / (1 - frame[["forest", "boost"]]))
        return frame.assign(forest=expit(odds.forest + 3), boost=odds.boost, knn=frame.knn.rank())

    test = predictions(500, 1)
    disguised(test).to_csv("test.csv", index=False)
    weights, said = blend(disguised(predictions(1000)), "--metric", "auc", "--test", "test.csv")
    assert len(weights) == 3 and "scale of true probabilities" in said and np.diff(scores(said)) < 0
    ideal = roc_auc_score(test.target, test.iloc[:, :3].sum(axis=1))
    assert roc_auc_score(test.target, pd.read_csv("test.blend.csv").probability_yes) > ideal - 0.005


def test_a_miss_cost_moves_the_threshold(blend):
    predictions(seed=1).to_csv("test.csv", index=False)
    said = blend(predictions(), "--miss-cost", "4", "--calibrate", "--test", "test.csv")[1]
    blended = pd.read_csv("test.blend.csv")
    assert "Cross-validated cost" in said
    threshold = float(re.search(r"above a probability of ([\d.]+)\.", said)[1])
    assert threshold < 0.45
    assert ((blended.prediction == "yes") == (blended.probability_yes > threshold)).all()


def test_a_saved_model_takes_another_tools_logits(tmp_path):
    frame = table()
    logits = np.where(frame.target == "yes", 3, -3) + np.random.default_rng(0).normal(size=len(frame))
    project = Project(tmp_path, frame, {"predictions": "oof.csv"}, branches=["rse"])
    pd.DataFrame({"theirs": logits, "Remarks": "checked"}).to_csv(tmp_path / "oof.csv", index=False)
    model = load(project.inline("model").stages["ship"] / "model")
    new = frame.assign(theirs=logits)
    assert np.mean(model.predict(new) == frame.target) > 0.98
    between = new.assign(theirs=np.linspace(-1, 1, len(new)))
    np.testing.assert_allclose(model.predict_proba(between.iloc[-1:]), model.predict_proba(between)[-1:])
