"""The pieces on offer for each axis, their heights in each bin, and what each costs.

A term's cost multiplies lam in its penalty. It grows with the term's spread more slowly than
standardising would have it, so rare terms must show more evidence; and it grows with the number of
rivals that the term was picked from, so a line is cheaper than a bend, and a bend than a product.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import gammaln

from secateur.grafting.hinges.axes import Axis, Binned, least_rows
from secateur.grafting.hinges.terms import END, MASK, START

# Room on a category's axis for the groups of levels that the residuals suggest.
_GROUP_SLOTS = 24
# Costs go as this power of a piece's standard deviation, or of its root mean square within a product.
_POWER_ALONE, _POWER_WITHIN = 0.7, 0.6
# Surcharges. A ramp's grows by up to `_NARROW` times as it narrows, and a group's with its rivals.
_LEVEL, _HINGE, _STEP, _NARROW, _GROUP = 0.9, 0.85, 2.1, 0.8, 0.3
# A product of two costs this much more than its factors' costs multiplied.
_PRODUCT = 2.1
# Products may use this many intervals of a number, apart from pieces that are already in the formula.
_COARSE = 8


@dataclass(frozen=True)
class Shelf:
    """One axis's pieces.

    pieces: (pieces, 4). heights: (bins, pieces) a piece's value at each bin's mean number.
    alone: (pieces,) the cost as a term of its own, or inf. within: the cost as a factor of a product.
    coarse: (pieces,) whether products may use it before it is in the formula.
    shares: (bins,) the share of the rows in each bin.
    """

    pieces: np.ndarray
    heights: np.ndarray
    alone: np.ndarray
    within: np.ndarray
    coarse: np.ndarray
    shares: np.ndarray

    @classmethod
    def stock(cls, at: int, axis: Axis, binned: Binned, counts: np.ndarray) -> Self:
        sizes = np.bincount(binned.bins[at], counts, axis.bins)
        shares, least = sizes / sizes.sum(), least_rows(counts) / sizes.sum()
        if axis.quantity is None:
            singles = 1 << np.arange(len(axis.levels) or 2)
            # With few levels, the others' flags already serve as "not this one".
            others = ((1 << axis.bins) - 1) ^ singles if np.count_nonzero(sizes) > 2 else singles[:0]
            pieces = _masks(np.concatenate([singles, others]))
            surcharge, coarse = np.full(len(pieces), _LEVEL), np.ones(len(pieces), bool)
            heights = _bits(pieces[:, MASK], axis.bins)
        else:
            pieces, surcharge, coarse = _number_pieces(axis.bins)
            knots = binned.knots[at, : axis.bins]
            sums = np.bincount(binned.bins[at], counts * binned.numbers[at], axis.bins)
            centres = np.divide(sums, sizes, out=knots.copy(), where=sizes > 0)
            start, end = knots[pieces[:, START]], knots[pieces[:, END]]
            ramps = np.clip((centres[:, None] - start) / np.where(end == start, 1, end - start), 0, 1)
            heights = np.where(pieces[:, MASK] != 0, _bits(pieces[:, MASK], axis.bins), ramps)
        pieces = pieces + np.array([at, 0, 0, 0])
        alone, within = _costs(heights, shares, surcharge, least)
        # A piece and its mirror image differ by a constant. Alone, the one that is mostly zero serves.
        mean = shares @ heights
        line = np.abs(pieces[:, END] - pieces[:, START]) == axis.bins - 1
        alone[np.where(line, pieces[:, START] > 0, mean > 0.5 + 1e-9)] = np.inf
        kept = np.isfinite(alone) | (coarse & np.isfinite(within))
        return cls(pieces[kept], heights[:, kept], alone[kept], within[kept], coarse[kept], shares)


class Dictionary:
    """The shelves of all axes as padded arrays, with `sizes` pieces and `bins` bins on each axis."""

    def __init__(self, axes: list[Axis], binned: Binned, counts: np.ndarray) -> None:
        shelves = [Shelf.stock(at, axis, binned, counts) for at, axis in enumerate(axes)]
        self.bins = np.array([axis.bins for axis in axes], np.intp)
        self.sizes = np.array([len(shelf.pieces) for shelf in shelves], np.intp)
        self.grouped = np.array([at for at, axis in enumerate(axes) if len(axis.levels) > 3], np.intp)
        self._stocked, self._least = self.sizes.copy(), least_rows(counts) / counts.sum()
        self._groups_made = np.zeros(len(axes), np.intp)
        shape = (len(axes), self.sizes.max(initial=0) + _GROUP_SLOTS)
        self.pieces = np.zeros((*shape, 4), np.int64)
        self.heights = np.zeros((len(axes), self.bins.max(initial=1), shape[1]), np.float32)
        self.alone, self.within = np.full(shape, np.inf), np.full(shape, np.inf)
        self.coarse = np.zeros(shape, bool)
        self.shares = np.zeros((len(axes), self.bins.max(initial=1)))
        for at, shelf in enumerate(shelves):
            self._put(at, 0, shelf)

    def offer_group(self, at: int, mask: int) -> None:
        """Add a group of a category's levels. Once the slots are full it replaces the oldest."""
        if (self.pieces[at, :, MASK] == mask).any():
            return
        shares, levels, size = self.shares[at, : self.bins[at]], self.bins[at] - 1, mask.bit_count()
        heights = _bits(np.array([mask]), levels + 1)
        rivals = gammaln(levels + 1) - gammaln(size + 1) - gammaln(levels - size + 1) - np.log(levels)
        surcharge = np.array([_LEVEL * np.sqrt(1 + _GROUP * max(rivals, 0))])
        alone, within = _costs(heights, shares, surcharge, self._least)
        slot = self._stocked[at] + self._groups_made[at] % _GROUP_SLOTS
        self._put(
            at, slot, Shelf(np.array([[at, 0, 0, mask]]), heights, alone, within, np.zeros(1, bool), shares)
        )
        self._groups_made[at] += 1
        self.sizes[at] = max(self.sizes[at], slot + 1)

    def withdraw(self, alone: np.ndarray, within: np.ndarray) -> None:
        """Stop offering the flagged axes' pieces alone, and within products. They get no new groups."""
        self.alone[alone] = self.within[within] = np.inf
        self.grouped = self.grouped[~(alone | within)[self.grouped]]

    def _put(self, at: int, first: int, shelf: Shelf) -> None:
        slots, bins = slice(first, first + len(shelf.pieces)), slice(len(shelf.shares))
        self.pieces[at, slots], self.heights[at, bins, slots] = shelf.pieces, shelf.heights
        self.alone[at, slots], self.within[at, slots] = shelf.alone, shelf.within
        self.coarse[at, slots], self.shares[at, bins] = shelf.coarse, shelf.shares


