"""What every estimator does once it is fitted: it answers through the same `Model` as the workflow."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from secateur.estimators.training import is_numeric_array
from secateur.scoring.labels import all_classes
from secateur.shipping.latency import measure_on_background
from secateur.shipping.model import Model


class ModelEstimator(BaseEstimator):
    """A subclass's `fit` sets `model_`. Tables with named columns are read by name."""

    model_: Model

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `secateur.load` and `secateur predict` open. It states a measured time."""
        check_is_fitted(self)
        replace(self.model_, latency=measure_on_background(self.model_)).save(folder)

    def explain(self, X: Any, background: Any = None) -> Any:
        """A DataFrame of `base` and each column's reason. See `Model.explain`."""
        X = self._checked(X)
        return self.model_.explain(X, background)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        if not is_numeric_array(X):
            return X
        return validate_data(self, X, reset=False, accept_sparse="csr", ensure_all_finite="allow-nan")

    def _outputs(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self.model_.outputs(X)


class ModelClassifier(ClassifierMixin, ModelEstimator):
    classes_: np.ndarray

    @property
    def threshold_(self) -> float:
        """With two classes, `predict` gives the second where its probability is above this. It can be set."""
        return self.model_.threshold

    @threshold_.setter
    def threshold_(self, threshold: float) -> None:
        self.model_ = self.model_.with_threshold(threshold)

    def predict(self, X: Any) -> np.ndarray:
        """(rows,) labels."""
        outputs = self._outputs(X)
        return self.classes_[self.model_.decision.classify(outputs)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`."""
        return all_classes(self._outputs(X))


class ModelRegressor(RegressorMixin, ModelEstimator):
    def predict(self, X: Any) -> np.ndarray:
        """(rows,) values."""
        return self._outputs(X)[:, 0]

    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """(rows, 2): lower and upper bounds that hold a share `level` of new rows' true values."""
        X = self._checked(X)
        return self.model_.predict_interval(X, level)
