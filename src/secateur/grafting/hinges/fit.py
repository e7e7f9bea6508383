"""Fit a hinge formula: choose lam on folds, average the folds' formulas, and shorten the average.

The folds serve as bags. A term that only one of them found has a small weight in the average, and is
among the first to go.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from secateur.grafting.effects import SizeScore
from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.growth import Grower
from secateur.grafting.hinges.path import (
    HingeFold,
    PathStep,
    best_step,
    carried_on,
    grown_to,
    held_loss,
    vetted,
)
from secateur.grafting.hinges.prepared import PreparedTable
from secateur.grafting.hinges.response import Response
from secateur.grafting.hinges.shortening import Imitator
from secateur.grafting.hinges.terms import AXIS
from secateur.grafting.settings import Constraints
from secateur.grafting.table import FittedFormula, FoldFormula, LabelledTable, RowSplit

# The sizes that are scored, beside the one that is chosen.
SIZES = (400, 200, 100, 50, 30, 20, 10, 5, 2, 1)
# Further folds are left out once this many rows have been held out.
HELD_ROWS = 12_000
# A formula has no more terms than this, unless `max_terms` allows it. The path ends a little sooner.
MOST_TERMS = 500
# In the average, the fit on all rows counts as this many.
_WHOLE_VOTES = 2.0
# A term must save this share of the loss that one free parameter would gain from noise.
_TERM_PRICE = 0.05
# The same for all but the largest term of a column that was too weak to stay in products.
_DOUBTFUL_PRICE = 2.0


@dataclass(frozen=True)
class _Grown:
    """The folds at the chosen lam, and the `fits` whose weighted average is the `long` formula.

    `unvetted` is the folds' best step before any column was withdrawn.
    """

    whole: Grower
    folds: list[HingeFold]
    step: PathStep
    fits: list[Draft]
    long: Draft
    unvetted: PathStep


# BLAS splits its sums by thread, which would change the last digits, and so the terms.
@threadpool_limits.wrap(1, user_api="blas")
def fit_hinges(table: LabelledTable, constraints: Constraints, lam: float | None = None) -> FittedFormula:
    """`lam` is for a target of unit spread. Without it, the table needs folds to choose one on.

    With several folds, the result has the held-out score at each size.
    """
    prepared, splits = PreparedTable.of(table, constraints), table.usable_folds(HELD_ROWS)
    most = constraints.max_terms or MOST_TERMS
    # A short formula is best cut from one several times its length.
    room = max(min(6 * most, 4 * MOST_TERMS // 5), 60, most if constraints.max_terms else 0)
    responses = Response.options(prepared.rows.y, table.classes, prepared.rows.counts)
    if lam is None:
        grown = _tuned(prepared, responses, splits, room)
    else:
        grown = _at_lam(prepared, responses[0], splits, room, lam)

    final, imitator = grown.long, Imitator.of(grown.whole, grown.long, grown.step.lam)
    if lam is None:
        final = imitator.worth_keeping(_prices(grown.whole, final), max(most, MOST_TERMS))
    if capped := final.size > most:
        final = imitator.refined(imitator.cut(final, most))

    # The folds are cut in the same way, so that their held-out predictions speak for the final formula.
    scored = len(table.folds) > 1
    cuts = [
        _fold_cuts(
            Imitator.of(fold.grower, draft, grown.step.lam), final.size, SIZES if scored else (), capped
        )
        for fold, draft in zip(grown.folds, grown.step.drafts, strict=True)
    ]

    def written(drafts: list[Draft]) -> tuple[FoldFormula, ...]:
        return tuple(
            FoldFormula(held, prepared.formula(fold.grower.trainer, draft, train))
            for (train, held), fold, draft in zip(splits, grown.folds, drafts, strict=True)
        )

    vetted_formulas = written([cut[final.size] for cut in cuts])
    unvetted = () if grown.unvetted is grown.step else written(_capped(grown.folds, grown.unvetted, most))
    formula = prepared.formula(grown.whole.trainer, final, fits=grown.fits)
    scores = _size_scores(grown.folds, cuts, final.size) if scored else ()
    return FittedFormula(formula, "hinges", grown.step.lam, vetted_formulas, scores, unvetted)


def _tuned(prepared: PreparedTable, responses: list[Response], splits: list[RowSplit], room: int) -> _Grown:
    trials = []
    for response in responses:
        whole, folds = prepared.whole(response), [prepared.fold(response, split) for split in splits]
        trials.append((best_step(folds, whole.top_lam(), room), whole, folds))
    unvetted, whole, folds = min(trials, key=lambda trial: trial[0].loss)
    step = vetted(whole, folds, unvetted, room)
    seen = np.array([fold.grower.trainer.counts.sum() for fold in folds]) / whole.trainer.counts.sum()
    # Noise in a gradient falls as the root of the rows, and lam may fall with it.
    on_all_rows = carried_on(whole, step.drafts[0], step.lam, step.lam * np.sqrt(seen[0]), room)
    if seen.min() < 0.45:
        # These are a large table's samples, or the early folds of a time series.
        return _Grown(whole, folds, step, [on_all_rows], on_all_rows, unvetted)
    fits = [*step.drafts, on_all_rows]
    return _Grown(whole, folds, step, fits, Draft.mean(fits, np.append(seen**2, _WHOLE_VOTES)), unvetted)


def _at_lam(
    prepared: PreparedTable, response: Response, splits: list[RowSplit], room: int, lam: float
) -> _Grown:
    whole, folds = prepared.whole(response), [prepared.fold(response, split) for split in splits]
    long, *drafts = (grown_to(grower, lam, room) for grower in (whole, *(fold.grower for fold in folds)))
    step = PathStep(lam, drafts, np.nan)
    return _Grown(whole, folds, step, [long], long, step)


def _prices(whole: Grower, long: Draft) -> np.ndarray:
    """On average a free parameter gains dispersion / (2 rows) from noise. Classes have a dispersion of 1."""
    trainer, dispersion = whole.trainer, 1.0
    if not trainer.response.classes:
        loss = trainer.points(long)[0].loss
        dispersion = float(np.sum(loss.residual**2 / loss.curvature))
    axes = trainer.catalogue.pieces[long.keys, 0, AXIS]
    doubtful = np.isinf(whole.dictionary.within.min(axis=1)[axes])
    order = np.argsort(-np.abs(long.weights).sum(axis=0), kind="stable")
    doubtful[order[np.unique(axes[order], return_index=True)[1]]] = False
    return np.where(doubtful, _DOUBTFUL_PRICE, _TERM_PRICE) * dispersion / (2 * trainer.counts.sum())


def _fold_cuts(imitator: Imitator, chosen: int, others: tuple[int, ...], refine: bool) -> dict[int, Draft]:
    draft, cuts = imitator.long, {}
    for size in sorted({chosen, *others}, reverse=True):
        cuts[size] = draft = imitator.cut(draft, size)
    return cuts | {chosen: imitator.refined(cuts[chosen])} if refine else cuts


def _capped(folds: list[HingeFold], step: PathStep, most: int) -> list[Draft]:
    return [
        Imitator.of(fold.grower, draft, step.lam).cut(draft, most)
        for fold, draft in zip(folds, step.drafts, strict=True)
    ]


def _size_scores(folds: list[HingeFold], cuts: list[dict[int, Draft]], chosen: int) -> tuple[SizeScore, ...]:
    """Log loss or RMSE, from no terms to the first size that cuts nothing."""
    longest = max(draft.size for cut in cuts for draft in cut.values())
    drafts = {0: [fold.grower.trainer.origin() for fold in folds]}
    for before, size in pairwise([0, *sorted(cuts[0])]):
        if before < longest or size == chosen:
            drafts[size] = [cut[size] for cut in cuts]
    power = 1 if folds[0].held.response.classes else 0.5
    return tuple(SizeScore(size, held_loss(folds, each) ** power) for size, each in drafts.items())
