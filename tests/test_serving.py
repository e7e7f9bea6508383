"""A saved model where it is served: each recipe of docs/serving.md, threads, forks and other Pythons."""

import json
import multiprocessing
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from http.client import HTTPConnection
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from projects import ROOT, Project, call, table
from sklearn.inspection import partial_dependence, permutation_importance

from secateur import load
from secateur.cli.main import main

SAVED = ROOT / "tests" / "saved"
PAGE = (ROOT / "docs" / "serving.md").read_text(encoding="utf-8")
ROWS = [
    {"tenure": 3, "contract": "Monthly", "signed": "2024-05-17"},
    {"tenure": None, "contract": "Yearly", "signed": None},
]
OLDEST_PYTHON, NEWEST_PYTHON = "3.11", "3.15"
# Predict each saved fixture from dicts, and say which heavy libraries that imported.
PREDICT_FIXTURES = """
import csv, json, sys, warnings, secateur
warnings.simplefilter("ignore")
rows = list(csv.DictReader(open(sys.argv[1])))
models = [secateur.load(folder) for folder in sys.argv[2:]]
found = [(model.predict_proba if len(model.classes_) else model.predict)(rows).tolist() for model in models]
heavy = {"sklearn", "xgboost", "skops", "pandas", "pyarrow"} & set(sys.modules)
print(json.dumps([found, sorted(heavy)]))
"""


