"""What a family is given to train on, and the estimator that its recipe names."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import _safe_indexing  # documented as public, despite its name
from sklearn.utils.validation import has_fit_parameter

from secateur.errors import InputError
from secateur.pool.spec import Recipe


@dataclass(frozen=True)
class Sample:
    """Finite features; `y` has every code below `classes`, or standardised values if that is 0."""

    X: Any
    y: np.ndarray
    weight: np.ndarray | None
    classes: int
    seed: int


def build(recipe: Recipe, sample: Sample, **params: Any) -> Any:
    """Construct the recipe's estimator, seeded unless the recipe has a seed of its own."""
    estimator = resolve_name(str(recipe.estimator(sample.classes)))(**{**recipe.params, **params})
    if not hasattr(estimator, "__sklearn_tags__"):
        return estimator
    if is_regressor(estimator) if sample.classes else is_classifier(estimator):
        raise InputError(f"{recipe.family} is for the other kind of task. Give its pool entry a `task`.")
    settings = estimator.get_params()
    if settings.get("random_state", 0) is None:
        estimator.set_params(random_state=sample.seed)
    return estimator


def fit_weighted(estimator: Any, X: Any, y: np.ndarray, weight: np.ndarray | None, seed: int) -> Any:
    """Fit with sample weights. An estimator that takes none gets rows drawn in proportion to them."""
    if weight is None:
        estimator.fit(X, y)
    elif has_fit_parameter(estimator, "sample_weight"):
        estimator.fit(X, y, sample_weight=weight)
    else:
        # Systematic sampling: each row appears its expected number of times, rounded up or down.
        points = (np.arange(len(y)) + np.random.default_rng(seed).random()) / len(y)
        rows = np.searchsorted(np.cumsum(weight) / weight.sum(), points).clip(max=len(y) - 1)
        estimator.fit(_safe_indexing(X, rows), y[rows])
    return estimator


def outputs(estimator: Any, X: Any, classes: int) -> np.ndarray:
    """(rows, classes) probabilities or (rows, 1) values, from whatever the estimator can give."""
    if not classes:
        return np.asarray(estimator.predict(X), dtype=float).reshape(-1, 1)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X), dtype=float)
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), dtype=float)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else 2 * scores
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
    known = getattr(estimator, "classes_", np.arange(classes))
    return (np.asarray(estimator.predict(X)).reshape(-1, 1) == known).astype(float)
