"""Fit a hinge formula: choose lam on folds, average the folds' formulas, and shorten the average.

The folds serve as bags. A term that only one of them found has a small weight in the average, and is
among the first to go.
"""

import numpy as np

from secateur.grafting.effects import SizeScore
from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.growth import Grower
from secateur.grafting.hinges.path import HingeFold, PathStep, best_step, grown_to, held_loss
from secateur.grafting.hinges.prepared import PreparedTable
from secateur.grafting.hinges.response import Response
from secateur.grafting.hinges.shortening import shorten
from secateur.grafting.settings import Constraints
from secateur.grafting.table import FittedFormula, FoldFormula, LabelledTable

# The sizes at which shortening stops to look.
SIZES = (500, 400, 300, 240, 190, 150, 120, 100, 80, 65, 50, 40, 30, 25, 20, 15, 10, 7, 5, 3, 2, 1)
# Further folds are left out once this many rows have been held out.
HELD_ROWS = 12_000
# The path ends at this many terms.
MOST_TERMS = 400
# In the average, the fit on all rows counts as this many.
_WHOLE_VOTES = 2.0
# A term must save this share of the loss that one free parameter would gain from noise.
_TERM_PRICE = 0.07
# A formula this short gets rounds of swaps.
_SHORT, _SWAPS = 30, 2


def fit_hinges(
    table: LabelledTable, constraints: Constraints, lam: float | None = None, score_sizes: bool = True
) -> FittedFormula:
    """`lam` is for a target of unit spread. Without it, the table needs folds to choose one on."""
    prepared = PreparedTable.of(table, constraints)
    splits = table.usable_folds(HELD_ROWS, least=2)
    room = min(MOST_TERMS, max(6 * (constraints.max_terms or MOST_TERMS), 60))
    responses = Response.options(prepared.rows.y, table.classes, prepared.rows.counts)
    trials = []
    for response in responses if lam is None else responses[:1]:
        whole, folds = prepared.whole(response), [prepared.fold(response, split) for split in splits]
        top = whole.top_lam() or 1.0
        if lam is None:
            step = best_step(folds, top, room)
        else:
            step = PathStep(lam, [grown_to(fold.grower, top, lam, room) for fold in folds], 0.0)
        trials.append((step, whole, folds, top))
    step, whole, folds, top = min(trials, key=lambda trial: trial[0].loss)
    if lam is None:
        fits = [*step.drafts, _on_all_rows(whole, step)]
        long = Draft.mean(fits, _votes(whole, folds))
        size = _size_within_noise(whole, long, step)
    else:
        fits = [long := grown_to(whole, top, lam, room)]
        size = long.size
    size = min(size, constraints.max_terms or size)
    final = _cut(whole, long, step.lam, size)
    drafts = [
        _cut(fold.grower, draft, step.lam, size) for fold, draft in zip(folds, step.drafts, strict=True)
    ]
    fold_formulas = tuple(
        FoldFormula(held, prepared.formula(fold.grower.trainer, draft, train))
        for (train, held), fold, draft in zip(splits, folds, drafts, strict=True)
    )
    sizes = _size_scores(folds, step, final.size, drafts) if score_sizes and folds else ()
    return FittedFormula(
        prepared.formula(whole.trainer, final, fits=fits), "hinges", step.lam, fold_formulas, sizes
    )


def _on_all_rows(whole: Grower, step: PathStep) -> Draft:
    """More rows bear a smaller lam."""
    lam = 0.9 * step.lam
    return whole.grow(whole.grow(step.drafts[0], lam), lam) if step.drafts[0].size else step.drafts[0]


def _votes(whole: Grower, folds: list[HingeFold]) -> np.ndarray:
    """An early fold of a time series has seen few of the rows, and counts for little."""
    seen = np.array([fold.grower.trainer.counts.sum() for fold in folds]) / whole.trainer.counts.sum()
    return np.append(seen**2, _WHOLE_VOTES)


def _size_within_noise(whole: Grower, long: Draft, step: PathStep) -> int:
    """A free parameter gains half a unit of log loss over all rows, or one row's squared error."""
    trainer = whole.trainer
    price = _TERM_PRICE * (0.5 if trainer.response.classes else step.loss) / trainer.counts.sum()
    best, least = long.size, np.inf
    for short in shorten(whole, long, step.lam, SIZES):
        total = short.excess + price * short.draft.size
        if total < least:
            best, least = short.draft.size, total
        elif short.excess > least:
            break
    return best


def _cut(grower: Grower, long: Draft, lam: float, size: int) -> Draft:
    stops = [each for each in SIZES[::3] if each > size]
    *_, short = shorten(grower, long, lam, [*stops, size], swaps=_SWAPS * (size <= _SHORT))
    return short.draft


def _size_scores(
    folds: list[HingeFold], step: PathStep, size: int, chosen: list[Draft]
) -> tuple[SizeScore, ...]:
    """Log loss or RMSE. `chosen` are the folds' formulas at the final `size`."""
    longest = max(draft.size for draft in step.drafts)
    sizes = [each for each in SIZES[1::2] if each < longest]
    cuts = [
        shorten(fold.grower, draft, step.lam, sizes) for fold, draft in zip(folds, step.drafts, strict=True)
    ]
    by_size = {each: [short.draft for short in shorts] for each, *shorts in zip(sizes, *cuts, strict=True)}
    by_size |= {longest: step.drafts, size: chosen, 0: [fold.grower.trainer.origin() for fold in folds]}
    power = 1 if folds[0].held.response.classes else 0.5
    return tuple(SizeScore(each, held_loss(folds, by_size[each]) ** power) for each in sorted(by_size))
