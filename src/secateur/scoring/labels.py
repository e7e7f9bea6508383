"""Labels with their weights, and the layout of predictions.

Predictions are (rows, outputs). Regression has one output. So do two classes: the second one's probability.
More classes have an output each.
"""

from dataclasses import dataclass, replace

import numpy as np


def narrow(probabilities: np.ndarray) -> np.ndarray:
    """Keep only the second of two class columns."""
    return probabilities[..., 1:] if probabilities.shape[-1] == 2 else probabilities


def all_classes(predictions: np.ndarray) -> np.ndarray:
    """Undo `narrow`."""
    return np.hstack([1 - predictions, predictions]) if predictions.shape[1] == 1 else predictions


@dataclass(frozen=True)
class Labels:
    """Class codes or values `y`, and sample weights. An unlabelled row has weight 0 and any finite `y`."""

    y: np.ndarray
    weight: np.ndarray
    classes: int

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray | None, classes: int) -> "Labels":
        """From a float `y` with NaN on unlabelled rows."""
        known = ~np.isnan(y)
        filled = np.where(known, y, y[known][0] if known.any() else 0)
        counted = known * (1.0 if weight is None else weight)
        return cls(filled.astype(int) if classes else filled, counted, classes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Labels":
        return replace(self, y=self.y[rows], weight=self.weight[rows])

    @property
    def targets(self) -> np.ndarray:
        """What a perfect model would predict."""
        return np.eye(self.classes)[self.y] if self.classes > 2 else self.y[:, None].astype(float)

    @property
    def totals(self) -> np.ndarray:
        """The weight of each class."""
        return np.bincount(self.y, self.weight, self.classes)

    def mean(self, values: np.ndarray) -> float:
        return float(self.weight @ values / self.weight.sum()) if self.weight.any() else np.nan

    def likelihood(self, predictions: np.ndarray) -> np.ndarray:
        """The probability of each row's true class. Axes between rows and outputs are kept."""
        codes = self.y.reshape(-1, *[1] * (predictions.ndim - 1))
        if self.classes == 2:
            return np.where(codes == 1, predictions, 1 - predictions)[..., 0]
        return np.take_along_axis(predictions, codes, axis=-1)[..., 0]
