"""What the boosters and networks minimise, and when they stop."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.pool.sample import Sample

# With fewer rows, a slice is too small to judge by and too dear to spare.
WATCHED_FROM, WATCHED_SHARE, WATCHED_MOST = 4000, 0.1, 4000
# A run goes on until it is this many times as long as it was at its best.
OVERRUN = 1.25
# The absolute loss is rounded off within this share of the median error.
ROUNDING = 0.3


@dataclass(frozen=True)
class Objective:
    """Log loss for classes, else the squared or `absolute` error. Arrays are float32 (outputs, rows)."""

    targets: np.ndarray
    weight: np.ndarray
    classes: int
    absolute: bool

    @classmethod
    def of(cls, sample: Sample, loss: str) -> Self:
        require_choice("loss", loss, ["squared", "absolute"])
        targets = np.ascontiguousarray(sample.targets.T, np.float32)
        weight = np.ones(len(sample.y)) if sample.weight is None else sample.weight
        return cls(
            targets, weight.astype(np.float32), sample.classes, loss == "absolute" and not sample.classes
        )

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.targets.take(rows, axis=1), self.weight[rows], self.classes, self.absolute)

    @property
    def link(self) -> str:
        return "softmax" if self.classes > 2 else "logistic" if self.classes else "identity"

    @property
    def start(self) -> np.ndarray:
        """The best constant scores."""
        if self.absolute:
            return np.quantile(self.targets, 0.5, axis=1, weights=self.weight, method="inverted_cdf")
        mean = np.average(self.targets, axis=1, weights=self.weight).astype(np.float64)
        if not self.classes:
            return mean
        mean = mean.clip(1e-6, 1 - 1e-6)
        return np.log(mean if self.classes > 2 else mean / (1 - mean))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted gradient and curvature of each row's loss."""
        expected = self._expected(scores)
        error = expected - self.targets
        if self.absolute:
            # Reweighted least squares, whose steps lead to the median.
            size = np.abs(error)
            curvature = self.weight / np.maximum(
                size, ROUNDING * np.median(size[:, :1000]) + np.float32(1e-6)
            )
            curvature /= curvature.mean()
            return error * curvature, curvature
        error *= self.weight
        return error, expected * (1 - expected) * self.weight if self.classes else self.weight[None]

    def error(self, scores: np.ndarray) -> float:
        """The squared error of probabilities too, as that is what the blend minimises."""
        error = self._expected(scores) - self.targets
        return float((np.abs(error) if self.absolute else error * error).sum(axis=0) @ self.weight)

    def _expected(self, scores: np.ndarray) -> np.ndarray:
        if self.classes > 2:
            odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
            return odds / odds.sum(axis=0)
        return 0.5 + 0.5 * np.tanh(0.5 * scores) if self.classes else scores


def watched_and_trained(rows: int, rng: np.random.Generator) -> list[np.ndarray]:
    """A fit's own rows, shuffled, as a slice that tells it when to stop and the rest.

    The fit's held-out rows must not serve here: they are another fold's test rows.
    """
    watched = min(int(WATCHED_SHARE * rows), WATCHED_MOST) if rows >= WATCHED_FROM else 0
    return np.split(rng.permutation(rows), [watched])


class Watch:
    """Follows the error on a slice, and says when a run has stopped gaining."""

    def __init__(self, objective: Objective, patience: int) -> None:
        self.objective, self.patience = objective, patience
        self.least, self.best_step = np.inf, 0

    def exhausted(self, step: int, scores: np.ndarray) -> bool:
        error = self.objective.error(scores)
        if error < self.least:
            self.least, self.best_step = error, step
        return step > OVERRUN * self.best_step + self.patience


def stage_steps(stages: list[float], steps: int) -> list[int]:
    """A member's `stage` is the share of the run after which it is taken."""
    if not all(0 < stage <= 1 for stage in stages):
        raise InputError("A stage must be above 0 and at most 1.")
    return [ceil(stage * steps) for stage in stages]
