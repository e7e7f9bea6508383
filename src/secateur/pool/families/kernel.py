"""Support vector machines: one kernel matrix serves every C, in training and in prediction."""

from typing import Any

import numpy as np

from secateur.errors import require_choice
from secateur.model.features import is_sparse
from secateur.model.kernels import TERMS, kernel_values
from secateur.model.points import SQUARES, Points
from secateur.model.shape import Shape
from secateur.pool.plain.instances import machine_expansion
from secateur.pool.sample import Sample, build
from secateur.pool.spec import Recipe

GRAM_ROWS = 32


def fit(recipe: Recipe, sample: Sample) -> Shape:
    kernel = _kernel_settings(recipe.params, sample.X)
    gram = _gram(sample.X, kernel)
    duals, intercepts = np.zeros((len(gram), len(recipe.variants), max(sample.classes - 1, 1))), []
    for member, variant in enumerate(recipe.variants):
        machine = build(recipe, sample, **variant, kernel="precomputed", gamma="scale")
        machine.fit(gram, sample.y, sample_weight=sample.weight)
        duals[machine.support_, member] = machine.dual_coef_.T
        intercepts.append(machine.intercept_)
    support = np.flatnonzero(duals.any(axis=(1, 2)))
    if sample.classes > 2:
        support = support[np.argsort(sample.y[support], kind="stable")]
    arrays = (sample.X[support], duals[support], np.array(intercepts), sample.y[support])
    return machine_expansion(*arrays, sample.classes, **kernel)


def warm(recipe: Recipe) -> None:
    Points.of(np.zeros((1, 1))).sums(np.zeros((1, 1)), SQUARES)


def _gram(X: Any, kernel: dict[str, Any]) -> np.ndarray:
    points, gram = Points.of(X), np.empty((X.shape[0], X.shape[0]))
    for start in range(0, len(gram), GRAM_ROWS):
        rows = slice(start, start + GRAM_ROWS)
        gram[rows] = kernel_values(points.sums(X[rows], TERMS[kernel["kernel"]]), **kernel)
    return gram


def _kernel_settings(params: dict[str, Any], X: Any) -> dict[str, Any]:
    """As scikit-learn's, and `gamma: 4x` is four times `gamma: scale`."""
    kernel, gamma = params.get("kernel", "rbf"), params.get("gamma", "scale")
    require_choice("kernel", kernel, TERMS)
    if gamma == "auto":
        gamma = 1 / X.shape[1]
    elif isinstance(gamma, str):
        variance = X.multiply(X).mean() - X.mean() ** 2 if is_sparse(X) else X.var()
        gamma = (1 if gamma == "scale" else float(gamma.removesuffix("x"))) / (X.shape[1] * variance or 1)
    return {
        "kernel": kernel,
        "gamma": float(gamma),
        "degree": params.get("degree", 3),
        "coef0": params.get("coef0", 0.0),
    }
