"""Users' estimators become plain arrays that predict what their libraries do."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn import (
    discriminant_analysis,
    dummy,
    ensemble,
    kernel_ridge,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import clone
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

from secateur import load
from secateur.model.blend import Blend
from secateur.model.given import GivenEstimator
from secateur.pool.sample import fit_weighted
from secateur.scoring.decision import Decision
from secateur.shipping.given import model_of
from secateur.tables.target import Target

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*prob:FutureWarning"
)

FEW = {"n_estimators": 4, "random_state": 0}
LABELS = np.array(["ash", "beech", "cedar", "elm"], dtype=object)
CLASSIFIERS = [
    linear_model.LogisticRegression(),
    linear_model.SGDClassifier(loss="log_loss", random_state=0),
    discriminant_analysis.LinearDiscriminantAnalysis(),
    discriminant_analysis.QuadraticDiscriminantAnalysis(),
    naive_bayes.GaussianNB(),
    dummy.DummyClassifier(),
    neural_network.MLPClassifier((5, 4), max_iter=5, random_state=0),
    neural_network.MLPClassifier(3, "logistic", max_iter=5, random_state=0),
    neighbors.KNeighborsClassifier(7),
    neighbors.KNeighborsClassifier(40, weights="distance", p=1),
    ensemble.AdaBoostClassifier(**FEW),
    svm.SVC(probability=True, random_state=0),
    ensemble.GradientBoostingClassifier(**FEW),
    make_pipeline(preprocessing.MinMaxScaler(clip=True), naive_bayes.MultinomialNB()),
    make_pipeline(
        preprocessing.RobustScaler(), GridSearchCV(tree.DecisionTreeClassifier(), {"max_depth": [2]}, cv=2)
    ),
]
REGRESSORS = [
    linear_model.Ridge(),
    linear_model.PoissonRegressor(),
    ensemble.AdaBoostRegressor(**FEW),
    neural_network.MLPRegressor(hidden_layer_sizes=4, activation="tanh", max_iter=5, random_state=0),
    neighbors.KNeighborsRegressor(weights="distance"),
    kernel_ridge.KernelRidge(kernel="laplacian"),
    ensemble.GradientBoostingRegressor(loss="huber", **FEW),
    *(svm.SVR(kernel=kernel) for kernel in ("rbf", "linear", "poly", "sigmoid")),
]
CLASSIFIERS_OF_GAPS = [
    tree.DecisionTreeClassifier(random_state=0),
    ensemble.RandomForestClassifier(**FEW),
    ensemble.ExtraTreesClassifier(min_samples_leaf=3, **FEW),
    ensemble.BaggingClassifier(max_features=0.6, max_samples=6, **FEW),
    ensemble.HistGradientBoostingClassifier(max_iter=4),
    XGBClassifier(**FEW),
    XGBRFClassifier(**FEW),
    XGBClassifier(booster="dart", rate_drop=0.5, **FEW),
    make_pipeline(SimpleImputer(), preprocessing.StandardScaler(), linear_model.LogisticRegression()),
]
REGRESSORS_OF_GAPS = [
    ensemble.RandomForestRegressor(**FEW),
    ensemble.HistGradientBoostingRegressor(max_iter=4, loss="poisson"),
    *(
        XGBRegressor(objective=name, **FEW)
        for name in ("reg:squarederror", "count:poisson", "reg:absoluteerror")
    ),
]


def problem(classes, rows=200, gaps=False, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5))
    X[:, 4] = X[:, 4].round(1)
    y = np.exp((X[:, 0] + X[:, 1] * X[:, 4] + random.normal(size=rows)) / 3)
    if gaps:
        X[random.random(X.shape) < 0.15] = np.nan
    return X, LABELS[y.argsort().argsort() * classes // rows] if classes else y


def shipped(estimators, X, y, weights=(1.0,)):
    classes = np.unique(y) if y.dtype == object else []
    members = [GivenEstimator.of(f"m{at}", each, classes) for at, each in enumerate(estimators)]
    task = "regression" if not len(classes) else "binary" if len(classes) == 2 else "multiclass"
    return model_of(members, X, Target("y", task, list(classes)), Blend(list(weights)), Decision(), "given")


def cases():
    for gaps, classifiers, regressors in (
        (False, CLASSIFIERS, REGRESSORS),
        (True, CLASSIFIERS_OF_GAPS, REGRESSORS_OF_GAPS),
    ):
        for classes, estimators in ((2, classifiers), (4, classifiers), (0, regressors)):
            for each in estimators:
                yield pytest.param(each, classes, gaps, id=f"{type(each).__name__}-{classes}")


@pytest.mark.parametrize(("estimator", "classes", "gaps"), list(cases()))
def test_the_usual_estimators_become_arrays_that_predict_the_same(estimator, classes, gaps, tmp_path):
    (X, y), (new, _) = problem(classes, gaps=gaps), problem(classes, 300, gaps, seed=1)
    fitted = fit_weighted(clone(estimator), X, y, None, 0)
    shipped([fitted], X, y).save(tmp_path)
    model = load(tmp_path)
    assert not model.predictor.given
    ours, theirs = (model.predict_proba, fitted.predict_proba) if classes else (model.predict, fitted.predict)
    np.testing.assert_allclose(ours(new), theirs(new), atol=1e-5)
    np.testing.assert_allclose(ours(new[:1]), theirs(new[:1]), atol=1e-5)


@pytest.mark.parametrize("estimator", [svm.SVC(), svm.LinearSVC(), linear_model.RidgeClassifier()])
def test_a_margin_stands_for_half_the_log_odds(estimator):
    X, y = problem(2)
    model = shipped([estimator.fit(X, y)], X, y)
    no, yes = model.predict_proba(X).T
    assert not model.predictor.given
    np.testing.assert_allclose(np.log(yes / no), 2 * estimator.decision_function(X), atol=1e-6)


def test_a_machine_of_several_classes_keeps_its_scores():
    X, y = problem(4)
    machine = svm.SVC().fit(X, y)
    model = shipped([machine], X, y)
    assert not model.predictor.given
    np.testing.assert_allclose(model.predict_proba(X), softmax(2 * machine.decision_function(X), axis=1))


@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.Ridge(),
        svm.SVR(),
        svm.SVR(kernel="poly"),
        neighbors.KNeighborsRegressor(),
        neighbors.KNeighborsRegressor(p=1),
        ensemble.RandomForestRegressor(**FEW),
        XGBRegressor(**FEW),
    ],
)
def test_sparse_rows_mean_what_they_do_to_the_library(estimator):
    X, new = (sparse.random(n, 12, 0.6, "csr", random_state=n) for n in (150, 300))
    y = X @ np.arange(12.0) / 12
    model = shipped([estimator.fit(X, y)], X, y)
    assert not model.predictor.given
    np.testing.assert_allclose(model.predict(new), estimator.predict(new), atol=1e-5)


@pytest.mark.parametrize("rows", [1, 400])
@pytest.mark.parametrize("kind", ["xgboost", "forest", "histogram"])
def test_values_on_a_threshold_go_the_librarys_way(kind, rows):
    X, y = problem(0)
    estimator = {
        "xgboost": XGBRegressor(**FEW),
        "forest": ensemble.RandomForestRegressor(**FEW),
        "histogram": ensemble.HistGradientBoostingRegressor(max_iter=4),
    }[kind].fit(X, y)
    model = shipped([estimator], X, y)
    trees, random = model.predictor.fits[0].shape, np.random.default_rng(0)
    new = np.empty((400, X.shape[1]))
    for column in range(X.shape[1]):
        cuts = np.append(trees.threshold[trees.feature == column], 0)
        singles = cuts.astype(np.float32)
        near = [np.nextafter(each, each.dtype.type(end)) for each in (cuts, singles) for end in (-9, 9)]
        new[:, column] = random.choice(np.concatenate([cuts, singles, *near]), len(new))
    ours = np.concatenate([model.predict(new[start : start + rows]) for start in range(0, len(new), rows)])
    np.testing.assert_allclose(ours, estimator.predict(new), atol=1e-5)


def test_other_estimators_stay_objects_and_keep_their_weights(tmp_path):
    X, y = problem(4)
    frame = pd.DataFrame(X, columns=list("abcde"))
    odd = make_pipeline(preprocessing.PolynomialFeatures(), linear_model.LogisticRegression()).fit(frame, y)
    usual = naive_bayes.GaussianNB().fit(frame, y)
    shipped([odd, usual], frame, y, [0.2, 0.8]).save(tmp_path)
    model, expected = load(tmp_path), 0.2 * odd.predict_proba(frame) + 0.8 * usual.predict_proba(frame)
    assert [member.name for member in model.predictor.given] == ["m0"]
    assert json.loads((tmp_path / "manifest.json").read_bytes())["members"] == {"m0": 0.2, "m1": 0.8}
    np.testing.assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), expected)
    np.testing.assert_allclose(model.predict_proba(frame.iloc[3].to_dict()), expected[3:4])


@pytest.mark.parametrize(
    ("vectoriser", "X"),
    [
        (DictVectorizer(), [{"town": town, "age": age} for town in ("Bath", "York") for age in range(5)]),
        (CountVectorizer(), ["wet grey day", "grey sky"] * 3 + ["warm sun", "sun all day"] * 2),
    ],
)
def test_dicts_and_texts_reach_the_estimator_as_they_are(vectoriser, X, tmp_path):
    y = LABELS[[0] * 6 + [1] * 4]
    pipeline = make_pipeline(vectoriser, linear_model.LogisticRegression()).fit(X, y)
    shipped([pipeline], X, y).save(tmp_path)
    np.testing.assert_allclose(load(tmp_path).predict_proba(X), pipeline.predict_proba(X))
    np.testing.assert_allclose(load(tmp_path).predict_proba(X[0]), pipeline.predict_proba(X[:1]))


def test_a_pipelines_last_step_gets_the_weights():
    (X, y), weight = problem(0), np.random.default_rng(0).random(200)
    pipeline = fit_weighted(make_pipeline(SimpleImputer(), linear_model.Ridge()), X, y, weight, 0)
    np.testing.assert_allclose(pipeline[-1].coef_, linear_model.Ridge().fit(X, y, weight).coef_)
