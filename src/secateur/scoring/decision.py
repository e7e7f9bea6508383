"""From probabilities to classes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Decision:
    """Two classes: the second wins above `threshold`. More: the largest probability over its prior wins."""

    threshold: float = 0.5
    priors: list[float] | None = None

    def classify(self, predictions: np.ndarray) -> np.ndarray:
        if predictions.shape[1] == 1:
            return (predictions[:, 0] > self.threshold).astype(int)
        return (predictions if self.priors is None else predictions / self.priors).argmax(axis=1)
