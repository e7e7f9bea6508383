"""What scikit-learn's inspection tools and scorers ask of a fitted estimator."""

from typing import Any, NoReturn

import numpy as np

from secateur.errors import InputError
from secateur.tables.schema import Schema
from secateur.tables.target import Target


class ScikitProtocol:
    """For `permutation_importance`, `partial_dependence` and the like. Only they import scikit-learn."""

    schema: Schema
    target: Target

    def predict(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """scikit-learn knows an estimator by this method."""
        raise InputError("A shipped model cannot be fitted again. Train a new one.")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R^2 for regression."""
        from sklearn.metrics import accuracy_score, r2_score

        metric = accuracy_score if self.target.classes else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    @property
    def n_features_in_(self) -> int:
        return self.schema.sparse_width or len(self.schema.inputs)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self.schema.unnamed:
            raise AttributeError("The model was trained on columns without names.")
        return np.array(self.schema.inputs, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classes = bool(self.target.classes)
        return Tags(
            estimator_type="classifier" if classes else "regressor",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if classes else None,
            regressor_tags=None if classes else RegressorTags(),
            input_tags=InputTags(allow_nan=True, sparse=True, categorical=True, string=True),
        )
