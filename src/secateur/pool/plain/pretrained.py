"""Pretrained models, which predict from training rows that they are shown and learn no weights from them."""

from typing import Any

import numpy as np
from sklearn.base import clone


class InContext:
    """Saved as the unfitted estimator and the rows, and shown those again before its first prediction.

    It passes on the estimator's methods of prediction.
    """

    def __init__(self, estimator: Any, X: Any, y: np.ndarray) -> None:
        self.unfitted, self.X_fit_, self.y_fit_ = estimator, X, y

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba") or not hasattr(self.unfitted, name):
            raise AttributeError(name)
        return lambda X: getattr(self._fitted(), name)(X)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "fitted"}

    def _fitted(self) -> Any:
        if "fitted" not in vars(self):
            self.fitted = clone(self.unfitted).fit(self.X_fit_, self.y_fit_)
        return self.fitted
