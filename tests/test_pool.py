from collections import Counter
from itertools import product

import numpy as np
import pytest
from projects import POOL, ROOT, Project
from scipy import sparse
from sklearn import ensemble, neighbors, svm
from xgboost import XGBClassifier, XGBRegressor

from secateur.config.loading import read_pool
from secateur.pool.fitting import fit_recipe
from secateur.pool.spec import Recipe

SIZES = [{"n_estimators": n} for n in (2, 5, 11)]
SEPARATE = {
    "random_forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor, SIZES),
    "extra_trees": (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor, SIZES),
    "xgboost": (XGBClassifier, XGBRegressor, SIZES),
    "svm": (svm.SVC, svm.SVR, [{"C": 0.5}, {"C": 5}]),
    "knn": (
        neighbors.KNeighborsClassifier,
        neighbors.KNeighborsRegressor,
        [{"n_neighbors": k, "weights": w} for k, w in product((1, 4, 9), ("uniform", "distance"))],
    ),
}
FAULTY = """
import os, time
import numpy as np
from sklearn.dummy import DummyClassifier

class Refuses(DummyClassifier):
    def fit(self, X, y):
        raise ValueError("not today")

class GivesNaN(DummyClassifier):
    def predict_proba(self, X):
        return np.full((len(X), 2), np.nan)

class Hangs(DummyClassifier):
    def fit(self, X, y):
        time.sleep(600)

class Crashes(DummyClassifier):
    def fit(self, X, y):
        os.kill(os.getpid(), 9)
"""


def test_the_bundled_pools_have_their_stated_sizes():
    def names(pool):
        return [name for recipe in read_pool(pool, ROOT) if recipe.estimator(2) for name in recipe.names]

    assert len(set(names("full"))) == len(names("full")) == 767
    assert len(Counter(recipe.family for recipe in read_pool("full", ROOT))) == 9
    assert len(set(names("compact"))) >= 150
    assert len(set(names("bagging"))) == 100


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("family", SEPARATE)
def test_shared_fits_predict_what_separate_fits_do(family, classes):
    random = np.random.default_rng(0)
    X, new = random.normal(size=(120, 4)), random.normal(size=(40, 4))
    y = X[:, 0] + X[:, 1] ** 2
    y = y.argsort().argsort() * classes // 120 if classes else y
    centre, spread = (0, 1) if classes else (y.mean(), y.std())
    classifier, regressor, variants = SEPARATE[family]
    params = {"subsample": 0.7} if family == "xgboost" else {}
    shared = fit_recipe(Recipe(family, params, variants, "none"), X, y, np.ones(120), classes, [], 7)
    for variant, ours in zip(variants, shared.predict(new), strict=True):
        seed = {} if family in ("svm", "knn") else {"random_state": 7}
        model = (classifier if classes else regressor)(**params, **variant, **seed).fit(
            X, y if classes else (y - centre) / spread
        )
        if not classes:
            np.testing.assert_allclose(ours[:, 0], centre + spread * model.predict(new), atol=1e-5)
        elif family != "svm":
            np.testing.assert_allclose(ours, model.predict_proba(new)[:, -ours.shape[1] :], atol=1e-5)
        elif classes == 2:
            np.testing.assert_allclose(
                np.log(ours / (1 - ours))[:, 0], 2 * model.decision_function(new), atol=1e-5
            )
        else:
            assert np.mean(ours.argmax(axis=1) == model.predict(new)) >= 0.95


def test_five_folds_need_fifteen_fits(tmp_path):
    assert len(Project(tmp_path, folds=5, branches=["rse"]).inline("tables").dataset.folds.fits) == 15


def test_models_that_fail_hang_or_crash_are_reported_and_left_out(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    pool = POOL + [{"family": f"faulty.{name}"} for name in ("Refuses", "GivesNaN", "Hangs", "Crashes")]
    options = {"branches": ["rse"], "code_folder": str(tmp_path)}
    project = Project(tmp_path, pool=pool, training={"fit_timeout": 2}, **options).inline("tables")
    reasons = dict(project.table("failures").to_numpy())
    assert "not today" in reasons["faulty.Refuses()"]
    assert "NaN" in reasons["faulty.GivesNaN()"]
    assert "fit_timeout" in reasons["faulty.Hangs()"]
    assert "SIGKILL" in reasons["faulty.Crashes()"]
    sound = Project(tmp_path, **options).inline("tables")
    assert project.table("summary").equals(sound.table("summary"))


def test_a_time_limit_keeps_the_models_that_finished(tmp_path):
    (tmp_path / "slow.py").write_text(FAULTY)
    pool, training = (
        [{"family": "logistic_regression"}, {"family": "slow.Hangs"}],
        {"time_limit": 1, "jobs": 1},
    )
    project = Project(
        tmp_path, pool=pool, training=training, branches=["rse"], code_folder=str(tmp_path)
    ).inline()
    assert "time limit" in project.table("failures").reason.item()
    assert set(project.table("weights").model) == {"logistic_regression()"}


@pytest.mark.parametrize("limit", [5, 500])
def test_a_short_time_limit_keeps_a_run_to_what_its_model_needs(limit, tmp_path):
    project, ample = Project(tmp_path, training={"time_limit": limit}).inline(), limit == 500
    assert ("graph" in project.stages) == ("formula" in project.stages) == ample
    assert bool(project.findings.tables.get("frontier")) == ample
    assert any("time limit" in note for note in project.findings.notes) != ample


def test_a_formula_that_must_ship_is_fitted_under_any_time_limit(tmp_path):
    project = Project(tmp_path, training={"time_limit": 5}, ship="grafting").inline("tables")
    assert project.findings.verdict.method == "grafting"


def test_grafting_can_join_the_pool(tmp_path):
    pool = [{"family": "logistic_regression"}, {"family": "grafting"}]
    weights = Project(tmp_path, pool=pool, branches=["rse"]).inline().table("weights")
    assert set(weights[weights.method == "best-single"].family) == {"grafting"}


def test_xgboost_learns_the_same_from_sparse_rows():
    X = np.random.default_rng(0).uniform(1, 2, (60, 30))
    recipe = Recipe("xgboost", {"colsample_bynode": 0.3}, [{"n_estimators": 20}], "none")
    dense, packed = (
        fit_recipe(recipe, form, X[:, 0] > 1.5, np.ones(60), 2, [], 0).predict(form)
        for form in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(packed, dense)
