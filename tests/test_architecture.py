"""A method, a metric and a family are each one entry, and training cannot reach a test label."""

import ast
import json
import shutil
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from projects import POOL, ROOT, Project, call, table

from secateur.cli.main import main

NEW_METHOD = """
import numpy as np

def top_three(evidence):
    losses = [evidence.metric.loss(evidence.labels, each) for each in evidence.held.transpose(1, 0, 2)]
    return evidence.ensemble(np.isin(np.arange(len(losses)), np.argsort(losses)[:3]) / 3)
"""
ENTRIES = {
    "methods/catalogue.py": (
        "_ENTRIES = [",
        'Method("top-three", "The mean of three.", "weights", "secateur.methods.top:top_three", ships=True),',
    ),
    "scoring/metrics.py": (
        "_ENTRIES = [",
        'Metric("worst", "worst miss", "regression", lambda t, p, d: float(abs(p[:, 0] - t.y).max())),',
    ),
    "pool/families/__init__.py": (
        "FAMILIES = {",
        '"huber": Family("single", None, "sklearn.linear_model.HuberRegressor"),',
    ),
}


def add(root, file):
    anchor, entry = ENTRIES[file]
    path = root / "src/secateur" / file
    assert anchor in path.read_text()
    path.write_text(path.read_text().replace(anchor, f"{anchor}\n    {entry}", 1))


@pytest.mark.slow
def test_a_method_a_metric_and_a_family_are_one_entry_each(tmp_path):
    project = Project(tmp_path / "project", table(labels=()), branches="rse")
    project.root = root = tmp_path / "copy"
    main(["init", str(root)])
    shutil.copytree(ROOT / "src/secateur", root / "src/secateur", copy_function=shutil.copyfile)
    project.environment["PYTHONPATH"] = str(root / "src")
    project.run("tables")
    trained = {(item, item.stat().st_mtime_ns) for item in project.results.glob(".cache/store/*")}

    for file in ENTRIES:
        add(root, file)
    (root / "src/secateur/methods/top.py").write_text(NEW_METHOD)
    project.config |= {"pool": [*POOL, {"family": "huber"}], "metric": "worst", "ship": "top-three"}
    project.run()

    code = "import json, secateur.config.schema as s; print(json.dumps(s.Config.model_json_schema()))"
    schema = json.loads(call(sys.executable, "-c", code, env=project.environment).stdout)
    assert "worst" in schema["properties"]["metric"]["enum"]
    assert "top-three" in schema["properties"]["ship"]["enum"]
    assert "huber" in schema["$defs"]["PoolEntry"]["properties"]["family"]["description"]

    folder = project.results / "table"
    summary = pd.read_csv(folder / "summary.csv").set_index("method")
    assert summary["size"]["top-three"] == 3 and (summary.worst > summary.rmse).all()
    assert "Ship top-three, 3 of 6 models. Expect worst" in (folder / "verdict.txt").read_text()
    assert "huber" in set(pd.read_csv(folder / "weights.csv").family)
    report = (project.results / "report.html").read_text()
    assert "The mean of three." in report and "worst miss" in report
    # The new family is all that was trained.
    now = {(item, item.stat().st_mtime_ns) for item in project.results.glob(".cache/store/*")}
    assert trained < now and len(now - trained) == 1


@pytest.mark.parametrize("dataset", [{}, {"holdout": [90, 30, 30]}])
def test_a_training_view_holds_no_test_label(tmp_path, dataset):
    data = Project(tmp_path, dataset=dataset, branches="rse").inline("tables").dataset
    for split in data.folds.outer:
        view = data.view(split)
        assert np.isnan(view.y[data.folds.rows(split.test)]).all()
        np.testing.assert_array_equal(view.y[view.rows], data.truth[view.rows])
    for view, predicted in data.fits():
        assert np.isnan(view.y[predicted]).all()


def test_each_class_has_a_name_of_its_own():
    names = Counter(
        node.name
        for path in (ROOT / "src").rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
