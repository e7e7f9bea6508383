"""Exact search for the nearest points.

Points that lie together share a tile, and a tile is skipped if its bounding box is farther than the k-th
nearest point so far. In few columns that skips as much as a k-d tree does, and in many it costs little more
than comparing all pairs.
"""

from typing import Any

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import bits, bits_outside, load, lowest_bit, magnitude, repeat, store, where
from secateur.model.points import DensePoints, Points
from secateur.model.tiles import SQUARES, TILE, tile_sums

# So many rows visit tiles of so many cells in all, while those are in the processor's nearest cache.
ROWS, CACHED_CELLS = 32, 4096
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


def nearest_points(
    X: Any, points: Points, offsets: np.ndarray, term: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sums and the numbers of each row's nearest points, both (rows, count) and nearest first.

    `offsets` are added to the sums, and go on with NaN to the end of the last tile.
    """
    sums, nearest = np.full((X.shape[0], count), np.inf), np.zeros((X.shape[0], count), np.int32)
    if isinstance(points, DensePoints):
        tiles, rows = points.tiled(X, term)
        _search(rows, tiles.cells, offsets, *tiles.boxes, len(tiles.numbers), term, sums, nearest)
        return sums, nearest
    step = max(SPARSE_CELLS // len(points), 1)
    for start in range(0, X.shape[0], step):
        rows = slice(start, start + step)
        _select(points.sums(X[rows], term) + offsets[: len(points)], sums[rows], nearest[rows])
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
def _box_sums(
    X: np.ndarray, row: int, lows: np.ndarray, highs: np.ndarray, group: int, numbers: int, term: int
) -> Any:
    """The least sum that any point can have, in each of a group of tiles."""
    total, first = repeat(0.0, TILE), group * X.shape[1] * TILE
    for column in range(X.shape[1]):
        low, high = load(lows, first + column * TILE, TILE), load(highs, first + column * TILE, TILE)
        if column < numbers:
            x = repeat(X[row, column], TILE)
            raised = where(low > x, low, x)
            gap = where(raised > high, high, raised) - x
            total = total + gap * gap if term == SQUARES else total + magnitude(gap)
        else:
            total = total + bits_outside(low, high, X[row, column])
    return total


@kernel
def _search(
    X: np.ndarray,
    cells: np.ndarray,
    offsets: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    numbers: int,
    term: int,
    sums: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """A row's bound for a tile becomes NaN once it has visited that tile."""
    tiles, last = len(cells), sums.shape[1] - 1
    span = min(max(CACHED_CELLS // (TILE * X.shape[1] + 1), 1), TILE)
    bounds, found = np.empty((min(ROWS, len(X)), (len(lows) + 1) * TILE)), np.empty(TILE)
    # Each row starts with its closest few tiles, after which most of the others can be skipped.
    head = min(3 + last // 6, tiles)
    head_bounds, head_tiles = np.empty((len(bounds), head)), np.empty((len(bounds), head), np.int32)
    for first_row in range(0, len(X), ROWS):
        rows = min(ROWS, len(X) - first_row)
        for place in range(rows):
            for rank in range(head):
                head_bounds[place, rank], head_tiles[place, rank] = np.inf, 0
            for group in range(len(lows)):
                least = _box_sums(X, first_row + place, lows, highs, group, numbers, term)
                store(bounds, place * bounds.shape[1] + group * TILE, least)
                hits = bits(least <= head_bounds[place, head - 1])
                while hits:
                    tile, hits = group * TILE + lowest_bit(hits), hits & (hits - 1)
                    if tile < tiles:
                        _offer(head_bounds, head_tiles, place, bounds[place, tile], tile)
        # The first turn is for those closest tiles, and each later turn for a span of them all.
        for first_tile in range(-span, tiles, span):
            for place in range(rows):
                row, rank, waiting = first_row + place, head, 0
                if first_tile < 0:
                    rank = 0
                else:
                    near = load(bounds, place * bounds.shape[1] + first_tile, TILE) <= sums[row, last]
                    waiting = bits(near) & ((1 << min(span, tiles - first_tile)) - 1)
                while waiting or rank < head:
                    if waiting:
                        tile, waiting = first_tile + lowest_bit(waiting), waiting & (waiting - 1)
                    else:
                        tile, rank = head_tiles[place, rank], rank + 1
                    if bounds[place, tile] <= sums[row, last]:
                        bounds[place, tile] = np.nan
                        values = tile_sums(X, row, cells, tile, numbers, term) + load(
                            offsets, tile * TILE, TILE
                        )
                        hits = bits(values <= sums[row, last])
                        store(found, 0, values)
                        while hits:
                            point, hits = lowest_bit(hits), hits & (hits - 1)
                            _offer(sums, nearest, row, found[point], tile * TILE + point)
