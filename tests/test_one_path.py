"""The estimators and the workflow take the same steps, and so end in the same model."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import yaml
from projects import POOL, Project, table
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from secateur import SelectiveEnsembleClassifier, SelectiveEnsembleRegressor, load

MEMBERS = [*POOL, {"family": "xgboost", "params": {"subsample": 0.7}, "grid": {"n_estimators": [5, 20]}}]


def mixed(labels, rows=200, seed=0):
    """With categories, gaps, a constant column and some copies."""
    frame = table(rows, labels, seed)
    frame = frame.assign(
        town=np.where(frame.b > 0, "Bath", "York"), c=frame.c.mask(frame.index % 9 == 0), same=1
    )
    return pd.concat([frame, frame[:15]], ignore_index=True)


@pytest.fixture
def pool(tmp_path):
    (tmp_path / "pool.yaml").write_text(yaml.safe_dump(MEMBERS))
    return str(tmp_path / "pool.yaml")


@pytest.mark.parametrize(
    ("labels", "metric", "roles"),
    [(("no", "yes"), "f1", ()), (("a", "b", "c"), "auto", ("weight",)), ((), "auto", ("group",))],
)
def test_an_estimator_and_a_run_give_the_same_ensemble(tmp_path, pool, labels, metric, roles):
    frame, new = mixed(labels), mixed(labels, seed=1)
    X, y = frame.drop(columns="target"), frame.target
    extra = {"weight": 1 + frame.index % 3, "group": frame.index % 200 // 4}
    options = {"pool": MEMBERS, "seed": 3, "folds": 5, "selection": {}, "metric": metric}
    project = Project(
        tmp_path / "run",
        frame.assign(**{role: extra[role] for role in roles}),
        {role: role for role in roles},
        branches="rse",
        ship="rse-soft",
        **options,
    )
    shipped = load(project.inline().model)
    kind = SelectiveEnsembleClassifier if labels else SelectiveEnsembleRegressor
    estimator = kind(pool, metric=metric, random_state=3)
    estimator.fit(X, y, *(extra[role] if role in roles else None for role in extra))
    assert estimator.names_ == list(shipped.members) and len(shipped.members) > 1
    if labels:
        np.testing.assert_allclose(estimator.predict_proba(new), shipped.predict_proba(new), atol=1e-6)
        np.testing.assert_array_equal(estimator.predict(new), shipped.predict(new))
    else:
        np.testing.assert_allclose(estimator.predict_interval(new), shipped.predict_interval(new), atol=1e-6)
        np.testing.assert_allclose(estimator.predict(new), shipped.predict(new), atol=1e-6)


@pytest.mark.parametrize(
    "container", [pl.from_pandas, pa.table, lambda X: X.to_dict("records"), lambda X: X.to_dict("list")]
)
def test_an_estimator_takes_every_kind_of_table_and_saves_its_model(tmp_path, pool, container):
    frame = mixed(("no", "yes"))
    X, y = frame.drop(columns="target"), frame.target
    expected = SelectiveEnsembleClassifier(pool, cv=3).fit(X, y).predict_proba(X)
    estimator = SelectiveEnsembleClassifier(pool, cv=3).fit(container(X), y)
    estimator.save(tmp_path / "model")
    latency = load(tmp_path / "model").latency
    assert latency.row > latency.batch > 0
    for model in (estimator, load(tmp_path / "model")):
        np.testing.assert_allclose(model.predict_proba(container(X.iloc[:, ::-1])), expected)
        np.testing.assert_allclose(model.predict_proba(X.iloc[5].to_dict()), expected[5:6])


@pytest.mark.parametrize("form", ["records", "texts"])
def test_records_and_texts_reach_a_vectoriser(form):
    y = np.arange(60) % 2
    words = [f"{'good' if label else 'bad'} w{row}" for row, label in enumerate(y)]
    X = words if form == "texts" else [dict.fromkeys(text.split(), 1) for text in words]
    vectoriser = CountVectorizer() if form == "texts" else DictVectorizer()
    model = SelectiveEnsembleClassifier([("words", make_pipeline(vectoriser, LogisticRegression()))]).fit(
        X, y
    )
    np.testing.assert_array_equal(model.predict(X), y)
