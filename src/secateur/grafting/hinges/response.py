"""What the scores stand for: the targets that they are fitted to, the loss, and the way back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.grafting.formula import output_count
from secateur.grafting.losses import Logistic, Loss, Poisson, Squared
from secateur.model.links import LINKS

# A target that is never negative and is this skewed may be a product of effects rather than their sum.
_SKEWED = 0.8


@dataclass(frozen=True)
class Response:
    """Targets and scores are (outputs, rows). A value is fitted as (y - centre) / spread."""

    classes: int
    link: str
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def options(cls, y: np.ndarray, classes: int, counts: np.ndarray) -> list[Self]:
        """The links that are worth a trial."""
        if classes:
            return [cls(classes, "softmax" if classes > 2 else "logistic")]
        mean = float(np.average(y, weights=counts)) if np.ptp(y) else float(y[0])
        spread = float(np.sqrt(np.average((y - mean) ** 2, weights=counts))) or 1.0
        skewed = y.min() >= 0 and np.average(((y - mean) / spread) ** 3, weights=counts) > _SKEWED
        return [cls(0, "identity", mean, spread)] + [cls(0, "exponential", 0.0, mean)] * bool(skewed)

    def targets(self, y: np.ndarray) -> np.ndarray:
        if not self.classes:
            return ((y - self.centre) / self.spread)[None]
        return (y == np.arange(self.classes)[-output_count(self.classes) :, None]).astype(np.float64)

    def means(self, scores: np.ndarray) -> np.ndarray:
        """The targets that these scores would fit perfectly."""
        return np.ascontiguousarray(LINKS[self.link](scores.T).T)

    def loss(self, target: np.ndarray, weights: np.ndarray) -> Loss:
        if self.classes:
            return Logistic(2 * target - 1, weights)
        return (Squared if self.link == "identity" else Poisson)(target, weights)

    def row_losses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return (rows,) log losses, or squared errors in the target's own units."""
        if not self.classes:
            return (self.spread * (self.means(scores)[0] - targets[0])) ** 2
        total = np.logaddexp(0, scores[0]) if len(scores) == 1 else log_sum_exp(scores)
        return total - (targets * scores).sum(axis=0)

    def in_users_units(self, weights: np.ndarray, intercepts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.link == "exponential":
            return weights, intercepts + np.log(self.spread)
        return weights * self.spread, intercepts * self.spread + self.centre


def log_sum_exp(scores: np.ndarray) -> np.ndarray:
    peak = scores.max(axis=0)
    return peak + np.log(np.exp(scores - peak).sum(axis=0))
