"""One output's L1 problem, and a point on the way to its optimum."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from secateur.grafting.candidates import Candidates
from secateur.grafting.columns import Terms
from secateur.grafting.losses import Evaluation, Loss
from secateur.grafting.sparse_columns import Columns


@dataclass(frozen=True)
class Point:
    """Weights on the terms with these sorted keys, and the loss there."""

    keys: np.ndarray
    weights: np.ndarray
    intercept: float
    loss: Evaluation

    def pruned(self) -> "Point":
        used = self.weights != 0
        return replace(self, keys=self.keys[used], weights=self.weights[used])

    def joined(self, keys: np.ndarray) -> "Point":
        """Add new terms at weight zero."""
        weights = np.concatenate([self.weights, np.zeros(len(keys))])
        keys = np.concatenate([self.keys, keys])
        order = np.argsort(keys)
        return replace(self, keys=keys[order], weights=weights[order])


@dataclass(frozen=True)
class Lasso(ABC):
    """Minimise loss + lam * |weights|_1 over terms that are known by their keys.

    reach: (rows,) a rough size of each row's terms, which guides the sampling of the Hessian.
    single: whether products of terms stay within single precision's range.
    """

    loss: Loss
    lam: float
    reach: np.ndarray
    single: bool
    ridge: float = field(default=0.0, kw_only=True)

    @abstractmethod
    def terms(self, keys: np.ndarray) -> Terms: ...

    def point(self, keys: np.ndarray, weights: np.ndarray, intercept: float) -> Point:
        return Point(keys, weights, intercept, self.loss.at(self.terms(keys).combine(weights) + intercept))

    def origin(self) -> Point:
        """The best model with no terms."""
        return self.point(np.empty(0, np.int64), np.empty(0), self.loss.best_constant())

    def objective(self, point: Point) -> float:
        penalties = self.lam * np.abs(point.weights) + self.ridge / 2 * point.weights**2
        return point.loss.value + float(penalties.sum())

    def gradient(self, terms: Terms, point: Point) -> np.ndarray:
        """The gradient of all but the L1 penalty."""
        return terms.correlate(point.loss.residual) + self.ridge * point.weights

    def slopes(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Return the objective's smallest subgradient, which is zero at the optimum."""
        at_zero = gradient - np.clip(gradient, -self.lam, self.lam)
        return np.where(weights == 0, at_zero, gradient + self.lam * np.sign(weights))

    def violation(self, point: Point, gradient: np.ndarray) -> float:
        """The largest breach of the optimality conditions among the point's own terms and intercept."""
        worst = np.abs(self.slopes(point.weights, gradient)).max(initial=0)
        return float(max(worst, abs(point.loss.residual.sum())))

    def allowance(self, tol: float) -> float:
        """The violation that goes with a tolerance: 1% of lam at 1e-7."""
        return 500 * tol ** (2 / 3) * self.lam

    def descend(
        self, point: Point, step: np.ndarray, shift: float, change: np.ndarray, promised: float
    ) -> tuple[Point, float]:
        """Halve a step in (weights, intercept, scores) until it gains enough; length 0 if it never does."""
        before, length = self.objective(point), 1.0
        for _ in range(40):
            loss = self.loss.at(point.loss.scores + length * change)
            moved = Point(point.keys, point.weights + length * step, point.intercept + length * shift, loss)
            if self.objective(moved) <= before * (1 + 1e-15) - 0.01 * length * promised:
                return moved, length
            length /= 2
        return point, 0.0


@dataclass(frozen=True)
class ProductLasso(Lasso):
    """The terms are products of scaled columns."""

    columns: Columns
    candidates: Candidates

    def terms(self, keys: np.ndarray) -> Terms:
        return self.columns.terms(self.candidates.factors(keys))
