"""Exact search for the nearest points.

Points that lie together share a tile, and a tile is skipped if its bounding box is farther than the k-th
nearest point so far. In few columns that skips as much as a k-d tree does, and in many it costs little more
than comparing all pairs.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import bits, load, lowest_bit, magnitude, repeat, store, where
from secateur.model.points import SQUARES, TILE, DensePoints, Points, dense_rows, tile_sums, tiled

# So many rows visit a group of tiles while it is in the processor's cache.
ROWS = 32
SPARSE_CELLS = 1 << 20


def tile_order(X: np.ndarray) -> np.ndarray:
    """The order of a k-d tree's leaves: halve the points along their most varied column, again and again."""
    order, waiting = np.arange(len(X)), [(0, len(X))]
    while waiting:
        start, stop = waiting.pop()
        if stop - start > TILE and X.shape[1]:
            rows = order[start:stop]
            column = X[rows[:: max(len(rows) // 64, 1)]].var(axis=0).argmax()
            half = -(-len(rows) // (2 * TILE)) * TILE
            order[start:stop] = rows[np.argsort(X[rows, column], kind="stable")]
            waiting += [(start, start + half), (start + half, stop)]
    return order


@dataclass(frozen=True)
class TileIndex:
    """The tiles' boxes are tiled in their turn, as their `lows` and `highs`."""

    tiles: np.ndarray
    offsets: np.ndarray
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, points: DensePoints, offsets: np.ndarray) -> Self:
        tiles = points.tiles
        padded = np.append(offsets, np.full(-len(offsets) % TILE, np.nan))
        return cls(tiles, padded, tiled(tiles.min(axis=2)), tiled(tiles.max(axis=2)))

    def nearest(self, X: Any, term: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The sums and the numbers of each row's nearest points, both (rows, count) and nearest first."""
        sums, nearest = np.full((X.shape[0], count), np.inf), np.zeros((X.shape[0], count), np.int32)
        _search(dense_rows(X), self.tiles, self.offsets, self.lows, self.highs, term, sums, nearest)
        return sums, nearest


def nearest_of_all(
    X: Any, points: Points, offsets: np.ndarray, term: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `TileIndex.nearest`, by comparing all pairs."""
    sums, nearest = np.full((X.shape[0], count), np.inf), np.zeros((X.shape[0], count), np.int32)
    step = max(SPARSE_CELLS // len(points), 1)
    for start in range(0, X.shape[0], step):
        rows = slice(start, start + step)
        _select(points.sums(X[rows], term) + offsets, sums[rows], nearest[rows])
    return sums, nearest


@kernel(inline=True)
def _offer(sums: np.ndarray, nearest: np.ndarray, row: int, value: float, point: int) -> None:
    """Put a point in its place among a row's nearest, if it has one."""
    at = sums.shape[1] - 1
    if value < sums[row, at] or (value == sums[row, at] and point < nearest[row, at]):
        while at and value <= sums[row, at - 1]:
            if value == sums[row, at - 1] and point > nearest[row, at - 1]:
                break
            sums[row, at], nearest[row, at] = sums[row, at - 1], nearest[row, at - 1]
            at -= 1
        sums[row, at], nearest[row, at] = value, point


@kernel
def _select(candidates: np.ndarray, sums: np.ndarray, nearest: np.ndarray) -> None:
    for row in range(len(candidates)):
        for point in range(candidates.shape[1]):
            _offer(sums, nearest, row, candidates[row, point], point)


@kernel(inline=True)
def _box_sums(X: np.ndarray, row: int, lows: np.ndarray, highs: np.ndarray, group: int, term: int) -> Any:
    """The least sum that any point can have, in each of a group of tiles."""
    total, first = repeat(0.0, TILE), group * X.shape[1] * TILE
    for column in range(X.shape[1]):
        low, high = load(lows, first + column * TILE, TILE), load(highs, first + column * TILE, TILE)
        x = repeat(X[row, column], TILE)
        raised = where(low > x, low, x)
        gap = where(raised > high, high, raised) - x
        total = total + gap * gap if term == SQUARES else total + magnitude(gap)
    return total


@kernel
def _search(
    X: np.ndarray,
    tiles: np.ndarray,
    offsets: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    term: int,
    sums: np.ndarray,
    nearest: np.ndarray,
) -> None:
    last = sums.shape[1] - 1
    bounds, found = np.empty((min(ROWS, len(X)), len(lows) * TILE)), np.empty(TILE)
    # Each row starts with its closest few tiles, after which most of the others can be skipped.
    head = min(3 + last // 6, len(tiles))
    head_bounds, head_tiles = np.empty((1, head)), np.empty((1, head), np.int32)
    for first in range(0, len(X), ROWS):
        rows = min(ROWS, len(X) - first)
        for row in range(rows):
            for rank in range(head):
                head_bounds[0, rank], head_tiles[0, rank] = np.inf, 0
            for group in range(len(lows)):
                least = _box_sums(X, first + row, lows, highs, group, term)
                store(bounds, row * bounds.shape[1] + group * TILE, least)
                hits = bits(least <= head_bounds[0, head - 1])
                while hits:
                    tile = group * TILE + lowest_bit(hits)
                    hits &= hits - 1
                    if tile < len(tiles):
                        _offer(head_bounds, head_tiles, 0, bounds[row, tile], tile)
            for rank in range(head):
                _visit(
                    X,
                    first + row,
                    tiles,
                    head_tiles[0, rank],
                    offsets,
                    term,
                    bounds,
                    row,
                    found,
                    sums,
                    nearest,
                )
        for group in range(len(lows)):
            for row in range(rows):
                hits = bits(
                    load(bounds, row * bounds.shape[1] + group * TILE, TILE) <= sums[first + row, last]
                )
                while hits:
                    tile = group * TILE + lowest_bit(hits)
                    hits &= hits - 1
                    if tile < len(tiles):
                        _visit(X, first + row, tiles, tile, offsets, term, bounds, row, found, sums, nearest)


@kernel(inline=True)
def _visit(
    X: np.ndarray,
    row: int,
    tiles: np.ndarray,
    tile: int,
    offsets: np.ndarray,
    term: int,
    bounds: np.ndarray,
    place: int,
    found: np.ndarray,
    sums: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Offer a row the points of a tile, unless the tile is too far or the row has had them."""
    if bounds[place, tile] <= sums[row, -1]:
        bounds[place, tile] = np.nan
        candidates = tile_sums(X, row, tiles, tile, term) + load(offsets, tile * TILE, TILE)
        hits = bits(candidates <= sums[row, -1])
        store(found, 0, candidates)
        while hits:
            point = lowest_bit(hits)
            hits &= hits - 1
            _offer(sums, nearest, row, found[point], tile * TILE + point)
