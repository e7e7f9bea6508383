import doctest
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from projects import TINY, Project
from scipy import sparse
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator
from test_one_path import mixed

from secateur import (
    BaggedGraftingClassifier,
    BaggedGraftingRegressor,
    GraftingClassifier,
    GraftingRegressor,
    InputError,
    load,
)
from secateur.estimators import bagged_grafting, grafting
from secateur.grafting.path import choose_lam


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(600, 4)), columns=["age", "dose", "noise", "mass"])
    return X, (X.age * X.dose + X.mass + 0.3 * random.normal(size=600)).to_numpy()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        GraftingClassifier(),
        GraftingRegressor(basis="hinges"),
        BaggedGraftingClassifier(bags=3),
        BaggedGraftingRegressor(bags=3),
    ],
    ids=repr,
)
def test_scikit_learn_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("module", [grafting, bagged_grafting])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [3, 11]])
def test_labels_and_names_are_the_users(table, labels):
    X, signal = table
    y = np.array(labels)[(signal > 0).astype(int)]
    model = GraftingClassifier().fit(X, y)
    assert model.score(X, y) > 0.85
    assert set(model.table().term[:2]) == {"age * dose", "mass"}
    assert f"P({labels[1]}) =" in str(model)
    assert model.coef_.shape == (len(model.terms_),)


def test_attributes_give_the_decision_function(table):
    X, signal = table
    model = GraftingClassifier(lam=0.01, standardize=False).fit(X, np.digitize(signal, [-1, 1]))
    values = np.column_stack([X.to_numpy()[:, term].prod(axis=1) for term in model.terms_])
    np.testing.assert_allclose(model.decision_function(X), values @ model.coef_.T + model.intercept_)
    assert model.kkt_violation_ < 1e-4


def test_sparse_input_gives_the_dense_model(table):
    X, signal = table[0].to_numpy(), table[1]
    dense = GraftingRegressor().fit(X, signal)
    thin = GraftingRegressor().fit(sparse.coo_array(X), signal)
    np.testing.assert_allclose(thin.predict(sparse.csc_matrix(X)), dense.predict(X), atol=1e-8)


def test_grid_search_finds_the_degree(table):
    X, signal = table
    pipeline = make_pipeline(MinMaxScaler(), GraftingClassifier(lam=0.01))
    search = GridSearchCV(pipeline, {"graftingclassifier__degree": [1, 2]}, cv=3).fit(X, signal > 0)
    assert search.best_params_ == {"graftingclassifier__degree": 2}


def test_integer_weights_act_as_repeated_rows_in_the_tuning_split_too(table):
    X, y = table[0].to_numpy(), table[1] > 0
    counts = np.random.default_rng(1).integers(0, 4, len(y))
    weighted = GraftingClassifier().fit(X, y, counts)
    repeated = GraftingClassifier().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.lam_ == pytest.approx(repeated.lam_)
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


def test_cv_names_the_tuning_rows(table):
    X, y = table[0].to_numpy(), table[1]
    model = GraftingRegressor(basis="raw", cv=TimeSeriesSplit(2)).fit(X, y)
    assert model.lam_ == pytest.approx(choose_lam(X[:400], y[:400], X[400:], y[400:], 0)[0])


@pytest.mark.parametrize("top", [3, "auto", "weights"])
@pytest.mark.parametrize("edges", [[0], [-1, 1], None])
def test_chosen_bags_collapse_to_one_formula(table, top, edges):
    X, signal = table
    kind, y = (
        (BaggedGraftingClassifier, np.digitize(signal, edges)) if edges else (BaggedGraftingRegressor, signal)
    )
    model = kind(lam=0.01, remove="features", rate=0.25, bags=12, top=top).fit(X, y)
    blend = sum(
        weight * bag.scores(X.to_numpy()) for weight, bag in zip(model.bag_weights_, model.bags_, strict=True)
    )
    np.testing.assert_allclose(model.formula_.scores(X), blend, atol=1e-10)
    # Only the bags that lost "noise" can be right, and the tuning rows find them.
    truth = np.eye(len(edges) + 1)[y] if edges else y[:, None]
    every = kind(lam=0.01, remove="features", rate=0.25, bags=12).fit(X, y)
    errors = [np.mean((each.formula_.predict(X) - truth) ** 2) for each in (model, every)]
    assert errors[0] < errors[1]


def test_add_features_carries_on(table):
    X, signal = table
    model = GraftingClassifier(lam=0.01).fit(X[["age", "dose"]], signal > 0)
    with pytest.raises(InputError, match="begin with the fitted columns"):
        model.add_features(X[["dose", "age", "mass"]], signal > 0)
    with pytest.raises(InputError, match="fitted classes"):
        model.add_features(X, np.where(signal > 0, "a", "b"))
    assert model.n_features_in_ == 2
    model.add_features(X, signal > 0)
    whole = GraftingClassifier(lam=0.01).fit(X, signal > 0)
    np.testing.assert_allclose(model.predict_proba(X), whole.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"lam": "best"}, "auto"),
        ({"lam": 0}, "positive"),
        ({"degree": 0}, "degree"),
        ({"mode": "onlin"}, "Did you mean 'online'"),
        ({"remove": "row"}, "Did you mean 'rows'"),
        ({"rate": 50}, "rate must be a share"),
        ({"top": 0}, "top"),
    ],
)
def test_bad_settings_are_named(table, setting, message):
    with pytest.raises(InputError, match=message):
        BaggedGraftingClassifier(**setting).fit(table[0], table[1] > 0)


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        (["formula"], {"numba", "scipy"}),
        (["path", "bags", "averaging", "bayes_point"], {"sklearn", "pandas"}),
    ],
)
def test_array_level_modules_stay_light(modules, heavy):
    code = f"import sys, {', '.join(f'secateur.grafting.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not heavy & set(loaded.split())


@pytest.mark.parametrize("chosen", [False, True])
def test_compiled_kernels_go_to_the_users_cache(tmp_path, chosen):
    home, other = tmp_path / "home", tmp_path / "other"
    env = os.environ | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home),
        "NUMBA_CACHE_DIR": str(other) * chosen,
    }
    code = "import numpy, secateur.grafting.products as p; p.row_norms(numpy.eye(2), numpy.ones(2))"
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    assert list((other if chosen else home).rglob("products.row_norms*.nbi"))


@pytest.mark.parametrize(
    ("labels", "settings"),
    [
        (("no", "yes"), {}),
        (("a", "b", "c"), {"basis": "hinges"}),
        ((), {"monotone": {"a": 1}, "barred": ["town"]}),
    ],
)
def test_an_estimator_and_a_run_give_the_same_formula(tmp_path, labels, settings):
    frame, new = mixed(labels), mixed(labels, seed=1)
    options = {"grafting": TINY["grafting"] | settings, "seed": 3, "folds": 5, "ship": "grafting"}
    project = Project(tmp_path, frame, branches="grafting", **options).inline()
    shipped = load(project.model)
    estimator = (GraftingClassifier if labels else GraftingRegressor)(random_state=3, **settings)
    estimator.fit(frame.drop(columns="target"), frame.target)
    assert len(estimator.terms_) > 1 and project.findings.formula == estimator.text()
    answer = "predict_proba" if labels else "predict_interval"
    np.testing.assert_allclose(getattr(estimator, answer)(new), getattr(shipped, answer)(new), atol=1e-6)
