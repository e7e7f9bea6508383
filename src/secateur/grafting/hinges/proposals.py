"""Which terms to try next: single pieces, products of two, and a third factor for the largest products."""

from dataclasses import dataclass

import numpy as np

from secateur.grafting.hinges import scan
from secateur.grafting.hinges.axes import Binned
from secateur.grafting.hinges.dictionary import Dictionary
from secateur.grafting.hinges.rules import Rules
from secateur.grafting.hinges.terms import AXIS, DEGREE, NO_PIECE, HingeTerms

# Proposals in one search: for each axis, and for all pairs together if they are few.
_EACH_AXIS, _ALL_PAIRS = 3, 100
# Products use this many axes, and a third factor is sought for this many products.
_PAIRED_AXES, _PARENTS = 22, 12
# A third factor's cost, beyond what it would be as a second.
_THIRD = 1.3


@dataclass(frozen=True)
class Proposals:
    """pieces: (terms, DEGREE, 4). costs, slopes: (terms,), where a slope is about |gradient| / cost."""

    pieces: np.ndarray
    costs: np.ndarray
    slopes: np.ndarray

    @classmethod
    def of(cls, factors: list[np.ndarray], costs: np.ndarray, slopes: np.ndarray) -> "Proposals":
        """Each of `factors` is (terms, 4)."""
        padding = [np.broadcast_to(NO_PIECE, factors[0].shape)] * (DEGREE - len(factors))
        return cls(np.stack(factors + padding, axis=1), costs, slopes)


def propose(
    dictionary: Dictionary, binned: Binned, rules: Rules, formula: HingeTerms, weights: np.ndarray,
    residual: np.ndarray, floor: float,
) -> Proposals:  # fmt: skip
    """Return terms whose slope seems to pass `floor`, steepest first. `formula` has these `weights`."""
    sums = scan.histograms(binned.bins, residual, dictionary.shares.shape[1])
    grouped = dictionary.grouped
    masks = scan.best_groups(sums[grouped], dictionary.shares[grouped], dictionary.bins[grouped] - 1)
    for at, mask in zip(grouped.tolist(), masks.tolist(), strict=True):
        if mask.bit_count() > 1:
            dictionary.offer_group(at, mask)
    slots, slopes = _steep(dictionary, sums, dictionary.alone, 0.0, _EACH_AXIS)
    axes, turns = np.nonzero(slopes > floor)
    chosen = (axes, slots[axes, turns])
    found = [Proposals.of([dictionary.pieces[chosen]], dictionary.alone[chosen], slopes[axes, turns])]
    if rules.degree > 1:
        # Axes that are in the formula come first, by their weight there, and then the most promising.
        used = formula.pieces[:, :, AXIS]
        weight = np.bincount(used.ravel() + 1, np.abs(weights).repeat(DEGREE), len(slopes) + 1)[1:]
        order = np.lexsort((-slopes[:, 0], -weight))
        paired = np.sort(order[rules.multiplies[order]][:_PAIRED_AXES])
        offered = _offered(dictionary, formula.pieces, paired)
        found.append(_pairs(dictionary, binned, rules, paired, offered, residual, floor))
        if rules.degree > 2:
            costs = np.full(dictionary.within.shape, np.inf)
            costs[paired] = np.where(offered, dictionary.within[paired], np.inf) * _THIRD
            found += _triples(dictionary, rules, formula, weights, costs, residual, floor)
    slopes = np.concatenate([part.slopes for part in found])
    order = np.argsort(-slopes, kind="stable")
    pieces, costs = np.concatenate([p.pieces for p in found]), np.concatenate([p.costs for p in found])
    return Proposals(pieces[order], costs[order], slopes[order])


def _steep(
    dictionary: Dictionary, sums: np.ndarray, costs: np.ndarray, floor: float, each: int
) -> tuple[np.ndarray, np.ndarray]:
    return scan.steep_pieces(
        sums, dictionary.heights, dictionary.shares, costs, dictionary.bins, dictionary.sizes, floor, each
    )


def _offered(dictionary: Dictionary, terms: np.ndarray, paired: np.ndarray) -> np.ndarray:
    """Return (paired, slots): the pieces that products may use, which include the single `terms`."""
    singles = terms[terms[:, 1, AXIS] < 0, 0]
    present = np.zeros(dictionary.coarse.shape, bool)
    which, slots = np.nonzero((dictionary.pieces[singles[:, AXIS]] == singles[:, None]).all(axis=2))
    present[singles[which, AXIS], slots] = True
    return (present | dictionary.coarse)[paired] & np.isfinite(dictionary.within[paired])


def _pairs(
    dictionary: Dictionary, binned: Binned, rules: Rules, paired: np.ndarray, offered: np.ndarray,
    residual: np.ndarray, floor: float,
) -> Proposals:  # fmt: skip
    sizes = offered.sum(axis=1)
    slots = np.argsort(~offered, axis=1, kind="stable")[:, : sizes.max(initial=1)]
    heights = np.ascontiguousarray(dictionary.heights[paired[:, None], :, slots].transpose(0, 2, 1))
    costs = dictionary.within[paired[:, None], slots]
    columns = rules.columns[paired]
    pairs = np.argwhere((columns[:, None] < columns) & (sizes[:, None] > 0) & (sizes > 0))
    each = int(np.clip(_ALL_PAIRS // max(len(pairs), 1), 1, 8))
    bargains = (1 / costs).astype(np.float32)
    found, slopes = scan.steep_products(
        binned.bins[paired], residual.astype(np.float32), np.ascontiguousarray(pairs), heights,
        dictionary.shares[paired], bargains, dictionary.bins[paired], sizes, floor, each,
    )  # fmt: skip
    pair, turn = np.nonzero(slopes)
    sides = [(pairs[pair, side], found[pair, turn, side]) for side in (0, 1)]
    factors = [dictionary.pieces[paired[axes], slots[axes, places]] for axes, places in sides]
    return Proposals.of(factors, costs[sides[0]] * costs[sides[1]], slopes[pair, turn])


def _triples(
    dictionary: Dictionary, rules: Rules, formula: HingeTerms, weights: np.ndarray, costs: np.ndarray,
    residual: np.ndarray, floor: float,
) -> list[Proposals]:  # fmt: skip
    used, found = formula.pieces[:, :, AXIS], []
    parents = np.flatnonzero((used[:, 1] >= 0) & (used[:, 2] < 0))
    for parent in parents[np.argsort(-np.abs(weights[parents]), kind="stable")[:_PARENTS]]:
        values = HingeTerms(
            formula.binned, formula.pieces[parent, None], formula.costs[parent, None]
        ).combine(np.ones(1))
        sums = scan.histograms(formula.binned.bins, residual * values, dictionary.shares.shape[1])
        slots, slopes = _steep(dictionary, sums, costs, floor, 1)
        axes = np.flatnonzero(
            (slopes[:, 0] > 0) & (rules.columns[:, None] != rules.columns[used[parent, :2]]).all(axis=1)
        )
        if not len(axes):
            continue
        pieces = np.repeat(formula.pieces[parent, None], len(axes), axis=0)
        pieces[:, 2] = dictionary.pieces[axes, slots[axes, 0]]
        pieces = np.take_along_axis(pieces, np.argsort(pieces[:, :, :1], axis=1), axis=1)
        found.append(Proposals(pieces, formula.costs[parent] * costs[axes, slots[axes, 0]], slopes[axes, 0]))
    return found