def _costs(
    heights: np.ndarray, shares: np.ndarray, surcharge: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the costs alone and within a product; inf where under a share `least` of the rows count."""
    mean, square = shares @ heights, shares @ heights**2
    variance = np.maximum(square - mean**2, 0)
    # (sum of values)^2 / (sum of squares) counts the rows that a piece, or its mirror image, rests on.
    supported = (mean**2 >= least * square) & ((1 - mean) ** 2 >= least * (1 - 2 * mean + square))
    supported &= variance > 1e-9
    alone = surcharge * (4 * variance) ** (_POWER_ALONE / 2)
    within = surcharge**0.8 * (2 * square) ** (_POWER_WITHIN / 2) * np.sqrt(_PRODUCT)
    return np.where(supported, alone, np.inf), np.where(supported, within, np.inf)


def _masks(masks: np.ndarray) -> np.ndarray:
    pieces = np.zeros((len(masks), 4), np.int64)
    pieces[:, MASK] = masks
    return pieces


def _bits(masks: np.ndarray, bins: int) -> np.ndarray:
    return ((masks >> np.arange(bins)[:, None]) & 1).astype(np.float64)


@cache
def _number_pieces(knots: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ramps and steps over this many knots, their surcharges, and which are coarse."""
    last = knots - 1
    grid = set(np.linspace(0, last, min(_COARSE, last) + 1).round().astype(int).tolist())
    # Hinges run to an end of the range. Other ramps come at doubling widths, and overlap by half.
    spans = {(0, end) for end in range(1, knots)} | {(start, last) for start in range(last)}
    for marks in (list(range(knots)), sorted(grid)):
        for width in (2, 4, 8, 16, 32):
            spans |= {(marks[at], marks[at + width]) for at in range(0, len(marks) - width, width // 2)}
    entries = []
    for start, end in sorted(spans) if last > 1 else []:
        surcharge = 1 + _NARROW * (1 - (end - start) / last)
        surcharge *= _HINGE if (start > 0) != (end < last) else 1
        on_grid = start in grid and end in grid
        entries += [((0, start, end, 0), surcharge, on_grid), ((0, end, start, 0), surcharge, on_grid)]
    # Among a few values, a step is no more of a choice than a category's level is.
    surcharge = _LEVEL + (_STEP - _LEVEL) * min((last - 1) / 6, 1)
    for knot in range(1, knots):
        below = (1 << knot) - 1
        for mask in (below, below ^ ((1 << knots) - 1)):
            entries.append(((0, 0, 0, mask), surcharge, knot in grid or knot == 1))
    pieces, surcharges, coarse = zip(*entries, strict=True)
    return np.array(pieces), np.array(surcharges), np.array(coarse)
