"""Scores on the tuning rows. Lower is better."""

from collections.abc import Callable
from typing import Any

import numpy as np

from secateur.grafting.inputs import as_target, as_weights

Score = Callable[[np.ndarray], float]


def squared_error(y: Any, rows: int, classes: int, sample_weight: Any = None) -> Score:
    """The default: the Brier score, or the mean squared error for regression.

    It is smoother than accuracy, and one wild product cannot swamp it as it can log loss.
    """
    y, weights = as_target(y, rows, classes), as_weights(sample_weight, rows)
    truth = y[:, None] == np.arange(classes) if classes else y[:, None]
    return lambda predictions: float(weights @ np.square(predictions - truth).sum(axis=1))


def checked(score: Score, predictions: np.ndarray) -> float:
    """Call a score, counting NaN as the worst."""
    value = float(score(predictions))
    return np.inf if np.isnan(value) else value
