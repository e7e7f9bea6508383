"""Walk lam downwards on several folds at once, until the held-out loss stops falling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.growth import Grower
from secateur.grafting.hinges.trainer import Trainer
from secateur.grafting.hinges.vetting import unproven_axes

# Each step makes one search for new terms, so steps are short.
_RATIO = 0.75
_MOST_STEPS, _PATIENCE = 60, 2
# A step counts as progress when it takes this share off the best loss so far.
_PROGRESS = 1e-3
# The first few terms may be no help, so the path always goes this far, or until it has this many terms.
_YOUNG_STEPS, _YOUNG_TERMS = 12, 8


@dataclass(frozen=True)
class HingeFold:
    grower: Grower
    held: Trainer


@dataclass(frozen=True)
class PathStep:
    """Each fold's formula at one lam, and their held-out loss."""

    lam: float
    drafts: list[Draft]
    loss: float


def held_loss(folds: Sequence[HingeFold], drafts: Sequence[Draft]) -> float:
    total = sum(
        fold.held.counts @ fold.held.row_losses(draft) for fold, draft in zip(folds, drafts, strict=True)
    )
    return float(total / sum(fold.held.counts.sum() for fold in folds))


def lam_steps(top: float) -> np.ndarray:
    """Little joins at first, so the first two steps are long."""
    return top * np.cumprod([0.5, 0.5] + [_RATIO] * (_MOST_STEPS - 2))


def best_step(folds: Sequence[HingeFold], top: float, room: int) -> PathStep:
    """The path also ends once the formulas have `room` terms."""
    drafts = [fold.grower.trainer.origin() for fold in folds]
    return _walk(folds, PathStep(top, drafts, held_loss(folds, drafts)), lam_steps(top), room, _YOUNG_STEPS)


def vetted(whole: Grower, folds: Sequence[HingeFold], step: PathStep, room: int) -> PathStep:
    """Withdraw the columns that do not help on held-out rows, and walk on without them."""
    unproven = unproven_axes([fold.held for fold in folds], step.drafts, whole.dictionary.bins)
    # A column that varies only in the newest rows has had no chance to prove itself.
    tried = np.ptp(folds[0].grower.trainer.binned.bins, axis=1) > 0
    whole.dictionary.withdraw(*(flags & tried for flags in unproven))
    drafts = [fold.grower.without(draft, *unproven) for fold, draft in zip(folds, step.drafts, strict=True)]
    if all(new.size == old.size for new, old in zip(drafts, step.drafts, strict=True)):
        return step
    lams = step.lam * _RATIO ** np.arange(_MOST_STEPS)
    return _walk(folds, PathStep(step.lam, drafts, np.inf), lams, room, young_steps=0)


def _walk(
    folds: Sequence[HingeFold], best: PathStep, lams: np.ndarray, room: int, young_steps: int
) -> PathStep:
    drafts, idle = best.drafts, 0
    for taken, lam in enumerate(lams.tolist()):
        drafts = [fold.grower.grow(draft, lam) for fold, draft in zip(folds, drafts, strict=True)]
        step = PathStep(lam, drafts, held_loss(folds, drafts))
        size = np.mean([draft.size for draft in drafts])
        young = taken < young_steps and size < _YOUNG_TERMS
        idle = 0 if young or step.loss < (1 - _PROGRESS) * best.loss else idle + 1
        best = min(best, step, key=lambda each: each.loss)
        if idle >= (_PATIENCE if young_steps else 1) or size > room:
            break
    return best


def grown_to(grower: Grower, lam: float, room: int) -> Draft:
    """Follow the path to a given lam."""
    return carried_on(grower, grower.trainer.origin(), grower.top_lam(), lam, room)


def carried_on(grower: Grower, draft: Draft, start: float, lam: float, room: int) -> Draft:
    """Follow the path from a formula at the lam `start`. Once it has `room` terms, lam falls no further."""
    steps = start * _RATIO ** np.arange(1, _MOST_STEPS)
    for each in [*steps[steps > lam].tolist(), lam]:
        draft = grower.grow(draft, each)
        if draft.size > room:
            break
    return grower.trainer.step(grower.grow(draft, each), each)