def customers(rows=150):
    frame = table(rows)
    signed = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows) % 300, "D")
    return pd.DataFrame(
        {
            "customer": [f"c{row}" for row in range(rows)],
            "tenure": (24 + 9 * frame.a).round(),
            "contract": np.where(frame.b > 0, "Monthly", "Yearly"),
            "signed": signed.strftime("%Y-%m-%d"),
            "target": frame.target,
        }
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the page's model, and each of its code blocks in the file that its first line names."""
    folder = tmp_path_factory.mktemp("site")
    project = Project(folder / "project", customers(), {"id": "customer"}, branches="rse", ship="rse-soft")
    shutil.copytree(project.inline().model, folder / "model")
    for code, name in re.findall(r"```\w+\n((?:#|//) (\S+)\n.*?)```", PAGE, re.DOTALL):
        (folder / name).write_text(code)
    return folder


def shell(script, folder, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return call("bash", "-e", script, cwd=folder, env=os.environ | {"PATH": path} | variables)


def assert_fixtures_predict(python, **options):
    folders = sorted(path.parent for path in SAVED.glob("*/*/manifest.json"))
    done = call(python, "-c", PREDICT_FIXTURES, SAVED / "version-1" / "new.csv", *folders, **options)
    found, heavy = json.loads(done.stdout)
    assert not heavy
    assert {folder.parent.name for folder in folders} == {"version-1", "version-2"}
    for folder, predictions in zip(folders, found, strict=True):
        expected = pd.read_csv(folder.with_suffix(".csv"))
        probabilities = expected.filter(like="probability_")
        np.testing.assert_allclose(
            predictions, expected.prediction if probabilities.empty else probabilities, atol=1e-5
        )


def test_dicts_are_predicted_without_the_training_libraries():
    assert_fixtures_predict(sys.executable)


def test_the_first_example(site, capsys):
    with chdir(site):
        names = runpy.run_path("example.py")
    assert str(names["model"].predict_proba(pd.DataFrame(ROWS[:1]))) in capsys.readouterr().out


def test_the_service_answers_rows_and_explains_mistakes(site):
    with chdir(site):
        app = runpy.run_path("service.py")["app"]

    def post(body):
        statuses, data = [], json.dumps(body).encode()
        answer = app(
            {"wsgi.input": BytesIO(data), "CONTENT_LENGTH": len(data)}, lambda s, _: statuses.append(s)
        )
        return statuses[0], json.loads(b"".join(answer))

    expected = load(site / "model").predict_proba(pd.DataFrame(ROWS))[:, 1]
    assert [row["yes"] for row in post(ROWS)[1]] == pytest.approx(expected)
    status, answer = post({"tenure": 3})
    assert status.startswith("400") and "'contract'" in answer["error"]
    assert post(7)[0].startswith("400")


def test_the_batch_job(site):
    frame = customers(45_000).drop(columns="target")
    frame.loc[[5, 44_000], "contract"] = "Weekly"
    frame.loc[30_000] = None
    frame.to_csv(site / "customers.csv", index=False)
    assert "'Weekly' (2)" in shell("nightly.sh", site).stdout
    with pytest.warns(UserWarning, match="Weekly"):
        expected = load(site / "model").predict_frame(frame)
    pd.testing.assert_frame_equal(pd.read_csv(site / "scores.csv"), expected)


def test_a_late_error_names_its_row(site, capsys):
    frame = customers(45_000).astype({"tenure": object})
    frame.loc[43_210, "tenure"] = "long"
    frame.to_csv(site / "faulty.csv", index=False)
    assert main(["predict", str(site / "model"), str(site / "faulty.csv")]) == 2
    assert "43,211" in capsys.readouterr().err


def test_predict_frame_keeps_the_index(site):
    frame = customers().sample(frac=1, random_state=0)
    joined = frame[["customer"]].join(
        load(site / "model").predict_frame(frame).rename(columns={"customer": "customer_predicted"})
    )
    assert joined.customer.equals(joined.customer_predicted)


def test_scikit_learn_can_inspect_a_model(site):
    model, frame = load(site / "model"), customers()
    X, y = frame.drop(columns="target"), frame.target
    for scoring in (None, "roc_auc"):
        importance = permutation_importance(
            model, X, y, scoring=scoring, n_repeats=2, random_state=0
        ).importances_mean
        assert importance[0] == 0 and X.columns[importance.argmax()] == "tenure"
    curve = partial_dependence(model, X, ["tenure"], grid_resolution=3)
    expected = [model.predict_proba(X.assign(tenure=value))[:, 1].mean() for value in curve.grid_values[0]]
    np.testing.assert_allclose(curve.average[0], expected)


def test_scikit_learn_can_inspect_a_regression():
    model, X = (
        load(SAVED / "version-1" / "regression"),
        pd.read_csv(SAVED / "version-1" / "new.csv").assign(town="Bath"),
    )
    assert model.score(X, model.predict(X)) == 1
    curve = partial_dependence(model, X, ["a"], custom_values={"a": [0.5]})
    assert curve.average.item() == pytest.approx(model.predict(X.assign(a=0.5)).mean())


@pytest.mark.filterwarnings("ignore:Column 'town'", "ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_share_a_model():
    folder = SAVED / "version-1" / "multiclass"
    rows = pd.read_csv(SAVED / "version-1" / "new.csv").to_dict("records") * 20
    model, expected = load(folder), load(folder).predict_proba(rows)

    def check(count):
        np.testing.assert_allclose(model.predict_proba(rows[:count]), expected[:count])

    children = [
        multiprocessing.get_context("fork").Process(target=check, args=[240], daemon=True) for _ in range(3)
    ]
    with ThreadPoolExecutor(4) as threads:
        running = threads.map(check, [1, 240, 7, 100] * 10)
        for child in children:
            child.start()
        list(running)
    for child in children:
        child.join(120)
    assert [child.exitcode for child in children] == [0, 0, 0]


@pytest.mark.slow
def test_nothing_needs_to_be_writable(site, tmp_path):
    (tmp_path / "file").touch()
    source = shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    before = set(tmp_path.rglob("*"))
    # No folder can be made below a file, even by root.
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "file" / "below"))
    variables |= {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": "1"}
    printed = call(sys.executable, "example.py", cwd=site, env=os.environ | variables).stdout
    assert str(load(site / "model").predict_proba(ROWS[0])) in printed
    assert set(tmp_path.rglob("*")) == before


def interpreter(version, folder):
    """That Python from the path, from pyenv, or else from conda-forge."""
    installed = [
        shutil.which(f"python{version}"),
        *Path.home().glob(f".pyenv/versions/{version}.*/bin/python"),
    ]
    for python in filter(None, installed):
        if not call(python, "--version", check=False).returncode:
            return Path(python)
    if not (conda := shutil.which("micromamba") or shutil.which("conda")):
        pytest.skip(f"needs python{version}, micromamba or conda")
    call(
        conda,
        "create",
        "--yes",
        "--prefix",
        folder,
        "--override-channels",
        "-c",
        "conda-forge",
        f"python={version}",
    )
    return folder / "bin" / "python"


@pytest.mark.slow
@pytest.mark.parametrize("version", [OLDEST_PYTHON, NEWEST_PYTHON])
def test_the_lightest_install_opens_both_formats_and_serves(version, site, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "python3").symlink_to(interpreter(version, tmp_path / "conda"))
    shell(site / "install.sh", tmp_path, SECATEUR=str(ROOT), PATH=f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    light = tmp_path / "light"
    assert [folder.name for folder in light.glob("lib/python3.*")] == [f"python{version}"]
    size = sum(file.stat().st_size for file in (light / "lib").rglob("*") if file.is_file())
    assert size / 1e6 == pytest.approx(int(re.search(r"about (\d+) MB", PAGE)[1]), rel=0.25)
    assert_fixtures_predict(light / "bin" / "python")

    call(light / "bin" / "pip", "install", "gunicorn")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    variables = os.environ | {"PORT": str(port), "PATH": f"{light / 'bin'}:{os.environ['PATH']}"}
    with subprocess.Popen(
        ["bash", "serve.sh"], cwd=site, env=variables, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert any("Listening" in line for line in server.stderr)
            with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
                connection.request("POST", "/", json.dumps(ROWS[0]))
                (answer,) = json.load(connection.getresponse())
        finally:
            server.terminate()
    assert [answer["no"], answer["yes"]] == pytest.approx(load(site / "model").predict_proba(ROWS[0])[0])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_node_runs_the_onnx_file(site):
    shell("export.sh", site)
    # Its install script only fetches the libraries for graphics cards.
    call("npm", "install", "--prefix", site, "--ignore-scripts", "onnxruntime-node")
    answer, model = json.loads(call("node", "predict.mjs", cwd=site).stdout), load(site / "model")
    assert answer["labels"] == model.predict(ROWS).tolist()
    np.testing.assert_allclose(answer["probabilities"], model.predict_proba(ROWS).ravel(), atol=1e-6)
