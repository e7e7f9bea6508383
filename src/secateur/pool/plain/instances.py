"""scikit-learn's models that keep training rows: support vector machines, kernel ridge and neighbours."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.given import MARGIN_SLOPE
from secateur.model.kernels import TERMS, KernelExpansion
from secateur.model.neighbours import Neighbours
from secateur.model.points import Points
from secateur.model.shape import Shape
from secateur.pool.plain.naming import class_link, require

# Where a row coincides with some points, scikit-learn counts only those.
TOUCHING = 1e-100


def machine_expansion(
    points: Any, duals: np.ndarray, intercepts: np.ndarray, owners: Any, classes: int, **kernel: Any
) -> KernelExpansion:
    """From LIBSVM's (points, members, other classes) `duals`. `owners` is each point's class, in order."""
    slope = MARGIN_SLOPE if classes else 1.0
    return KernelExpansion(
        Points.of(points),
        slope * duals,
        slope * intercepts,
        class_starts=np.searchsorted(owners, np.arange(classes)) if classes > 2 else None,
        link=class_link(classes, "pairs"),
        **kernel,
    )


def machine_shape(estimator: Any, classes: int) -> Shape:
    # Platt's probabilities are found by iteration, and the margins of several classes are counts of votes.
    require(
        classes <= 2
        and not hasattr(estimator, "predict_proba")
        and getattr(estimator, "probability", 0) is not True
    )
    require(isinstance(estimator.kernel, str) and estimator.kernel in TERMS)
    duals = estimator.dual_coef_.toarray() if is_sparse(estimator.dual_coef_) else estimator.dual_coef_
    kernel = {name: getattr(estimator, name) for name in ("kernel", "degree", "coef0")}
    arrays = (estimator.support_vectors_, duals.T[:, None], estimator.intercept_[None])
    return machine_expansion(*arrays, None, classes, gamma=estimator._gamma, **kernel)


def kernel_ridge_shape(estimator: Any, classes: int) -> Shape:
    require(isinstance(estimator.kernel, str) and estimator.kernel in TERMS)
    gamma = 1 / estimator.X_fit_.shape[1] if estimator.gamma is None else estimator.gamma
    arrays = (Points.of(estimator.X_fit_), estimator.dual_coef_.reshape(-1, 1, 1), np.zeros((1, 1)))
    return KernelExpansion(*arrays, estimator.kernel, gamma, estimator.degree, estimator.coef0)


def distance_power(params: Mapping[str, Any]) -> int | None:
    """1 or 2 where these settings of scikit-learn's neighbours mean that Minkowski distance, else None."""
    powers = {
        "minkowski": params.get("p", 2),
        "euclidean": 2,
        "l2": 2,
        "manhattan": 1,
        "l1": 1,
        "cityblock": 1,
    }
    power = None if params.get("metric_params") else powers.get(params.get("metric", "minkowski"))
    return int(power) if power in (1, 2) else None


def neighbour_members(variants: Sequence[Mapping[str, Any]], points: int) -> dict[str, np.ndarray]:
    """The fields of `Neighbours` that tell its members apart."""
    return {
        "sizes": np.array([min(variant["n_neighbors"], points) for variant in variants]),
        "by_distance": np.array([variant["weights"] == "distance" for variant in variants]),
    }


def neighbour_targets(y: np.ndarray, classes: int) -> np.ndarray:
    return y[:, None] == np.arange(classes) if classes > 2 else np.reshape(y, (len(y), -1))


def neighbours_shape(estimator: Any, classes: int) -> Shape:
    power, rows = distance_power(vars(estimator)), len(estimator._y)
    require(power and estimator.weights in ("uniform", "distance", None))
    arrays = (estimator._fit_X, np.zeros(rows), neighbour_targets(estimator._y, classes), np.ones(rows))
    return Neighbours.of(*arrays, power=power, floor=TOUCHING, **neighbour_members([vars(estimator)], rows))
