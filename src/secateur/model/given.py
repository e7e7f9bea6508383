"""Estimators that stay a library's objects, as they have no shape of ours. Loading one needs trust."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.errors import InputError
from secateur.model.features import is_sparse
from secateur.model.fit import output_width, widen
from secateur.model.links import MARGIN_SLOPE, logistic, softmax
from secateur.model.part import Ints1, Part
from secateur.model.shape import Shape

# An estimator that had to be fitted on class numbers has their labels in this attribute.
CODED_LABELS = "coded_labels_"


def library_outputs(estimator: Any, X: Any, classes: int) -> np.ndarray:
    """(rows, outputs) over the estimator's own classes, from whatever it can give."""
    if not classes:
        return np.asarray(estimator.predict(X), dtype=float).reshape(-1, 1)
    if hasattr(estimator, "predict_proba"):
        probabilities = np.asarray(estimator.predict_proba(X), dtype=float)
    elif hasattr(estimator, "decision_function"):
        scores = MARGIN_SLOPE * np.asarray(estimator.decision_function(X), dtype=float)
        probabilities = logistic(scores[:, None]) if scores.ndim == 1 else softmax(scores)
    else:
        known = getattr(estimator, "classes_", np.arange(classes))
        probabilities = (np.asarray(estimator.predict(X)).reshape(-1, 1) == known).astype(float)
    return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def rows_held(estimator: Any) -> int:
    """The training rows in a scikit-learn neighbours, kernel or Gaussian process model, or one within it."""
    held = [getattr(estimator, name, None) for name in ("_fit_X", "support_vectors_", "X_fit_", "X_train_")]
    inner = [step for _, step in getattr(estimator, "steps", ())]
    inner += [*getattr(estimator, "estimators_", ()), *getattr(estimator, "calibrated_classifiers_", ())]
    inner += [
        vars(estimator).get(name) for name in ("best_estimator_", "estimator") if hasattr(estimator, name)
    ]
    counts = [each.shape[0] for each in held if each is not None]
    return max([0, *counts, *(rows_held(each) for each in inner if hasattr(each, "__dict__"))])


@dataclass(frozen=True, eq=False)
class Foreign(Shape):
    """A pool's estimator, which reads derived columns and was fitted on so many `classes`."""

    estimator: Any
    classes: int

    @property
    def outputs(self) -> int:
        return output_width(self.classes)

    @property
    def training_rows(self) -> int:
        return rows_held(self.estimator)

    def check(self, inputs: int) -> None:
        self.require(any(hasattr(self.estimator, name) for name in ("fit", "predict")), "an estimator")

    def scores(self, X: Any) -> np.ndarray:
        # A copy, as other members share these columns and an estimator may work in place.
        return library_outputs(self.estimator, X.copy(), self.classes)[None]


@dataclass(frozen=True, eq=False)
class GivenEstimator(Part):
    """A user's fitted estimator, which reads the table as the user gives it.

    `present` numbers its classes among all `classes`. With `features`, it reads those columns of an array.
    """

    name: str
    estimator: Any
    classes: int
    present: tuple[int, ...]
    features: Ints1 | None = None

    @classmethod
    def of(cls, name: str, estimator: Any, classes: Any, labels: Any = None, features: Any = None) -> Self:
        """`classes` are all the sorted labels, and `labels` the estimator's if its `classes_` are not."""
        if not len(classes):
            return cls(name, estimator, 0, (), features)
        if labels is None:
            labels = getattr(estimator, CODED_LABELS, getattr(estimator, "classes_", classes))
        places = {label: code for code, label in enumerate(np.asarray(classes).tolist())}
        known = np.asarray(labels).tolist()
        if not set(known) <= set(places):
            raise InputError(f"It predicts the classes {known}, but y has {list(places)}.")
        return cls(name, estimator, len(places), tuple(places[label] for label in known), features)

    @property
    def training_rows(self) -> int:
        return rows_held(self.estimator)

    def predict(self, X: Any) -> np.ndarray:
        """(1, rows, outputs)."""
        if self.features is not None:
            X = (X.tocsr() if is_sparse(X) else np.asarray(X))[:, self.features]
        values = library_outputs(self.estimator, X, self.classes)[None]
        whole = self.present == tuple(range(self.classes))
        return values if whole else widen(values, self.present, self.classes)
