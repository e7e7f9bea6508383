"""Shapley values of a row, against background rows.

A walk starts at a background row, and takes on the explained row's cells one column at a time. Each column
is credited with the step that the prediction makes. The mean over all orders and background rows is the
column's Shapley value, and the steps of any one walk add up to the whole difference.

Each background row gets its own arrangement of the columns in a circle, which is walked both ways round from
a few evenly spaced cuts. The two directions share out every interaction of two columns exactly. The errors on
larger ones cancel among the cuts, and among the background rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import comb
from typing import Any

import numpy as np

from secateur.explain.subject import Subject, differ
from secateur.model.features import is_sparse
from secateur.model.part import prepared

# The orders for one row: as many as take about STEPS steps in each direction, within these limits.
STEPS, ORDERS = 8192, (4, 64)
# A circle gets a cut, and one more for each of these limits that the number of columns is within.
MORE_CUTS = (12, 32)
# Every subset of the columns is tried if that takes no more predictions than this.
EXACT_PREDICTIONS = 2048
BLOCK_CELLS = 1 << 21
# A step this small beside the prediction is the rounding of a sum that was taken in another order.
ROUNDING = 4 * np.finfo(float).eps


def order_count(columns: int) -> int:
    """How many orders a row of so many columns can afford. More background rows than this would add time."""
    return min(max(STEPS // max(columns, 1), ORDERS[0]), ORDERS[1])


@dataclass(frozen=True)
class Explainer:
    """`background` is (rows, the subject's places), and the matrix has `width` columns.

    Each row is predicted apart from the others and in the same orders, so its batch cannot change it.
    """

    subject: Subject
    background: np.ndarray
    width: int
    sparse: bool = False
    orders: int | None = None

    @prepared
    def starts(self) -> np.ndarray:
        """(background rows, outputs)."""
        return self._predict(self.subject.places, self.background)

    @property
    def base(self) -> np.ndarray:
        return self.starts.mean(axis=0)

    def reasons(self, row: Any, output: int = 0) -> np.ndarray:
        """For a matrix of one row, a reason for each of the subject's columns. With `base`, they add up."""
        subject = self.subject
        cells = (row.toarray() if is_sparse(row) else row)[0, subject.places]
        changed = differ(cells, self.background)
        # Columns that equal the background take no step, and most of a sparse row's do.
        players = np.unique(subject.owners[changed.any(axis=0)])
        reasons = np.zeros(len(subject.columns))
        if not len(players):
            return reasons
        kept = np.isin(subject.owners, players) | self._filled
        # Places that belong to no player are equal in all the rows, so any player may carry them.
        owners = np.searchsorted(players, subject.owners[kept]).clip(max=len(players) - 1)
        moves = np.zeros((len(self.background), len(players)), dtype=bool)
        origins, at = np.nonzero(changed[:, kept])
        moves[origins, owners[at]] = True
        game = _Game(
            lambda mixed: self._predict(subject.places[kept], mixed)[:, output],
            cells[kept],
            self.background[:, kept],
            owners,
            moves,
            self.starts[:, output],
            max(BLOCK_CELLS // (len(owners) if self.sparse else self.width), 1),
        )
        exact = self.orders is None and len(self.background) << len(players) <= EXACT_PREDICTIONS
        reasons[players] = game.exact() if exact else game.walked(self.orders or order_count(len(players)))
        return reasons

    @prepared
    def _filled(self) -> np.ndarray:
        return (self.background != 0).any(axis=0)

    def _predict(self, places: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """From the cells at some places. The others are 0."""
        if self.sparse:
            from scipy import sparse

            packed = sparse.csr_matrix(cells)
            arrays = packed.data, places[packed.indices], packed.indptr
            return self.subject.predict(sparse.csr_matrix(arrays, shape=(len(cells), self.width)))
        if len(places) == self.width:
            return self.subject.predict(cells)
        X = np.zeros((len(cells), self.width), order="F")
        X[:, places] = cells
        return self.subject.predict(X)


@dataclass(frozen=True)
class _Game:
    """A row against the background. `owners` has each cell's player, and `moves` is (background, players)."""

    predict: Callable[[np.ndarray], np.ndarray]
    row: np.ndarray
    background: np.ndarray
    owners: np.ndarray
    moves: np.ndarray
    starts: np.ndarray
    block_rows: int

    def exact(self) -> np.ndarray:
        count, players = self.moves.shape
        bits, subsets = 1 << np.arange(players), np.arange(1 << players)
        # Subsets that differ only in players who do not move give the same row.
        codes = (np.arange(count)[:, None] << players) | (subsets & (self.moves @ bits)[:, None])
        distinct, back = np.unique(codes, return_inverse=True)
        taken = (distinct & bits[self.owners, None]) > 0
        values = self._values(distinct >> players, lambda block: taken[:, block])
        values[distinct % len(subsets) == 0] = self.starts
        values = values[back.reshape(codes.shape)]
        # A subset of s others comes before a player in 1 / (players * C(players - 1, s)) of the orders.
        shares = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
        sizes = ((subsets[:, None] & bits) > 0).sum(axis=1)
        reasons = np.empty(players)
        for player, bit in enumerate(bits):
            before = subsets[subsets & bit == 0]
            steps = _steps(values[:, before], values[:, before | bit])
            reasons[player] = steps.mean(axis=0) @ shares[sizes[before]]
        return reasons

    def walked(self, orders: int) -> np.ndarray:
        count, players = self.moves.shape
        cuts = min(1 + sum(players <= limit for limit in MORE_CUTS), orders)
        order, turns = _orders(count * max(orders // (count * cuts), 1), cuts, players)
        circles = np.arange(len(order)) // (2 * cuts)
        origins = circles % count
        walk, turn = np.nonzero(self.moves[origins[:, None], order])
        player = order[walk, turn]
        first, last = np.diff(walk, prepend=-1) > 0, np.diff(walk, append=len(order)) > 0
        # A walk has covered an arc of its circle, known by its two ends. Equal arcs are predicted once,
        # and so is the row itself, at which every walk ends.
        opener = player[first][np.cumsum(first) - 1]
        left, right = np.where(walk % 2, (player, opener), (opener, player))
        arcs = np.where(last, -1, (circles[walk] * players + left) * players + right)
        _, needed, back = np.unique(arcs, return_index=True, return_inverse=True)
        own_walk, own_turn, cell_turns = walk[needed], turn[needed].astype(turns.dtype), turns[self.owners]
        after = self._values(
            origins[own_walk], lambda block: cell_turns.take(own_walk[block], axis=1) <= own_turn[block]
        )[back]
        before = np.where(first, self.starts[origins[walk]], np.roll(after, 1))
        return np.bincount(player, _steps(before, after), players) / len(order)

    def _values(self, origins: np.ndarray, taken: Callable[[slice], np.ndarray]) -> np.ndarray:
        """Predict background rows that have taken on some of the row's cells. `taken` gives (cells, rows)."""
        values = np.empty(len(origins))
        for start in range(0, len(origins), self.block_rows):
            block = slice(start, start + self.block_rows)
            mixed = np.where(taken(block), self.row[:, None], self.background.T.take(origins[block], axis=1))
            values[block] = self.predict(mixed.T)
        return values


def _steps(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    steps = after - before
    return np.where(np.abs(steps) <= ROUNDING * np.abs(before), 0.0, steps)


@lru_cache(maxsize=16)
def _orders(circles: int, cuts: int, players: int) -> tuple[np.ndarray, np.ndarray]:
    """(walks, players) orders, each followed by its reverse, and the (players, walks) turn of each player."""
    # The legacy generator's stream is frozen, so a saved model gives the same reasons under any NumPy.
    arranged = np.random.RandomState(0).random_sample((circles, players)).argsort(axis=1)
    forward = np.stack([np.roll(arranged, cut * players // cuts, axis=1) for cut in range(cuts)], axis=1)
    order = np.stack([forward, forward[..., ::-1]], axis=2).reshape(-1, players)
    return order, np.ascontiguousarray(order.argsort(axis=1).T, dtype=np.min_scalar_type(players))
