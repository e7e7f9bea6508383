import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from projects import Project, table

from secateur import InputError, load
from secateur.cache.task import Store, read_result
from secateur.methods.assembly import assemble

LABELS = [("no", "yes"), (False, True), (3, 11), ("cat", "dog", "猫"), ()]
SMALL = {"n_estimators": 3}
FAMILIES = {
    **dict.fromkeys(("xgboost", "random_forest"), SMALL),
    **{name: {} for name in ("logistic_regression", "decision_tree", "knn", "svm", "grafting")},
    "mlp": {"max_iter": 5},
    "sklearn.ensemble.HistGradientBoostingClassifier": {"max_iter": 3},
    "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis": {},
}


def messy(labels=("no", "yes"), rows=150):
    frame = table(rows, labels)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index, "D")
    return frame.assign(
        c=frame.c.mask(frame.index % 9 == 0),
        town=np.where(frame.b > 0, "Bath", "York"),
        day=day.strftime("%Y-%m-%d"),
        same=1,
        key=[f"00{row}" for row in frame.index],
    )


def fitted(project):
    data, shipped = project.dataset, Store(project.stages["evaluate"])["shipped.pickle"]
    return assemble(shipped.method, shipped.fit, data.view(data.folds.final), data.target, data.ids)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("model"), messy(), {"id": "key"}, ship="rse-soft").inline().model


@pytest.mark.parametrize("ship", ["rse-soft", "grafting-rows"])
@pytest.mark.parametrize("labels", LABELS)
def test_a_reloaded_model_predicts_what_the_fitted_one_did(tmp_path, labels, ship):
    frame = messy(labels)
    project = Project(tmp_path, frame, {"id": "key"}, ship=ship).inline()
    predicted = load(project.model).predict_frame(frame)
    pd.testing.assert_frame_equal(predicted, fitted(project).predict_frame(frame))
    assert predicted.key.tolist() == frame.key.tolist()
    if labels:
        assert np.mean(load(project.model).predict(frame) == frame.target) > 0.6
        assert set(predicted.prediction.astype(str)) == set(map(str, labels))
    else:
        assert np.corrcoef(predicted.prediction, frame.target)[0, 1] > 0.8
    if ship == "grafting-rows":
        assert [file.name for file in project.model.iterdir()] == ["manifest.json"]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_saved_whole(tmp_path, family):
    pool = [{"family": family, "params": FAMILIES[family]}]
    project = Project(tmp_path, table(labels=("a", "b", "c")), pool=pool, branches="rse").inline()
    np.testing.assert_array_equal(
        load(project.model).predict_proba(table()), fitted(project).predict_proba(table())
    )


@pytest.mark.parametrize("ship", ["rse-soft", "rse", "rse-w", "greedy", "best-single", "grafting"])
def test_the_shipped_model_is_the_one_that_was_scored(tmp_path, ship):
    project, test = Project(tmp_path, dataset={"test": "test.csv"}, ship=ship), table(60, seed=1)
    test.to_csv(tmp_path / "test.csv", index=False)
    stage = project.inline().stages["averages" if ship == "grafting" else "weights"]
    scored = next(o for o in read_result(stage).outcomes if (o.split, o.method) == ("0", ship))
    np.testing.assert_allclose(load(project.model).predict_proba(test)[:, 1:], scored.test, atol=1e-5)


def test_only_the_selected_members_are_saved(tmp_path):
    project = Project(tmp_path, branches="rse", selection={"max_models": 1}).inline()
    manifest, weights = json.loads((project.model / "manifest.json").read_bytes()), project.table("weights")
    assert (
        list(manifest["members"]) == weights.query("fold == 'final' and method == 'rse-soft'").model.tolist()
    )
    assert len(manifest["members"]) == 1


def test_columns_may_be_reordered_added_unseen_or_empty(model):
    model, frame = load(model), messy()
    expected = model.predict_proba(frame)
    np.testing.assert_array_equal(model.predict_proba(frame.iloc[:, ::-1].assign(more="x")), expected)
    np.testing.assert_allclose(model.predict_proba(frame[3:4]), expected[3:4])
    with pytest.warns(UserWarning, match="'town' has values that training did not see"):
        assert np.isfinite(model.predict_proba(frame.assign(town="Hull", a=None))).all()
    with pytest.raises(InputError, match="'b'"):
        model.predict(frame.drop(columns="b"))


def test_predict_follows_the_stated_threshold_at_one_to_fifty(tmp_path):
    frame = table(1530, ())
    frame["target"] = np.where(frame.target > frame.target.quantile(50 / 51), "rare", "common")
    project = Project(tmp_path, frame, metric="balanced_accuracy").inline()
    model = load(project.model)
    assert model.threshold == project.findings.verdict.threshold < 0.25
    np.testing.assert_array_equal(
        model.predict(frame) == "rare", model.predict_proba(frame)[:, 1] > model.threshold
    )


@pytest.mark.parametrize("labels", [("no", "yes"), ("a", "a", "a")])
def test_a_class_with_one_row(tmp_path, labels):
    frame = table(labels=labels)
    frame.loc[0, "target"] = "once"
    model = load(Project(tmp_path, frame).inline().model)
    assert "once" in model.classes_
    assert np.mean(model.predict(frame) == frame.target) > 0.7


def test_another_tools_predictions_join_the_pool(tmp_path):
    frame = table()
    oracle = pd.DataFrame({"oracle": np.where(frame.target == "yes", 0.99, 0.01)})
    project = Project(tmp_path, frame, {"predictions": "oof.csv"}, branches="rse")
    oracle.to_csv(tmp_path / "oof.csv", index=False)
    model = load(project.inline().model)
    assert model.predict(frame.join(oracle)).tolist() == frame.target.tolist()
    with pytest.raises(InputError, match="oracle"):
        model.predict(frame)


def test_a_users_class_is_not_imported_without_trust(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB): pass\n"
    )
    project = Project(
        tmp_path, pool=[{"family": "mine.Mine"}], branches="rse", code_folder=str(tmp_path)
    ).inline()
    del sys.modules["mine"]
    with pytest.raises(InputError, match=r"--trust mine\.Mine"):
        load(project.model)
    assert "mine" not in sys.modules
    assert np.mean(load(project.model, trusted=["mine.Mine"]).predict(table()) == table().target) > 0.7


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("manifest.json", lambda data: data.replace(b'"format_version": 2', b'"format_version": 3'), "newer"),
        ("manifest.json", lambda data: data[:200], "damaged"),
        ("manifest.json", lambda data: data.replace(b"Bath", b"Hull"), "damaged.*checksum"),
    ],
)
def test_a_newer_or_damaged_model_gets_a_clear_message(model, tmp_path, file, change, message):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        load(copy)
