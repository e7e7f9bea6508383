import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from projects import ROOT, TINY, call, program, table

from secateur import load, select_weights
from secateur.cli.main import main

FORMS = {
    "semicolons": lambda frame: frame.to_csv(index=False, sep=";", decimal=","),
    "BOM and CRLF": lambda frame: "\ufeff" + frame.to_csv(index=False, lineterminator="\r\n"),
    "title": lambda frame: "Customers, by month\n\n" + frame.to_csv(index=False),
    "blank rows": lambda frame: frame.to_csv(index=False).replace("\n", "\n\n", 5),
    "padding": lambda frame: frame.to_csv(index=False).replace(",", " , "),
    "question marks": lambda frame: frame.to_csv(index=False, na_rep="?"),
    "NA": lambda frame: frame.to_csv(index=False, na_rep="NA"),
}


def customers():
    frame = table().rename(columns={"target": "churned"})
    return frame.assign(c=frame.c.mask(frame.index % 9 == 0), key=[f"k{row}" for row in frame.index])


def oof(labels=("no", "yes"), seed=0):
    random, y = np.random.default_rng(seed), np.arange(300) % 2
    scores = 2 * y[:, None] - 1 + random.normal(size=(300, 4)) * [1, 1.2, 2, 9]
    return (
        pd.DataFrame(1 / (1 + np.exp(-scores)), columns=list("pqrs")).round(5).assign(y=np.array(labels)[y])
    )


@pytest.fixture
def secateur(capsys, tmp_path, monkeypatch):
    """Call the command in this process. A DataFrame among the words is saved, and its file named instead."""
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        words = list(words)
        for at, word in enumerate(words):
            if isinstance(word, pd.DataFrame):
                words[at] = f"input{at}.csv"
                word.to_csv(words[at], index=False)
        assert main(list(map(str, words))) == code
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out else None, err

    return run


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "an été"
    folder.mkdir()
    customers().to_csv(folder / "my churn.csv", index=False)
    (folder / "tiny.yaml").write_text(yaml.safe_dump(TINY))
    command = [program("secateur"), "run", "my churn.csv", "--target", "churned", "--id", "key"]
    command += ["--config", "tiny.yaml", "--cores", "2"]
    return folder / "results", [call(*command, cwd=folder).stdout for _ in range(2)]


def test_run_leaves_a_report_and_a_model_and_then_does_nothing(trained):
    results, (first, second) = trained
    assert (results / "report.html").stat().st_size > 10_000
    assert {"error", "f1", "auc", "log_loss", "size", "error_sd"} < set(
        pd.read_csv(results / "my churn/summary.csv")
    )
    assert "train batch" in first and "train batch" not in second
    assert all(
        "Ship " in output and str(results / "my churn" / "figures") in output for output in (first, second)
    )


def test_predict_gives_ids_labels_and_probabilities(trained, secateur):
    model, frame = trained[0] / "my churn/model", customers()
    predicted, _ = secateur("predict", model, frame.drop(columns="churned").iloc[:, ::-1].assign(more=1))
    assert list(predicted) == ["key", "prediction", "probability_no", "probability_yes"]
    pd.testing.assert_frame_equal(predicted, load(model).predict_frame(frame))
    assert len(secateur("predict", model, frame[:1].assign(a=None))[0]) == 1
    assert "'a'" in secateur("predict", model, frame.drop(columns="a"), code=2)[1]
    assert "not a saved model" in secateur("predict", model.parent, frame, code=2)[1]


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_same_result(trained, secateur, tmp_path, form):
    for words, frame in (
        (["predict", trained[0] / "my churn/model"], customers()),
        (["blend", "--target", "y"], oof()),
    ):
        (tmp_path / "saved.csv").write_text(FORMS[form](frame), encoding="utf-8", newline="")
        pd.testing.assert_frame_equal(secateur(*words, "saved.csv")[0], secateur(*words, frame)[0])


def test_a_misspelt_target_lists_the_nearest_columns(secateur, tmp_path):
    for command in ("run", "blend"):
        assert "'churned'" in secateur(command, customers(), "--target", "churnd", code=2)[1]
    assert "nowhere.csv" in secateur("run", "nowhere.csv", code=2)[1]
    assert not (tmp_path / "results").exists()


def test_an_error_inside_a_job_reaches_the_terminal_without_a_traceback(tmp_path):
    table().assign(w=-1).to_csv(tmp_path / "t.csv", index=False)
    done = call(program("secateur"), "run", "t.csv", "--weight", "w", cwd=tmp_path, check=False)
    assert done.returncode and "Traceback" not in done.stdout
    assert "needs a weight of 0 or more" in "".join(done.stdout.splitlines()[-6:])


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (3, 11)])
def test_blend_prints_the_librarys_weights(secateur, labels):
    frame = oof(labels)
    weights, said = secateur(
        "blend", frame.assign(twin=frame.p, gaps=frame.q.mask(frame.index == 3)), "--target", "y"
    )
    expected = select_weights(frame[list("pqrs")], frame.y).weights
    ours = dict(weights.replace("twin", "p").to_numpy())
    assert ours == pytest.approx({name: w for name, w in zip("pqrs", expected, strict=True) if w})
    blend, single = map(float, re.search(r"blend ([\d.]+) .* model ([\d.]+)\.", said).groups())
    assert blend < single and "'gaps'" in said


def test_blend_takes_features_a_cap_and_test_predictions(secateur):
    test, options = (
        oof(seed=1),
        ["--max-models", 2, "--output", "out.csv", "--features", table(300).iloc[:, :3]],
    )
    weights, _ = secateur("blend", oof(), "--target", "y", "--test", test.iloc[:, ::-1], *options)
    assert len(weights) == 2
    np.testing.assert_allclose(
        pd.read_csv("out.csv").probability_yes, test[weights.model] @ weights.weight.to_numpy()
    )


def test_blend_takes_classes_values_hard_labels_and_a_pool_of_one(secateur):
    y, random = np.arange(90) % 3, np.random.default_rng(0)
    good = pd.DataFrame(0.7 * np.eye(3)[y] + 0.1, columns=["good:a", "good:b", "good:c"])
    frame = good.assign(hard=random.choice(list("abc"), 90), target=np.array(list("abc"))[y])
    assert secateur("blend", frame)[0].model[0] == "good"
    values = pd.DataFrame({"low": 10.0 * y - 1, "high": 10.0 * y + 1, "target": 10 * y})
    assert secateur("blend", values)[0].weight.tolist() == pytest.approx([0.5, 0.5])
    assert secateur("blend", oof()[["s", "y"]], "--target", "y")[0].weight.tolist() == [1]


def test_init_copies_the_workflow_and_overwrites_nothing(tmp_path, capsys):
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "Snakefile").read_bytes() == (ROOT / "Snakefile").read_bytes()
    (tmp_path / "config.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 2
    assert (
        tmp_path / "config.yaml"
    ).read_text() == "mine" and "Nothing was changed" in capsys.readouterr().err


def test_importing_loads_no_heavy_library():
    names = "from secateur import select_weights, load, GraftingClassifier, SelectiveEnsembleClassifier"
    loaded = call(sys.executable, "-c", f"{names}; import sys; print(*sys.modules)").stdout.split()
    assert not {"xgboost", "cvxpy", "matplotlib", "snakemake"} & set(loaded)
