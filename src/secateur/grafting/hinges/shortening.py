"""Ever shorter formulas that imitate a long one.

They are fitted to its predictions and not to the labels, so they keep its shrinkage and add no noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.growth import Grower
from secateur.grafting.hinges.trainer import Trainer
from secateur.grafting.newton import sampled_hessian
from secateur.jit import kernel

# The imitation's penalty, as a share of the long formula's. It only keeps the weights from cancelling.
_PENALTY = 0.05


@dataclass(frozen=True)
class Imitation:
    """`excess` is the loss that it adds to the long formula's, if that one's predictions are right."""

    draft: Draft
    excess: float


def shorten(
    grower: Grower, draft: Draft, lam: float, sizes: Sequence[int], swaps: int = 0
) -> Iterator[Imitation]:
    """Yield a formula of at most each of these falling sizes.

    After each cut, up to `swaps` rounds let new terms join and cut again. That moves knots to where a
    short formula needs them.
    """
    trainer, lam = grower.trainer, _PENALTY * lam
    pupil = replace(trainer, targets=trainer.response.means(trainer.scores(draft)))
    grower, least = replace(grower, trainer=pupil), pupil.weights @ pupil.row_losses(draft)

    def cut(long: Draft, size: int) -> Imitation:
        short = pupil.step(_without_weakest(pupil, long, size), lam) if long.size > size else long
        return Imitation(short, float(pupil.weights @ pupil.row_losses(short) - least))

    for size in sizes:
        best = cut(draft, size)
        for _ in range(swaps if draft.size > size else 0):
            other = cut(grower.grow(best.draft, lam), size)
            if other.excess >= best.excess:
                break
            best = other
        draft = best.draft
        yield best


def _without_weakest(trainer: Trainer, draft: Draft, size: int) -> Draft:
    """Drop terms one at a time, each time the one whose loss the others can best make up for.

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
            inverses[output, :count, :count] = np.linalg.inv(hessian)
            places[output, :count], weights[output, :count] = (
                np.searchsorted(draft.keys, point.keys),
                point.weights,
            )
    before = weights.copy()
    _eliminate(inverses, weights, places, trainer.rules.needs(trainer.catalogue.pieces[draft.keys]), size)
    spread = np.zeros((len(points), len(draft.keys) + 1))
    np.put_along_axis(spread, places, weights, axis=1)
    kept = np.flatnonzero(spread[:, :-1].any(axis=0))
    return Draft(
        draft.keys[kept], spread[:, kept], draft.intercepts + ((before - weights) * means).sum(axis=1)
    )


@kernel
def _eliminate(
    inverses: np.ndarray, weights: np.ndarray, places: np.ndarray, needs: np.ndarray, size: int
) -> None:
    """Output k's weight j belongs to term places[k, j]. A term stays while another one needs it."""
    count = len(needs)
    dropped, needed = np.zeros(count, np.bool_), np.zeros(count, np.int64)
    for product in range(count):
        for term in range(count):
            needed[term] += needs[product, term]
    for _ in range(count - size):
        harm = np.zeros(count)
        for k in range(len(places)):
            for j in range(places.shape[1]):
                if weights[k, j] != 0:
                    harm[places[k, j]] += weights[k, j] ** 2 / abs(inverses[k, j, j])
        weakest = -1
        for term in range(count):
            if not dropped[term] and not needed[term] and (weakest < 0 or harm[term] < harm[weakest]):
                weakest = term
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
