"""Fit a hinge formula: choose lam on folds, average the folds' formulas, and shorten the average.

The folds serve as bags. A term that only one of them found has a small weight in the average, and is
among the first to go.
"""

from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from secateur.grafting.effects import SizeScore
from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.growth import Grower
from secateur.grafting.hinges.path import HingeFold, PathStep, best_step, grown_to, held_loss, vetted
from secateur.grafting.hinges.prepared import PreparedTable
from secateur.grafting.hinges.response import Response
from secateur.grafting.hinges.shortening import Imitator
from secateur.grafting.hinges.trainer import Trainer
from secateur.grafting.settings import Constraints
from secateur.grafting.table import FittedFormula, FoldFormula, LabelledTable

# The sizes that are scored, beside the one that is chosen.
SIZES = (400, 200, 100, 50, 30, 20, 10, 5, 2, 1)
# Further folds are left out once this many rows have been held out.
HELD_ROWS = 12_000
# A formula has no more terms than this, unless `max_terms` allows it. The path ends a little sooner.
MOST_TERMS = 500
# In the average, the fit on all rows counts as this many.
_WHOLE_VOTES = 2.0
# A term must save this share of the loss that one free parameter would gain from noise.
_TERM_PRICE = 0.07


# BLAS splits its sums by thread, which would change the last digits, and so the terms.
@threadpool_limits.wrap(1, user_api="blas")
def fit_hinges(table: LabelledTable, constraints: Constraints, lam: float | None = None) -> FittedFormula:
    """`lam` is for a target of unit spread. Without it, the table needs folds to choose one on.

    With several folds, the result has the held-out score at each size.
    """
    prepared = PreparedTable.of(table, constraints)
    splits = table.usable_folds(HELD_ROWS, least=2)
    most = max(MOST_TERMS, constraints.max_terms or 0)
    room = min(4 * most // 5, max(6 * (constraints.max_terms or most), 60))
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
        step = vetted(whole, folds, step, room)
        fits = [*step.drafts, _on_all_rows(whole, step)]
        imitator = Imitator.of(whole, Draft.mean(fits, _votes(whole, folds)), step.lam)
        final = imitator.worth_keeping(_price_of_a_term(whole.trainer, imitator.long), most)
    else:
        fits = [final := grown_to(whole, top, lam, room)]
        imitator = Imitator.of(whole, final, lam)
    size = min(final.size, constraints.max_terms or final.size)
    if lam is None or size < final.size:
        final = imitator.refined(imitator.cut(final, size))

    # The folds are cut in the same way, so that their held-out predictions speak for the final formula.
    score_sizes = len(folds) > 1
    sizes = sorted({size, *(SIZES if score_sizes else ())}, reverse=True)
    cuts = [
        _fold_cuts(fold, draft, step.lam, sizes, size) for fold, draft in zip(folds, step.drafts, strict=True)
    ]
    fold_formulas = tuple(
        FoldFormula(held, prepared.formula(fold.grower.trainer, cut[size], train))
        for (train, held), fold, cut in zip(splits, folds, cuts, strict=True)
    )
    scores = _size_scores(folds, cuts, size) if score_sizes else ()
    return FittedFormula(
        prepared.formula(whole.trainer, final, fits=fits), "hinges", step.lam, fold_formulas, scores
    )


def _on_all_rows(whole: Grower, step: PathStep) -> Draft:
    """More rows bear a smaller lam."""
    lam = 0.9 * step.lam
    return whole.grow(whole.grow(step.drafts[0], lam), lam) if step.drafts[0].size else step.drafts[0]


def _votes(whole: Grower, folds: list[HingeFold]) -> np.ndarray:
    """An early fold of a time series has seen few of the rows, and counts for little."""
    seen = np.array([fold.grower.trainer.counts.sum() for fold in folds]) / whole.trainer.counts.sum()
    return np.append(seen**2, _WHOLE_VOTES)


def _price_of_a_term(trainer: Trainer, long: Draft) -> float:
    """On average a free parameter gains dispersion / (2 rows) from noise. Classes have a dispersion of 1."""
    dispersion = 1.0
    if not trainer.response.classes:
        loss = trainer.points(long)[0].loss
        dispersion = float(np.sum(loss.residual**2 / loss.curvature))
    return _TERM_PRICE * dispersion / (2 * trainer.counts.sum())


def _fold_cuts(fold: HingeFold, draft: Draft, lam: float, sizes: list[int], chosen: int) -> dict[int, Draft]:
    imitator = Imitator.of(fold.grower, draft, lam)
    cuts = imitator.cuts(draft, sizes)
    return cuts | {chosen: imitator.refined(cuts[chosen])}


def _size_scores(folds: list[HingeFold], cuts: list[dict[int, Draft]], chosen: int) -> tuple[SizeScore, ...]:
    """Log loss or RMSE, from no terms to the first size that cuts nothing."""
    longest = max(draft.size for cut in cuts for draft in cut.values())
    sizes = sorted(cuts[0])
    sizes = [size for before, size in pairwise([0, *sizes]) if before < longest or size == chosen]
    drafts = {0: [fold.grower.trainer.origin() for fold in folds]} | {
        size: [cut[size] for cut in cuts] for size in sizes
    }
    power = 1 if folds[0].held.response.classes else 0.5
    return tuple(SizeScore(size, held_loss(folds, each) ** power) for size, each in drafts.items())
