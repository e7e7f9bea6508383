"""scikit-learn's models that keep training rows: support vector machines, kernel ridge and neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.kernels import TERMS, KernelExpansion
from secateur.model.links import MARGIN_SLOPE, pair_signs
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
    require(isinstance(estimator.kernel, str) and estimator.kernel in TERMS)
    duals = estimator.dual_coef_.toarray() if is_sparse(estimator.dual_coef_) else estimator.dual_coef_
    kernel = {name: getattr(estimator, name) for name in ("kernel", "degree", "coef0")}
    owners = np.arange(classes).repeat(estimator._n_support) if classes > 2 else None
    arrays = (estimator.support_vectors_, duals.T[:, None], estimator.intercept_[None], owners)
    machine = machine_expansion(*arrays, classes, gamma=estimator._gamma, **kernel)
    if len(getattr(estimator, "_probA", ())):
        # Platt's log odds are -(A margin + B), and scikit-learn turns LIBSVM's margin round for two classes.
        slopes = (estimator._probA if classes == 2 else -estimator._probA) / MARGIN_SLOPE
        return _rescaled(machine, owners, slopes, -estimator._probB, "platt")
    if classes > 2:
        require(estimator.decision_function_shape == "ovr")
        return _rescaled(machine, owners, np.full(machine.outputs, 1 / MARGIN_SLOPE), 0.0, "pair_votes")
    return machine


def _rescaled(machine: KernelExpansion, owners: Any, slopes: np.ndarray, shifts: Any, link: str) -> Shape:
    """With each pair's score times its slope, plus its shift."""
    factors = (
        slopes if owners is None else slopes[pairs_by_class(len(machine.coefficients.T) + 1)[owners]][:, None]
    )
    intercepts = machine.intercepts * slopes + shifts
    return replace(machine, coefficients=machine.coefficients * factors, intercepts=intercepts, link=link)


def pairs_by_class(classes: int) -> np.ndarray:
    """(classes, other classes): the numbers of the pairs that each class is in."""
    return np.nonzero(pair_signs(classes).T)[1].reshape(classes, classes - 1)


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
