"""Nothing of the user's is lost, by real runs of the command."""

import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from projects import POOL, ROOT, TINY, Project, call, program, table

from secateur import load
from secateur.cli.main import main

slow = pytest.mark.slow
SMALL = {**TINY, "pool": POOL[:3], "branches": ["rse"], "training": {"jobs": 1}}
RUN = [program("secateur"), "run", "--config", "small.yaml", "--cores", "2"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table().to_csv("t.csv", index=False)
    (tmp_path / "small.yaml").write_text(yaml.safe_dump(SMALL))
    return tmp_path


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return lambda: all((folder / name).read_text() == "mine" for name in names)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_clearing_refuses_another_programs_cache(folder):
    intact = plant(folder, ".cache/pip/wheel", ".cache/lock")
    assert main(["cache", ".", "--clear"]) == 2
    assert intact() and len(list(folder.glob(".cache/*"))) == 2


def test_init_points_only_to_files_that_it_copies(folder):
    main(["init", "copy"])
    texts = [path for path in folder.glob("copy/**/*") if path.is_file() and path.suffix != ".gz"]
    pattern = r"\b(?:docs|workflow|examples|profiles|envs)/[\w./-]*\w"
    named = {name for path in texts for name in re.findall(pattern, path.read_text(encoding="utf-8"))}
    assert named and not [name for name in named if not (folder / "copy" / name).exists()]


@slow
def test_a_run_and_clearing_share_a_cache_folder_with_other_programs(folder):
    theirs = (
        "pip/" + "0" * 20,
        "lock",
        "nudge",
        "clocks/a",
        "logs/app/a.log",
        "store/a",
        "jobs/a/b",
        "split/a",
    )
    intact = plant(folder / ".cache", *theirs)
    for seed in (0, 1):
        call(*RUN, "t.csv", "--out", ".", "--seed", seed)
    assert len(list(folder.glob(".cache/weights/*"))) == 2
    assert main(["cache", ".", "--clear"]) == 0
    assert intact() and len(list(folder.glob(".cache/weights/*"))) == 1


@slow
def test_retraining_keeps_the_old_model_and_the_users_files_and_never_stops_serving(folder):
    call(*RUN, "t.csv")
    model, rows = folder / "results/t/model", table(seed=1)
    old = load(model).predict_proba(rows).tobytes()
    intact = plant(folder / "results/t", "model/notes.txt", "figures/mine.png")
    table(300).to_csv("t.csv", index=False)
    served = set()
    with ThreadPoolExecutor(1) as runner:
        retraining = runner.submit(call, *RUN, "t.csv")
        while not retraining.done():
            served.add(load(model).predict_proba(rows).tobytes())
            time.sleep(0.02)
    new, said = load(model).predict_proba(rows).tobytes(), retraining.result().stdout
    assert old != new and served <= {old, new} and intact()
    assert load(folder / "results/previous/t-1/model").predict_proba(rows).tobytes() == old
    scores = [(folder / "results" / name / "verdict.txt").read_text() for name in ("previous/t-1", "t")]
    comparison = said[said.index("The earlier model was") :]
    assert all(score.split("Expect ")[1].split(")")[0] in comparison for score in scores)


@slow
def test_a_failed_run_leaves_the_working_results_and_their_cache(folder):
    call(*RUN, "t.csv")
    model, verdict = contents(folder / "results/t/model"), (folder / "results/t/verdict.txt").read_text()
    (folder / "new").mkdir()
    table().assign(w=-1).to_csv("new/t.csv", index=False)
    assert "needs a weight of 0 or more" in call(*RUN, "new/t.csv", "--weight", "w", check=False).stdout
    assert contents(folder / "results/t/model") == model
    assert (folder / "results/t/verdict.txt").read_text() == verdict
    main(["cache", "--clear"])
    assert list(folder.glob("results/.cache/weights/*"))


@slow
def test_a_refused_run_changes_nothing_of_the_first(folder):
    runs = {}
    for metric in ("auc", "f1"):
        runs[metric] = subprocess.Popen(
            [*RUN, "t.csv", "--metric", metric], stderr=subprocess.PIPE, text=True
        )
        time.sleep(0.2)
    errors = {metric: run.communicate()[1] for metric, run in runs.items()}
    winner, refused = sorted(runs, key=lambda metric: runs[metric].returncode)
    assert runs[winner].returncode == 0 and "Another run is using" in errors[refused]
    assert f"Expect {winner} " in (folder / "results/t/verdict.txt").read_text()
    assert "Nothing has changed" in call(*RUN, "t.csv", "--metric", winner).stdout


@slow
def test_the_command_ignores_the_checkouts_config(folder):
    main(["init", "checkout"])
    shutil.copytree(ROOT / "src/secateur", "checkout/src/secateur")
    (folder / "checkout/config.yaml").write_text("metric: f1\nvary: {seed: [1, 2]}")
    call(*RUN, "t.csv", env={**os.environ, "PYTHONPATH": str(folder / "checkout/src")})
    assert "Expect f1" not in (folder / "results/t/verdict.txt").read_text()


@slow
def test_a_run_leaves_its_input_among_its_results(folder):
    (folder / "sales").mkdir()
    data = shutil.copy("t.csv", "sales/weights.csv")
    said = call(*RUN, data, "--name", "sales", "--out", ".").stdout
    assert (folder / data).read_bytes() == (folder / "t.csv").read_bytes()
    assert "weights.new.csv" in said and "rse-soft" in (folder / "sales/weights.new.csv").read_text()
    assert "Nothing has changed" in call(*RUN, data, "--name", "sales", "--out", ".").stdout
    assert "is a file" in call(*RUN, "t.csv", "--name", "t.csv", "--out", ".", check=False).stdout


@slow
def test_snakemakes_own_cleaning_spares_the_results(tmp_path):
    project = Project(tmp_path, **SMALL)
    project.run("results/table/summary.csv")
    assert "ship" not in project.ran
    project.run()
    intact, before = plant(project.results, "table/model/notes.txt"), project.outputs()
    project.run("--forcerun", "publish")
    project.run("--delete-all-output")
    assert intact() and project.outputs() == before


@slow
def test_an_edit_to_a_models_helper_retrains_that_model(tmp_path):
    project = Project(tmp_path, **{**SMALL, "pool": [{"family": "mine.Mine"}]})
    (tmp_path / "mine.py").write_text(MINE)
    summaries = []
    for columns in ("[0]", "[1, 2]"):
        (tmp_path / "weights.py").write_text(f"COLUMNS = {columns}")
        project.run("tables")
        summaries.append(project.outputs()["table/summary.csv"])
    assert "train" in project.ran and summaries[0] != summaries[1]


# The helper is named like one of the workflow's scripts, which must not stand in for it.
MINE = """
import os, weights
from sklearn.naive_bayes import GaussianNB

class Mine(GaussianNB):
    def fit(self, X, y):
        return super().fit(X[:, weights.COLUMNS], y)

    def predict_proba(self, X):
        return super().predict_proba(X[:, weights.COLUMNS])
"""
