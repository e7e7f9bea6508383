"""What the grafting estimators share: input checks, tuning rows, and views of the fitted formula."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from secateur.errors import InputError
from secateur.estimators.rows import row_keys
from secateur.grafting.formula import Formula, Term
from secateur.grafting.inputs import as_weights
from secateur.grafting.path import choose_lam
from secateur.grafting.sampling import Strata
from secateur.grafting.settings import Settings

_TUNING_SHARE = 0.25


@dataclass(frozen=True)
class Training:
    """Checked arrays. A weight of zero leaves a row out without copying X."""

    X: Any
    y: np.ndarray
    classes: int
    weights: np.ndarray
    settings: Settings
    seed: int

    def copies(self) -> np.ndarray | None:
        """Label rows so that copies of a row match: they stay together, as one weighted row would.

        None for a table of few distinct rows, where copies are separate observations.
        """
        labels = row_keys(self.X) + self.y
        return labels if 4 * len(np.unique(labels)) >= len(labels) else None


@dataclass(frozen=True)
class HoldOut:
    """train_weights: (rows,), zero on the tuning rows, which are X, y and weights."""

    train_weights: np.ndarray
    X: Any
    y: np.ndarray
    weights: np.ndarray


class FormulaEstimator(BaseEstimator):
    """An estimator whose fitted state is one Formula. Subclasses supply `_fit`."""

    lam: float | str
    cv: Any
    random_state: Any
    formula_: Formula
    lam_: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on X, (rows, columns) dense, sparse or a DataFrame of numbers, and y, (rows,)."""
        self._fit(self._training(X, y, sample_weight))
        return self

    @property
    def terms_(self) -> list[Term]:
        """A tuple of column indices for each coefficient."""
        return list(self.formula_.terms)

    @property
    def coef_(self) -> np.ndarray:
        """(terms,), or (classes, terms) for more than two classes."""
        coefficients = self.formula_.coefficients
        return coefficients[0] if len(coefficients) == 1 else coefficients

    @property
    def intercept_(self) -> float | np.ndarray:
        """A number, or (classes,) for more than two classes."""
        intercepts = self.formula_.intercepts
        return float(intercepts[0]) if len(intercepts) == 1 else intercepts

    def table(self) -> pd.DataFrame:
        """Return a row per term and output, in the user's column names."""
        columns = ["output", "term", "coefficient", "importance", "share"]
        names = self._names()
        return pd.DataFrame(self.formula_.table(*names), columns=columns)

    def text(self, digits: int = 6) -> str:
        """Return the formula, with all that is needed to recompute a prediction by hand."""
        names = self._names()
        return self.formula_.text(*names, digits=digits)

    def __str__(self) -> str:
        return self.text() if hasattr(self, "formula_") else repr(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(self, data: Training) -> None:
        raise NotImplementedError

    def _names(self) -> tuple[Any, Any]:
        check_is_fitted(self)
        return getattr(self, "feature_names_in_", None), getattr(self, "classes_", None)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False)

    def _training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        if isinstance(self.lam, str) and self.lam != "auto":
            raise InputError(f'lam must be "auto" or a positive number, not {self.lam!r}.')
        settings = Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})
        X, y = validate_data(self, X, y, accept_sparse="csr", y_numeric=not is_classifier(self))
        classes = 0
        if is_classifier(self):
            check_classification_targets(y)
            self.classes_, y = np.unique(y, return_inverse=True)
            classes = len(self.classes_)
        seed = int(check_random_state(self.random_state).randint(2**31))
        return Training(X, y, classes, as_weights(sample_weight, len(y)), settings, seed)

    def _hold_out(self, data: Training) -> HoldOut:
        if self.cv is None:
            rows, copies = np.flatnonzero(data.weights), data.copies()
            labels = data.y[rows] if data.classes else np.zeros(len(rows))
            strata = Strata.of(labels, None if copies is None else copies[rows])
            kept = strata.keep(_TUNING_SHARE, np.random.default_rng(data.seed))
            # With only a row or two in each class there are none to spare.
            train, tune = rows[kept], rows if kept.all() else rows[~kept]
        else:
            *_, (train, tune) = check_cv(self.cv, data.y, classifier=data.classes > 0).split(data.X, data.y)
        train_weights = np.zeros(len(data.y))
        train_weights[train] = data.weights[train]
        return HoldOut(train_weights, data.X[tune], data.y[tune], data.weights[tune])

    def _choose_lam(self, data: Training) -> float:
        if not isinstance(self.lam, str):
            return self.lam
        held = self._hold_out(data)
        problem = (data.X, data.y, held.X, held.y, data.classes, data.settings)
        return choose_lam(*problem, sample_weight=held.train_weights, tune_weight=held.weights)[0]


class FormulaClassifier(ClassifierMixin, FormulaEstimator):
    def decision_function(self, X: Any) -> np.ndarray:
        """Return (rows,) log odds of the second class, or (rows, classes) of each against the rest."""
        X = self._checked(X)
        scores = self.formula_.scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return (rows, classes) probabilities."""
        X = self._checked(X)
        return self.formula_.predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return (rows,) labels."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class FormulaRegressor(RegressorMixin, FormulaEstimator):
    def predict(self, X: Any) -> np.ndarray:
        """Return (rows,) values."""
        X = self._checked(X)
        return self.formula_.predict(X)[:, 0]
