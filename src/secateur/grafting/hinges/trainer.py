"""The fits of a hinge formula on one set of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from secateur.grafting.columns import Terms
from secateur.grafting.hinges.axes import Binned
from secateur.grafting.hinges.drafts import Catalogue, Draft
from secateur.grafting.hinges.response import Response, log_sum_exp
from secateur.grafting.hinges.rules import Rules
from secateur.grafting.hinges.terms import HingeTerms
from secateur.grafting.losses import Loss
from secateur.grafting.newton import LEAST_ROWS, newton
from secateur.grafting.problem import Lasso, Point

# The next step moves lam by far more than this leaves undone.
_TOL = 1e-3
# A ridge penalty of this many times lam spreads weight over neighbouring knots, which steadies a fit.
_RIDGE = 0.2


@dataclass(frozen=True)
class HingeLasso(Lasso):
    """The terms with the keys `exempt` bear next to no penalty: a hierarchy needs them in the formula."""

    trainer: "Trainer"
    exempt: np.ndarray

    def discounts(self, keys: np.ndarray) -> np.ndarray:
        return np.where(np.isin(keys, self.exempt), 0.01, 1.0) if len(self.exempt) else np.ones(len(keys))

    def terms(self, keys: np.ndarray) -> Terms:
        terms = self.trainer.terms(keys)
        return HingeTerms(terms.binned, terms.pieces, terms.costs * self.discounts(keys))


@dataclass(frozen=True)
class Trainer:
    """Some rows, each of which stands for `counts` rows. targets: (outputs, rows).

    More than two classes share a softmax. With the others held still, one class's loss is logistic in
    its score less their log-sum-exp, so the classes take turns.
    """

    catalogue: Catalogue
    rules: Rules
    response: Response
    binned: Binned
    targets: np.ndarray
    counts: np.ndarray

    @cached_property
    def weights(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    def terms(self, keys: np.ndarray) -> HingeTerms:
        return self.catalogue.terms(self.binned, keys)

    def scores(self, draft: Draft) -> np.ndarray:
        """Return (outputs, rows)."""
        terms = self.terms(draft.keys)
        return np.array([terms.combine(row) for row in draft.weights]) + draft.intercepts[:, None]

    def row_losses(self, draft: Draft) -> np.ndarray:
        return self.response.row_losses(self.scores(draft), self.targets)

    def loss(self, draft: Draft) -> float:
        """The mean loss that fits minimise."""
        if self.response.classes:
            return float(self.weights @ self.row_losses(draft))
        return self.points(draft)[0].loss.value

    def origin(self) -> Draft:
        """The best formula with no terms."""
        intercepts = np.array([self._loss(output).best_constant() for output in range(len(self.targets))])
        if len(intercepts) > 1:
            intercepts = -np.logaddexp(0, -intercepts)
        return Draft(np.empty(0, np.int64), np.empty((len(intercepts), 0)), intercepts)

    def points(self, draft: Draft) -> list[Point]:
        scores = self.scores(draft)
        return [self._point(draft, scores, output) for output in range(len(scores))]

    def step(self, draft: Draft, lam: float, entrants: Callable[[Point], np.ndarray] | None = None) -> Draft:
        """Re-optimise each output at lam, after the terms with the keys that `entrants` gives have joined."""
        scores, points = self.scores(draft), []
        for output in range(len(scores)):
            start = point = self._point(draft, scores, output)
            if np.ptp(self.targets[output]) > 0:
                point = point if entrants is None else point.joined(entrants(point))
                point = self._settle(point, self._loss(output), lam, rough=entrants is not None)
            scores[output] += point.loss.scores - start.loss.scores
            points.append(point)
        return Draft.of(points)

    def reach(self, keys: np.ndarray) -> np.ndarray:
        """Rows that carry a rare term must be in the sample for the Hessian."""
        if len(self.counts) <= LEAST_ROWS or not len(keys):
            return np.ones(len(self.counts))
        terms = self.terms(keys)
        return 1 + terms.squares(1 / np.maximum(terms.moments(self.weights)[1], 1e-12)) / len(keys)

    def _loss(self, output: int) -> Loss:
        return self.response.loss(self.targets[output], self.weights)

    def _point(self, draft: Draft, scores: np.ndarray, output: int) -> Point:
        rivals = log_sum_exp(np.delete(scores, output, axis=0)) if len(scores) > 1 else 0.0
        loss = self._loss(output).at(scores[output] - rivals)
        return Point(draft.keys, draft.weights[output], draft.intercepts[output], loss).pruned()

    def _settle(self, point: Point, loss: Loss, lam: float, rough: bool) -> Point:
        """Optimise the weights, dropping terms until all that are left obey the rules.

        While terms are still joining, one `rough` Newton step keeps up with lam.
        """
        factors = self.catalogue.factor_keys(point.keys) if self.rules.hierarchy else point.keys[:0]
        point = point.joined(np.setdiff1d(factors, point.keys)) if len(factors) else point
        problem = HingeLasso(loss, lam, self.reach(point.keys), True, self, factors, ridge=_RIDGE * lam)
        while True:
            discounts = problem.discounts(point.keys)
            point = newton(problem, replace(point, weights=point.weights * discounts), _TOL, rough)
            point = replace(point, weights=point.weights / discounts).pruned()
            broken = self.rules.broken(self.catalogue.pieces[point.keys], point.weights)
            if not broken.any():
                return point
            terms, removed = self.terms(point.keys), point.weights * broken
            shift = float(terms.correlate(self.weights) @ removed)
            moved = loss.at(point.loss.scores - terms.combine(removed) + shift)
            point = Point(point.keys, point.weights - removed, point.intercept + shift, moved).pruned()
