"""The losses, as weighted means over rows, with their derivatives in each row's score."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from secateur.jit import kernel

# A class that is absent, or alone, has no finite optimum; it gets odds of 1 in 10,000.
_ABSENT_ODDS = 1e-4


class Evaluation(NamedTuple):
    scores: np.ndarray
    value: float
    residual: np.ndarray
    curvature: np.ndarray


@dataclass(frozen=True)
class Logistic:
    """log(1 + exp(-y * score)) for y in {-1, +1}. The weights are positive and sum to 1.

    A y in between is a soft label: +1 with probability (1 + y) / 2, and the loss is its expectation.
    """

    y: np.ndarray
    weights: np.ndarray

    def best_constant(self) -> float:
        yes, no = self.weights @ (1 + self.y) / 2, self.weights @ (1 - self.y) / 2
        return float(np.log((yes or _ABSENT_ODDS) / (no or _ABSENT_ODDS)))

    def at(self, scores: np.ndarray) -> Evaluation:
        # NumPy's exp and log are vectorised where Numba's are not. The cap avoids slow subnormal numbers.
        small = np.abs(scores)
        np.exp(np.negative(np.minimum(small, 50.0, out=small), out=small), out=small)
        residual = np.log1p(small)
        value = _finish_logistic(scores, self.y, self.weights, small, residual)
        return Evaluation(scores, value, residual, small)


@dataclass(frozen=True)
class Squared:
    """(score - y)^2 / 2. The weights are positive and sum to 1."""

    y: np.ndarray
    weights: np.ndarray

    def best_constant(self) -> float:
        return float(self.y[0] + self.weights @ (self.y - self.y[0]))

    def at(self, scores: np.ndarray) -> Evaluation:
        error = scores - self.y
        residual = self.weights * error
        return Evaluation(scores, float(residual @ error) / 2, residual, self.weights)


@dataclass(frozen=True)
class Poisson:
    """Half the deviance of y >= 0 from exp(score). The weights are positive and sum to 1."""

    y: np.ndarray
    weights: np.ndarray

    def best_constant(self) -> float:
        return float(np.log(self.weights @ self.y or _ABSENT_ODDS))

    @cached_property
    def _perfect(self) -> float:
        return float(self.weights @ (self.y - xlogy(self.y, self.y)))

    def at(self, scores: np.ndarray) -> Evaluation:
        means = np.exp(np.clip(scores, -50.0, 50.0))
        value = float(self.weights @ (means - self.y * scores)) - self._perfect
        return Evaluation(scores, value, self.weights * (means - self.y), self.weights * means)


Loss = Logistic | Squared | Poisson


@kernel
def _finish_logistic(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, small: np.ndarray, logs: np.ndarray
) -> float:
    """Return the loss. small = exp(-|score|) becomes the curvature, and logs = log1p(small) the residual."""
    value = 0.0
    for i in range(len(scores)):
        side, e = 1.0 if scores[i] > 0 else -1.0, small[i]
        likely, wrong = 1 / (1 + e), (1 - side * y[i]) / 2
        value += weights[i] * (logs[i] + wrong * abs(scores[i]))
        logs[i] = side * weights[i] * likely * (wrong - (1 - wrong) * e)
        # A badly misclassified row has slope but no curvature, which would ask for an endless step.
        small[i] = weights[i] * max(e, 1e-6 * wrong) * likely * likely
    return value
