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


def best_threshold(probability: np.ndarray, y: np.ndarray, weight: np.ndarray, metric: str) -> float:
    """The cut between two observed probabilities with the best F1 or balanced accuracy."""
    levels, rank = np.unique(probability, return_inverse=True)
    # Weight of each class at or above each level.
    hits, alarms = (np.cumsum(np.bincount(rank, weight * (y == c))[::-1])[::-1] for c in (1, 0))
    if len(levels) == 1 or not hits[0] or not alarms[0]:
        return 0.5
    merit = hits / (hits + alarms + hits[0]) if metric == "f1" else hits / hits[0] - alarms / alarms[0]
    cut = 1 + int(merit[1:].argmax())
    return float(levels[cut - 1] + levels[cut]) / 2
