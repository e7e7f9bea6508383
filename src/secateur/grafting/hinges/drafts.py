"""Formulas while they are being fitted, and their translation into the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.grafting.derivation import derive
from secateur.grafting.factors import Factor, Gap, LevelGroup, Ramp, Step
from secateur.grafting.formula import Formula, term_order
from secateur.grafting.hinges.axes import Axis, Binned
from secateur.grafting.hinges.response import Response
from secateur.grafting.hinges.terms import AXIS, DEGREE, NO_PIECE, HingeTerms
from secateur.grafting.problem import Point


class Catalogue:
    """Every term that some fit has tried. A term's key is its place here."""

    def __init__(self) -> None:
        self.pieces, self.costs = np.empty((0, DEGREE, 4), np.int64), np.empty(0)
        self._keys: dict[bytes, int] = {}

    def keys(self, pieces: np.ndarray, costs: np.ndarray) -> np.ndarray:
        keys = np.array([self._keys.setdefault(term.tobytes(), len(self._keys)) for term in pieces], np.int64)
        distinct, first = np.unique(keys, return_index=True)
        new = first[distinct >= len(self.costs)]
        self.pieces, self.costs = (
            np.concatenate([self.pieces, pieces[new]]),
            np.append(self.costs, costs[new]),
        )
        return keys

    def factor_keys(self, keys: np.ndarray) -> np.ndarray:
        """The keys of the single terms that are factors of the products among these."""
        terms = self.pieces[keys]
        pieces = terms[terms[:, 1, AXIS] >= 0].reshape(-1, 4)
        singles = np.full((len(pieces), DEGREE, 4), NO_PIECE)
        singles[:, 0] = pieces
        singles = singles[pieces[:, AXIS] >= 0]
        return np.unique(self.keys(singles, np.ones(len(singles))))

    def terms(self, binned: Binned, keys: np.ndarray) -> HingeTerms:
        return HingeTerms(binned, self.pieces[keys], self.costs[keys])


@dataclass(frozen=True)
class Draft:
    """A formula as (terms,) sorted keys, (outputs, terms) weights and (outputs,) intercepts."""

    keys: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def of(cls, points: Sequence[Point]) -> Self:
        keys = np.unique(np.concatenate([point.keys for point in points]))
        weights = np.zeros((len(points), len(keys)))
        for row, point in zip(weights, points, strict=True):
            row[np.searchsorted(keys, point.keys)] = point.weights
        return cls(keys, weights, np.array([point.intercept for point in points]))

    @classmethod
    def mean(cls, drafts: Sequence["Draft"], votes: Any) -> Self:
        keys, shares = np.unique(np.concatenate([draft.keys for draft in drafts])), votes / np.sum(votes)
        weights = np.zeros((len(drafts[0].intercepts), len(keys)))
        for draft, share in zip(drafts, shares, strict=True):
            weights[:, np.searchsorted(keys, draft.keys)] += share * draft.weights
        return cls(keys, weights, shares @ [draft.intercepts for draft in drafts])

    @property
    def size(self) -> int:
        return len(self.keys)


def written_out(
    draft: Draft, catalogue: Catalogue, axes: Sequence[Axis], inputs: int, response: Response,
    spread: np.ndarray, share: np.ndarray,
) -> Formula:  # fmt: skip
    """`spread` and `share` are as in `Formula`, for the draft's own terms."""
    terms = [
        [tuple(piece) for piece in term if piece[0] >= 0] for term in catalogue.pieces[draft.keys].tolist()
    ]
    pieces = sorted({piece for term in terms for piece in term})
    places = {piece: place for place, piece in enumerate(pieces)}
    factors = tuple(_factor(axes[at], start, end, mask) for at, start, end, mask in pieces)
    heights = np.array([abs(f.end - f.start) if isinstance(f, Ramp) else 1.0 for f in factors])
    indices = [tuple(places[piece] for piece in term) for term in terms]
    # The solver's term is the product of the factors, divided by this.
    units = catalogue.costs[draft.keys] * [heights[list(term)].prod() for term in indices]
    order = sorted(range(len(indices)), key=lambda t: term_order(indices[t]))
    coefficients, intercepts = response.in_users_units(draft.weights / units, draft.intercepts)
    return Formula(
        terms=tuple(indices[t] for t in order),
        coefficients=coefficients[:, order],
        intercepts=intercepts,
        centre=np.zeros(len(factors)),
        scale=np.ones(len(factors)),
        spread=(spread * units)[order],
        share=share[:, order],
        classes=response.classes,
        link=response.link,
        features=derive(inputs, factors),
        factors=factors,
    )


def _factor(axis: Axis, start: int, end: int, mask: int) -> Factor:
    holds = [bool(mask >> place & 1) for place in range(axis.bins)]
    if axis.quantity is not None:
        if not mask:
            return Ramp(axis.quantity, float(axis.knots[start]), float(axis.knots[end]))
        return Step(axis.quantity, float(axis.knots[holds.index(holds[-1])]), rising=holds[-1])
    if not axis.levels:
        return Gap(axis.column, missing=holds[1])
    # The last bin is all other levels, so a piece that holds it is named by the levels that it lacks.
    codes = tuple(code for code, held in zip(axis.levels, holds, strict=False) if held != holds[-1])
    return LevelGroup(axis.column, codes, inside=not holds[-1])
