"""The shape of any of the usual estimators, and the derived columns of the usual steps before one."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.model.columns import Numbers
from secateur.model.features import Features
from secateur.model.fit import output_width
from secateur.model.given import Foreign
from secateur.model.shape import Shape
from secateur.pool.plain import boosters, forests, instances, linear
from secateur.pool.plain.naming import NoShape, library_name, require

TOLERANCE = 1e-5
CHECKED_ROWS = 100

_LINEAR = (
    "LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LarsCV LassoLars LassoLarsCV "
    "LassoLarsIC OrthogonalMatchingPursuit BayesianRidge ARDRegression HuberRegressor QuantileRegressor "
    "TheilSenRegressor SGDRegressor LinearSVR LogisticRegression LogisticRegressionCV "
    "LinearDiscriminantAnalysis"
)
_FORESTS = "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor"
_CLASSES: dict[Callable[[Any, int], Shape], str] = {
    linear.linear_shape: _LINEAR,
    linear.margin_shape: "RidgeClassifier RidgeClassifierCV LinearSVC Perceptron SGDClassifier",
    linear.log_linear_shape: "PoissonRegressor GammaRegressor TweedieRegressor",
    linear.multinomial_shape: "MultinomialNB",
    linear.network_shape: "MLPClassifier MLPRegressor",
    linear.naive_bayes_shape: "GaussianNB",
    linear.quadratic_shape: "QuadraticDiscriminantAnalysis",
    linear.dummy_shape: "DummyClassifier DummyRegressor",
    forests.forest_shape: " ".join([_FORESTS, *forests.SINGLE_TREES]),
    forests.bagging_shape: "BaggingClassifier BaggingRegressor",
    forests.adaboost_shape: "AdaBoostClassifier",
    forests.median_shape: "AdaBoostRegressor",
    forests.gradient_boosting_shape: "GradientBoostingClassifier GradientBoostingRegressor",
    forests.histogram_boosting_shape: "HistGradientBoostingClassifier HistGradientBoostingRegressor",
    instances.machine_shape: "SVC NuSVC SVR NuSVR",
    instances.kernel_ridge_shape: "KernelRidge",
    instances.neighbours_shape: "KNeighborsClassifier KNeighborsRegressor",
    boosters.xgboost_shape: "XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor",
}
CONVERTERS = {name: convert for convert, names in _CLASSES.items() for name in names.split()}


def shape_of(estimator: Any, classes: int) -> Shape:
    """Of an estimator that saw so many classes, or 0 for regression."""
    require(library_name(estimator) in CONVERTERS and classes != 1)
    try:
        shape = CONVERTERS[library_name(estimator)](estimator, classes)
        # XGBoost works out its width on demand, which a stored copy cannot do.
        if hasattr(estimator, "n_features_in_"):
            shape.check(estimator.n_features_in_)
    except (AttributeError, KeyError, ValueError) as error:
        # Another version of the library may keep its numbers elsewhere.
        raise NoShape from error
    require(shape.predictions == output_width(classes))
    return shape


def checked_shape(estimator: Any, classes: int, X: Any) -> Shape:
    """The estimator's shape if that predicts as it does on rows of X, or else the estimator itself."""
    foreign, rows = Foreign(estimator, classes), X[:CHECKED_ROWS]
    try:
        shape = shape_of(estimator, classes)
    except NoShape:
        return foreign
    return shape if agree(shape.predict(Features(X.shape[1])(rows)), foreign.predict(rows)) else foreign


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    with warnings.catch_warnings(action="ignore"):
        return ours.shape == theirs.shape and np.allclose(ours, theirs, TOLERANCE, TOLERANCE, equal_nan=True)


def unwrap(estimator: Any, features: Features) -> tuple[Any, Features]:
    """The last step of a pipeline or the best model of a search, and the columns that reach it."""
    name = library_name(estimator)
    if name in ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"):
        return unwrap(estimator.best_estimator_, features)
    if name == "FrozenEstimator":
        return unwrap(estimator.estimator, features)
    if name != "Pipeline":
        return estimator, features
    *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    for step in steps:
        step, features = unwrap(step, features)
        features = Features(features.inputs, (_step_numbers(step, features.width),), features)
    return unwrap(last, features)


def _step_numbers(step: Any, width: int) -> Numbers:
    name, ones = library_name(step), np.ones(width)
    low, high = -np.inf * ones, np.inf * ones
    same = Numbers(np.arange(width), np.nan * ones, 0 * ones, ones, low, low, high, high)
    if name == "StandardScaler":
        centre, scale = step.mean_ if step.with_mean else 0, step.scale_ if step.with_std else 1
    elif name == "RobustScaler":
        centre, scale = step.center_ if step.with_centering else 0, step.scale_ if step.with_scaling else 1
    elif name == "MaxAbsScaler":
        centre, scale = 0, step.scale_
        low, high = (-scale, scale) if getattr(step, "clip", False) else (low, high)
    elif name == "MinMaxScaler":
        centre, scale = -step.min_ / step.scale_, 1 / step.scale_
        low, high = (centre + scale * end for end in step.feature_range) if step.clip else (low, high)
    else:
        require(name == "SimpleImputer" and not step.add_indicator and step.statistics_.dtype.kind in "fiu")
        require(step.missing_values != step.missing_values and np.isfinite(step.statistics_).all())
        return replace(same, fill=step.statistics_)
    return replace(
        same, centre=centre * ones, scale=scale * ones, floor=low, low=low, ceiling=high, high=high
    )
