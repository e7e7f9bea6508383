"""Which of a formula's columns earn their place on held-out rows.

A column of noise offers thousands of candidates, and some always fit the training rows. They add only
variance on other rows, so the formula does better there with that column's pieces held at their means.
"""

from collections.abc import Sequence

import numpy as np

from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.terms import DEGREE, NO_PIECE, HingeTerms
from secateur.grafting.hinges.trainer import Trainer

# The standard errors by which a column must lower the held-out loss, to stay at all and in products.
_ERRORS = (0.7, 2.3)
# An axis of a few bins offers few candidates, so it cannot gather many terms by chance.
_FEW_BINS, _ERRORS_IF_FEW = 12, (-0.6, 0.8)


def unproven_axes(
    held: Sequence[Trainer], drafts: Sequence[Draft], bins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Flag the axes that are not to stand alone, and those that are not to be in products."""
    sums, squares = np.sum([_gains(rows, draft) for rows, draft in zip(held, drafts, strict=True)], axis=0)
    errors = sums / np.sqrt(squares + 1e-300)
    if held[0].response.classes:
        # A column that settles a few rows for certain has a large standard error, but saves much log loss.
        # For a small effect the two measures agree.
        errors = np.maximum(errors, np.sqrt(np.maximum(sums, 0) / 2))
    errors = errors[held[0].rules.columns]
    alone, within = np.where(bins[:, None] <= _FEW_BINS, _ERRORS_IF_FEW, _ERRORS).T
    return errors < alone, errors < within


def _gains(held: Trainer, draft: Draft) -> np.ndarray:
    """Return (2, columns): the sum over rows of the loss that each column saves, and of its square."""
    terms, scores = held.terms(draft.keys), held.scores(draft)
    losses = held.response.row_losses(scores, held.targets)
    columns = held.rules.columns_of(terms.pieces)
    gains = np.zeros((2, held.rules.columns.max(initial=0) + 1))
    for column in np.unique(columns[columns >= 0]):
        holders, places = np.nonzero(columns == column)
        whole, costs = terms.pieces[holders], terms.costs[holders]
        alone, rest = np.full((2, *whole.shape), NO_PIECE)
        own = np.arange(DEGREE) == places[:, None]
        alone[:, 0], rest[:, :-1] = whole[own], whole[~own].reshape(len(whole), DEGREE - 1, -1)
        means = HingeTerms(held.binned, alone, np.ones(len(costs))).correlate(held.weights)
        both = HingeTerms(held.binned, np.concatenate([whole, rest]), np.tile(costs, 2))
        changes = [both.combine(np.concatenate([-row, row * means])) for row in draft.weights[:, holders]]
        saved = held.response.row_losses(scores + changes, held.targets) - losses
        gains[:, column] = held.counts @ saved, held.counts @ saved**2
    return gains
