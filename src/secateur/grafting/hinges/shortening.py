"""Ever shorter formulas that imitate a long one.

They are fitted to its predictions and not to the labels, so they keep its shrinkage and add no noise.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack

from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.growth import Grower
from secateur.grafting.hinges.trainer import Trainer
from secateur.grafting.newton import sampled_hessian
from secateur.jit import kernel

# The imitation's penalty, as a share of the long formula's. It only keeps the weights from cancelling.
_PENALTY = 0.05
# A formula this short gets rounds of swaps.
_SHORT, _SWAPS = 50, 3


@dataclass(frozen=True)
class Imitator:
    """The grower's targets are the predictions of `long`, whose own loss on them is `least`."""

    grower: Grower
    long: Draft
    lam: float
    least: float

    @classmethod
    def of(cls, grower: Grower, long: Draft, lam: float) -> Self:
        trainer = grower.trainer
        pupil = replace(trainer, targets=trainer.response.means(trainer.scores(long)))
        least = pupil.loss(long)
        return cls(replace(grower, trainer=pupil), long, _PENALTY * lam, least)

    def excess(self, draft: Draft) -> float:
        """The loss that a formula adds to the long one's, if that one's predictions are right."""
        return self.grower.trainer.loss(draft) - self.least

    def cut(self, draft: Draft, size: int) -> Draft:
        """Cut to at most `size` terms. A deep cut goes in stages, since the loss is not quite quadratic."""
        pupil = self.grower.trainer
        while draft.size > size:
            draft = pupil.step(_without_weakest(pupil, draft, max(size, draft.size // 3)), self.lam)
        return draft

    def worth_keeping(self, prices: np.ndarray, most: int) -> Draft:
        """Cut the terms that each save less loss than their `prices`, and any beyond `most`."""
        pupil, long = self.grower.trainer, self.long
        # Where predictions are nearly certain, the Hessian sees no harm in a cut that does much.
        for discount in 0.1 ** np.arange(5):
            short = pupil.step(_without_weakest(pupil, long, most, discount * prices), self.lam)
            allowed = 2 * prices[np.isin(long.keys, short.keys, invert=True)].sum()
            if short.size >= most or self.excess(short) <= allowed:
                return short
        return long

    def refined(self, draft: Draft) -> Draft:
        """Let new terms join and cut again. That moves knots to where a short formula needs them."""
        size = draft.size
        for _ in range(_SWAPS if size <= _SHORT and size < self.long.size else 0):
            other = self.cut(self.grower.grow(draft, self.lam), size)
            if self.excess(other) >= self.excess(draft):
                break
            draft = other
        return draft


def _without_weakest(trainer: Trainer, draft: Draft, size: int, prices: np.ndarray | None = None) -> Draft:
    """Drop terms one at a time, each time the one whose loss the others can best make up for.

    It goes on until there are at most `size`, and each is worth its price, if there are `prices`.
    With H the Hessian, dropping term j costs w_j^2 / (2 inv(H)_jj) once the rest are re-optimised.
    """
    points = trainer.points(draft)
    width = max(len(point.keys) for point in points)
    inverses, places = np.zeros((len(points), width, width)), np.full((len(points), width), -1)
    weights, means = np.zeros((2, len(points), width))
    for output, point in enumerate(points):
        if count := len(point.keys):
            terms = trainer.terms(point.keys)
            hessian, means[output, :count], _ = sampled_hessian(
                terms, point, trainer.reach(point.keys), 2, True
            )
            # The damping keeps near copies from making up for each other with huge weights.
            hessian.flat[:: count + 1] *= 1 + 1e-4
            inverses[output, :count, :count] = _inverse(hessian)
            places[output, :count], weights[output, :count] = (
                np.searchsorted(draft.keys, point.keys),
                point.weights,
            )
    before, prices = weights.copy(), np.zeros(draft.size) if prices is None else prices
    _eliminate(
        inverses, weights, places, trainer.rules.needs(trainer.catalogue.pieces[draft.keys]), size, prices
    )
    spread = np.zeros((len(points), len(draft.keys) + 1))
    np.put_along_axis(spread, places, weights, axis=1)
    kept = np.flatnonzero(spread[:, :-1].any(axis=0))
    return Draft(
        draft.keys[kept], spread[:, kept], draft.intercepts + ((before - weights) * means).sum(axis=1)
    )


def _inverse(hessian: np.ndarray) -> np.ndarray:
    factor, failed = lapack.dpotrf(hessian.T)
    if failed:
        return np.linalg.inv(hessian)
    upper = lapack.dpotri(factor, overwrite_c=True)[0]
    return upper.T + upper - np.diag(upper.diagonal())


@kernel
def _eliminate(
    inverses: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    needs: np.ndarray,
    size: int,
    prices: np.ndarray,
) -> None:
    """Output k's weight j belongs to term places[k, j]. A term stays while another one needs it."""
    count = len(needs)
    dropped, needed = np.zeros(count, np.bool_), np.zeros(count, np.int64)
    for product in range(count):
        for term in range(count):
            needed[term] += needs[product, term]
    for left in range(count, 0, -1):
        harm = -prices
        for k in range(len(places)):
            for j in range(places.shape[1]):
                if weights[k, j] != 0:
                    harm[places[k, j]] += weights[k, j] ** 2 / (2 * abs(inverses[k, j, j]))
        weakest = -1
        for term in range(count):
            if not dropped[term] and not needed[term] and (weakest < 0 or harm[term] < harm[weakest]):
                weakest = term
        if left <= size and harm[weakest] >= 0:
            break
        dropped[weakest] = True
        for term in range(count):
            needed[term] -= needs[weakest, term]
        for k in range(len(places)):
            for j in range(places.shape[1]):
                if places[k, j] == weakest:
                    _drop(inverses[k], weights[k], j)


@kernel
def _drop(inverse: np.ndarray, weights: np.ndarray, j: int) -> None:
    column, weight = inverse[j].copy(), weights[j]
    weights[j] = 0.0
    for i in range(len(weights)):
        if weights[i] != 0:
            share, row = column[i] / column[j], inverse[i]
            weights[i] -= share * weight
            for c in range(len(row)):
                row[c] -= share * column[c]
