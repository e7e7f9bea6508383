"""scikit-learn's linear models, networks and Gaussian classifiers."""

from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.gaussians import Gaussians
from secateur.model.layers import Layers
from secateur.model.links import MARGIN_SLOPE
from secateur.model.shape import Constant, Shape
from secateur.pool.plain.naming import class_link, require

NETWORK_LINKS = {"identity": "identity", "logistic": "logistic", "softmax": "softmax", "exp": "exponential"}


def linear_shape(estimator: Any, classes: int) -> Shape:
    """Scores that are log odds, or values."""
    return _one_layer(estimator.coef_, estimator.intercept_, 1.0, class_link(classes))


def margin_shape(estimator: Any, classes: int) -> Shape:
    """Classifiers that give a margin and no probability."""
    loss = getattr(estimator, "loss", None)
    require(loss != "modified_huber")
    if loss == "log_loss":
        return _one_layer(estimator.coef_, estimator.intercept_, 1.0, class_link(classes, "one_against_rest"))
    return _one_layer(estimator.coef_, estimator.intercept_, MARGIN_SLOPE, class_link(classes))


def log_linear_shape(estimator: Any, classes: int) -> Shape:
    link = getattr(estimator, "link", "log")
    logs = link == "log" or (link == "auto" and estimator.power > 0)
    return _one_layer(estimator.coef_, estimator.intercept_, 1.0, "exponential" if logs else "identity")


def multinomial_shape(estimator: Any, classes: int) -> Shape:
    weights, priors = estimator.feature_log_prob_, estimator.class_log_prior_
    if classes == 2:
        weights, priors = np.diff(weights, axis=0), np.diff(priors)
    return _one_layer(weights, priors, 1.0, class_link(classes))


def network_shape(estimator: Any, classes: int) -> Shape:
    link = NETWORK_LINKS[estimator.out_activation_]
    return Layers(tuple(estimator.coefs_), tuple(estimator.intercepts_), estimator.activation, link=link)


def naive_bayes_shape(estimator: Any, classes: int) -> Shape:
    with np.errstate(divide="ignore", invalid="ignore"):
        constants = np.log(estimator.class_prior_) - 0.5 * np.log(estimator.var_).sum(axis=1)
        return Gaussians(estimator.theta_, constants, scales=estimator.var_**-0.5, link=class_link(classes))


def quadratic_shape(estimator: Any, classes: int) -> Shape:
    whitening = np.zeros((*estimator.means_.shape, estimator.means_.shape[1]))
    for own, rotation, variances in zip(whitening, estimator.rotations_, estimator.scalings_, strict=True):
        own[:, : len(variances)] = rotation * variances**-0.5
    constants = np.log(estimator.priors_) - [0.5 * np.log(each).sum() for each in estimator.scalings_]
    return Gaussians(estimator.means_, constants, whitening, link=class_link(classes))


def dummy_shape(estimator: Any, classes: int) -> Shape:
    if not classes:
        return Constant(np.reshape(estimator.constant_, (1, 1)))
    require(estimator.strategy == "prior")
    return Constant(estimator.class_prior_[None, 1 if classes == 2 else 0 :])


def _one_layer(coefficients: Any, intercepts: Any, slope: float, link: str) -> Layers:
    weights = np.atleast_2d(coefficients.toarray() if is_sparse(coefficients) else coefficients).T
    return Layers(
        (slope * weights.astype(float),), (slope * np.ones(weights.shape[1]) * intercepts,), link=link
    )
