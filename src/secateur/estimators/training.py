"""From the arguments of `fit` to a training view, with the folds that the workflow would deal."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, validate_data

from secateur.errors import InputError, require_choice
from secateur.scoring.weights import check_weights
from secateur.split.assignment import Dealer
from secateur.split.copies import find_copies, ordering_keys
from secateur.split.view import InnerFold, TrainingView
from secateur.tables.frames import as_table, has_names
from secateur.tables.schema import Schema
from secateur.tables.target import Target

# What is fitted to the predictions of a single held-out set is cross-validated in this many folds.
CELLS = 5


@dataclass(frozen=True)
class TrainingTable:
    """`X` is as the user gave it, and `classes` are the user's labels in the order of their codes."""

    X: Any
    classes: np.ndarray
    target: Target
    dealer: Dealer
    view: TrainingView


def training_table(
    estimator: BaseEstimator,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    cv: Any,
    infer: Callable[[Any], Schema] = Schema.infer,
    more_classes: Callable[[np.ndarray], list[Any]] = lambda y: [],
) -> TrainingTable:
    """Check the arguments, and set the estimator's `n_features_in_`, `feature_names_in_` and `classes_`.

    `cv` is a number of folds, a splitter, a list of splits, "prefit", which holds out every row, or
    None for no folds.
    """
    name = getattr(y, "name", None)
    y = validate_data(estimator, y=y, y_numeric=not is_classifier(estimator))
    X = checked_for_fit(estimator, X)
    check_consistent_length(X, y, groups)
    classes, codes = np.arange(0), y.astype(float) if not is_classifier(estimator) else y
    if is_classifier(estimator):
        classes = estimator.classes_ = _classes(y, more_classes(y))
        codes = np.searchsorted(classes, y).astype(float)
    task = {0: "regression", 2: "binary"}.get(len(classes), "multiclass")
    target = Target(name if isinstance(name, str) and name else "target", task, classes.tolist())

    schema = infer(X)
    matrix = matrix_of(schema, X, len(y))
    weight, seed = check_weights(sample_weight, len(y)), _seed(estimator.random_state)
    dealer = Dealer(
        np.where(weight > 0, codes, np.nan),
        stratify=len(classes) > 0,
        seed=seed,
        groups=None if groups is None else np.unique(groups, return_inverse=True)[1],
        copies=find_copies(matrix) if schema.names and cv is not None else None,
    )
    inner = _inner_folds(cv, dealer, X, y, groups)
    view = TrainingView(
        schema=schema,
        X=matrix,
        y=codes,
        weight=weight,
        classes=len(classes),
        group=dealer.together,
        keys=ordering_keys(matrix),
        rows=np.arange(len(y)),
        seed=seed,
        inner=inner,
        cells=cells_of(inner, dealer) if inner else None,
        ordered=len(inner) > 1 and all(fold.train.max() < fold.held.min() for fold in inner),
    )
    return TrainingTable(X, classes, target, dealer, view)


def matrix_of(schema: Schema, X: Any, rows: int) -> Any:
    """A schema without columns stands for data that only the user's own estimators can read."""
    return schema.matrix(X) if schema.names else np.empty((rows, 0))


def cells_of(inner: tuple[InnerFold, ...], dealer: Dealer) -> np.ndarray:
    """A view's `cells` for these folds."""
    if len(inner) == 1:
        return dealer.deal(inner[0].held, CELLS)
    return np.repeat(np.arange(len(inner)), [len(fold.held) for fold in inner])


def checked_for_fit(estimator: BaseEstimator, X: Any) -> Any:
    """Arrays of numbers get scikit-learn's checks. Named columns, text and records stay as they are."""
    if isinstance(X, dict) and not sparse.issparse(X):
        X = as_table(X).frame
    if is_numeric_array(X):
        return validate_data(
            estimator, X, accept_sparse="csr", ensure_all_finite="allow-nan", ensure_min_samples=2
        )
    return validate_data(estimator, X, skip_check_array=True)


def is_numeric_array(X: Any) -> bool:
    if sparse.issparse(X):
        return True
    if has_names(X):
        return False
    may_hold_text = isinstance(X, list) or (hasattr(X, "dtype") and getattr(X.dtype, "kind", "O") in "OU")
    return not (
        may_hold_text and any(isinstance(cell, str) for cell in np.asarray(X[:100], dtype=object).flat)
    )


def _classes(y: np.ndarray, more: list[Any]) -> np.ndarray:
    check_classification_targets(y)
    classes = np.unique(y)
    if len(classes) < 2:
        raise InputError(f"y has only one class, {classes[0]!r}.")
    return np.unique(np.concatenate([classes, *more]))


def _seed(random_state: Any) -> int:
    """A whole number means what the workflow's `seed` does."""
    random = check_random_state(random_state)
    return int(random_state) % 2**31 if isinstance(random_state, Integral) else int(random.randint(2**31 - 1))


def _inner_folds(cv: Any, dealer: Dealer, X: Any, y: np.ndarray, groups: Any) -> tuple[InnerFold, ...]:
    rows = np.arange(len(y))
    if cv is None:
        return ()
    if isinstance(cv, str):
        require_choice("cv", cv, ["prefit"])
        return (InnerFold(rows[:0], rows),)
    if not isinstance(cv, Integral):
        splits = check_cv(cv, y, classifier=dealer.stratify).split(X, y, groups)
        return tuple(InnerFold(rows[train], rows[held]) for train, held in splits)
    dealt = dealer.deal(rows, max(int(cv), 1))
    numbers = np.unique(dealt[~np.isnan(dealer.y)])
    if len(numbers) < 2:
        raise InputError("Cross-validation needs cv of 2 or more, and two or more different rows or groups.")
    return tuple(InnerFold(rows[dealt != number], rows[dealt == number]) for number in numbers)
