"""Grafting on hinges: test the proposed terms exactly, and let the best of them join."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from secateur.grafting.hinges.axes import least_rows
from secateur.grafting.hinges.dictionary import Dictionary
from secateur.grafting.hinges.drafts import Draft
from secateur.grafting.hinges.proposals import Proposals, propose
from secateur.grafting.hinges.terms import AXIS, HingeTerms
from secateur.grafting.hinges.trainer import Trainer
from secateur.grafting.problem import Point

# At each step this many terms may join, or half as many as there are.
_LEAST_ROOM = 30
# The standard errors that a gradient needs, for a term to bring a new column into the formula.
_ALONE_ERRORS, _PRODUCT_ERRORS = 2.2, 3.8


@dataclass(frozen=True)
class Grower:
    """The dictionary is its own, since it takes in groups of levels that its rows' labels suggest."""

    trainer: Trainer
    dictionary: Dictionary

    def top_lam(self) -> float:
        """About the lam at which the first term joins."""
        points = self.trainer.points(self.trainer.origin())
        return max(float(self._proposals(point, 0.0).slopes.max(initial=0)) for point in points) or 1.0

    def grow(self, draft: Draft, lam: float) -> Draft:
        trainer = self.trainer
        unused = ~trainer.rules.used_axes(trainer.catalogue.pieces[draft.keys])
        return trainer.step(draft, lam, partial(self._entrants, lam=lam, unused=np.append(unused, False)))

    def without(self, draft: Draft, alone: np.ndarray, within: np.ndarray) -> Draft:
        """Drop for good the single terms, and the products, on the flagged axes. Other weights stay."""
        self.dictionary.withdraw(alone, within)
        terms = self.trainer.terms(draft.keys)
        axes = terms.pieces[:, :, AXIS]
        gone = np.where(axes[:, 1] < 0, alone[axes[:, 0]], np.append(within, False)[axes].any(axis=1))
        shifts = draft.weights @ (gone * terms.correlate(self.trainer.weights))
        return Draft(draft.keys[~gone], draft.weights[:, ~gone], draft.intercepts + shifts)

    def _proposals(self, point: Point, floor: float) -> Proposals:
        trainer, loss = self.trainer, point.loss
        # As it would be with the intercept at its optimum.
        residual = loss.residual - loss.residual.sum() / loss.curvature.sum() * loss.curvature
        return propose(
            self.dictionary,
            trainer.binned,
            trainer.rules,
            trainer.terms(point.keys),
            point.weights,
            residual,
            floor,
        )

    def _entrants(self, point: Point, lam: float, unused: np.ndarray) -> np.ndarray:
        """`unused` says for each axis, and then the padding, whether the formula lacks its column."""
        trainer, residual = self.trainer, point.loss.residual
        room = max(_LEAST_ROOM, len(point.keys) // 2)
        found = self._proposals(point, lam)
        pieces, costs = found.pieces[: 3 * room], found.costs[: 3 * room]
        terms, axes = HingeTerms(trainer.binned, pieces, costs), pieces[:, :, AXIS]
        mean, square = terms.moments(trainer.weights)
        gradient = terms.correlate(residual) - residual.sum() * mean
        # (sum of values)^2 / (sum of squares) counts the rows that a term rests on.
        supported = mean**2 * trainer.counts.sum() >= least_rows(trainer.counts) * square * (1 - 1e-6)
        noise = residual**2 / trainer.counts
        first, second = terms.moments(noise)
        standard_error = np.sqrt(np.maximum(second - 2 * mean * first + mean**2 * noise.sum(), 0))
        # A column that is new to the formula must stand out from noise, however small lam has become.
        errors = np.where(axes[:, 1] < 0, _ALONE_ERRORS, _PRODUCT_ERRORS) * unused[axes].any(axis=1)
        steep = np.abs(gradient) > np.maximum(1.05 * lam, errors * standard_error)
        passing = steep & supported & ~trainer.rules.breaks_direction(pieces, -gradient)
        keys = trainer.catalogue.keys(pieces[passing], costs[passing])
        return np.unique(keys[~np.isin(keys, point.keys, kind="table")][:room])
