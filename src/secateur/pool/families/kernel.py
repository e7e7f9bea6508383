"""Support vector machines: one kernel matrix serves every C, in training and in prediction."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from secateur.errors import require_choice
from secateur.pool.sample import Sample, build
from secateur.pool.spec import Recipe

# A margin of 1 stands for odds of e^2 = 7.4 to 1. Platt's fitted slope would cost five more fits.
SLOPE = 2.0
BLOCK_ROWS = 256


def fit(recipe: Recipe, sample: Sample) -> Any:
    kernel = _kernel_settings(recipe.params, sample.X)
    gram = pairwise_kernels(sample.X, filter_params=True, **kernel)
    machines = []
    for variant in recipe.variants:
        machine = build(recipe, sample, **variant, kernel="precomputed", gamma="scale")
        machines.append(machine.fit(gram, sample.y, sample_weight=sample.weight))
    support = np.unique(np.concatenate([machine.support_ for machine in machines]))
    return {
        "kernel": kernel,
        "vectors": sample.X[support],
        "members": [
            {
                "rows": np.searchsorted(support, machine.support_),
                "coefficients": _pair_coefficients(machine, sample.classes),
                "intercepts": machine.intercept_,
            }
            for machine in machines
        ],
    }


def predict(recipe: Recipe, state: Any, X: Any, classes: int) -> list[tuple[np.ndarray, float]]:
    members, vectors = state["members"], state["vectors"]
    coefficients = np.zeros((vectors.shape[0], len(members), len(members[0]["intercepts"])))
    for index, member in enumerate(members):
        coefficients[member["rows"], index] = member["coefficients"]
    margins = np.empty((X.shape[0], *coefficients.shape[1:]))
    for start in range(0, X.shape[0], BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        gram = pairwise_kernels(X[block], vectors, filter_params=True, **state["kernel"])
        margins[block] = np.tensordot(gram, coefficients, 1)
    return [
        (_couple(margins[:, index] + member["intercepts"], classes), len(member["rows"]) / vectors.shape[0])
        for index, member in enumerate(members)
    ]


def _kernel_settings(params: dict[str, Any], X: Any) -> dict[str, Any]:
    """As scikit-learn's, and `gamma: 4x` is four times `gamma: scale`."""
    metric, gamma = params.get("kernel", "rbf"), params.get("gamma", "scale")
    require_choice("kernel", metric, ["rbf", "linear", "poly", "sigmoid", "laplacian"])
    if gamma == "auto":
        gamma = 1 / X.shape[1]
    elif isinstance(gamma, str):
        variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        gamma = (1 if gamma == "scale" else float(gamma.removesuffix("x"))) / (X.shape[1] * variance or 1)
    return {
        "metric": metric,
        "gamma": float(gamma),
        "degree": params.get("degree", 3),
        "coef0": params.get("coef0", 0.0),
    }


def _pair_coefficients(machine: Any, classes: int) -> np.ndarray:
    """(support vectors, pairs of classes), unpacked from LIBSVM's layout."""
    if classes <= 2:
        return machine.dual_coef_.T
    owner = np.repeat(np.arange(classes), machine.n_support_)
    dual = machine.dual_coef_
    pairs = combinations(range(classes), 2)
    return np.column_stack([dual[j - 1] * (owner == i) + dual[i] * (owner == j) for i, j in pairs])


def _couple(margins: np.ndarray, classes: int) -> np.ndarray:
    """Class probabilities from pairwise margins: 1 / p_i = 1 + sum_j p_j / p_i."""
    if not classes:
        return margins
    # scikit-learn flips LIBSVM's sign for two classes.
    log_odds = np.clip(SLOPE * (-margins if classes == 2 else margins), -30, 30)
    inverse = np.ones((len(margins), classes))
    for pair, (i, j) in enumerate(combinations(range(classes), 2)):
        inverse[:, i] += np.exp(-log_odds[:, pair])
        inverse[:, j] += np.exp(log_odds[:, pair])
    return 1 / (inverse * (1 / inverse).sum(axis=1, keepdims=True))
