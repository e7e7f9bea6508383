import gc
import pickle
import weakref

import numpy as np
import pytest
from projects import table
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

from secateur import SelectiveEnsembleClassifier, SelectiveEnsembleRegressor

MEMBERS = [
    ("linear", LogisticRegression(tol=1e-10)),
    ("tree", DecisionTreeClassifier(max_depth=3, random_state=0)),
]
REGRESSORS = [("ridge", Ridge()), ("tree", DecisionTreeRegressor(max_depth=3, random_state=0))]


class GivesNaN(DummyClassifier):
    def predict_proba(self, X):
        return np.full((len(X), 2), np.nan)


def data(rows=300, labels=("no", "yes"), seed=0):
    frame = table(rows, labels, seed)
    return frame.drop(columns="target"), frame.target.to_numpy()


@parametrize_with_checks([SelectiveEnsembleClassifier(MEMBERS), SelectiveEnsembleRegressor(REGRESSORS)])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [SelectiveEnsembleClassifier(cv=2), SelectiveEnsembleRegressor(cv=2)])
def test_scikit_learn_checks_with_the_default_pool(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_the_default_pool_takes_text_and_gaps():
    X, y = data()
    X = X.assign(town=np.where(X.b > 0, "Bath", "York"), a=X.a.mask(X.index % 20 == 0))
    model = SelectiveEnsembleClassifier(cv=3).fit(X[:200], y[:200])
    assert model.failures_ == {}
    assert model.score(X[200:], y[200:]) > 0.75
    assert model.predict(X[:1].assign(town="Hull", a=np.nan))[0] in ("no", "yes")
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), SelectiveEnsembleClassifier(MEMBERS))
    grid = {
        "selectiveensembleclassifier__linear__C": [1e-9, 1],
        "selectiveensembleclassifier__max_models": [1],
    }
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(*data())
    assert search.best_params_["selectiveensembleclassifier__linear__C"] == 1
    assert len(search.best_estimator_[-1].estimators_) == 1


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (3, 11), ("a", "b", "c")])
def test_labels_keep_their_spelling_with_class_weights(labels):
    X, y = data(labels=labels)
    members = [("weighted", LogisticRegression(class_weight={labels[0]: 2})), ("margins", LinearSVC())]
    model = SelectiveEnsembleClassifier(members).fit(X, y)
    assert model.failures_ == {} and tuple(model.classes_) == labels
    assert model.score(X, y) > 1.2 / len(labels)


def test_a_class_with_one_row_is_absent_from_a_fold():
    X, y = data()
    y[0] = "aardvark"
    model = SelectiveEnsembleClassifier(MEMBERS).fit(X, y)
    assert model.predict_proba(X).shape == (300, 3) and model.score(X, y) > 0.7


def test_failing_duplicate_and_useless_members():
    X, y = data()
    extra = [("bad", LogisticRegression(C=-1)), ("nan", GivesNaN()), ("twin", MEMBERS[0][1])]
    with pytest.warns(FitFailedWarning, match="bad.*nan"):
        model = SelectiveEnsembleClassifier(MEMBERS + extra).fit(X, y)
    np.testing.assert_allclose(
        model.predict_proba(X), SelectiveEnsembleClassifier(MEMBERS).fit(X, y).predict_proba(X)
    )
    alone = SelectiveEnsembleClassifier([("chance", DummyClassifier())]).fit(X, y)
    np.testing.assert_allclose(alone.predict_proba(X), 0.5, atol=0.05)


def test_dropped_members_are_neither_kept_nor_evaluated():
    X, y = data()
    fitted = [(name, clone(member).fit(X, y)) for name, member in MEMBERS] + [
        ("chance", DummyClassifier().fit(X, y))
    ]
    model = SelectiveEnsembleClassifier(fitted, cv="prefit", max_models=1).fit(*data(seed=1))
    dropped = weakref.ref(fitted.pop()[1])
    gc.collect()
    assert dropped() is None
    assert any(model.estimators_ == [member] for _, member in fitted)
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize("prefit", [False, True])
def test_bagging_members_get_their_own_features(prefit):
    X, y = data(labels=("a", "b", "c"))
    bagging = BaggingClassifier(GaussianNB(), 12, max_features=2, random_state=0)
    options = {"cv": "prefit" if prefit else 5, "calibrate": False}
    model = SelectiveEnsembleClassifier(bagging.fit(X, y) if prefit else bagging, **options).fit(X, y)
    bagging.fit(X, y)
    kept = [int(name.removeprefix("member-")) for name in model.names_]
    each = [
        bagging.estimators_[m].predict_proba(X.to_numpy()[:, bagging.estimators_features_[m]]) for m in kept
    ]
    np.testing.assert_allclose(model.predict_proba(X), np.tensordot(model.weights_, each, 1))


@pytest.mark.parametrize("labels", [("no", "yes"), ()])
def test_a_pruned_forest_stays_close_to_the_whole(labels):
    (X, y), test = data(600, labels), data(2000, labels, seed=1)
    forest = (RandomForestClassifier if labels else RandomForestRegressor)(60, random_state=0)
    pruned = (SelectiveEnsembleClassifier if labels else SelectiveEnsembleRegressor)(
        forest, max_models=12
    ).fit(X, y)
    assert len(pruned.estimators_) <= 12
    assert pruned.score(*test) > forest.fit(X, y).score(*test) - 0.03


def test_predict_follows_the_stated_threshold_at_one_to_fifty():
    X, values = data(2550, ())
    y = values > np.quantile(values, 50 / 51)
    model = SelectiveEnsembleClassifier(MEMBERS, metric="balanced_accuracy").fit(X, y)
    assert model.threshold_ < 0.2
    np.testing.assert_array_equal(model.predict(X), model.predict_proba(X)[:, 1] > model.threshold_)


def test_columns_are_found_by_name():
    X, y = data()
    model = SelectiveEnsembleClassifier(MEMBERS, cv=TimeSeriesSplit(3)).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X[["c", "a", "b"]].assign(d=1)), model.predict_proba(X))
    with pytest.raises(ValueError, match="needs: 'b'"):
        model.predict(X[["a", "c"]])
