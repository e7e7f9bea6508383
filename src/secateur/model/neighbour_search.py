"""Exact search for the nearest points.

Points that lie together share a tile, and a tile is skipped if its bounding box is farther than the k-th
nearest point so far. In few columns that skips as much as a k-d tree does, and in many it costs little more
than comparing all pairs.
"""

from typing import Any

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import (
    bits,
    bits_outside,
    load,
    lowest_bit,
    magnitude,
    moved_up,
    repeat,
    store,
    where,
)
from secateur.model.points import DensePoints, Points
from secateur.model.tiles import SQUARES, TILE, tile_sums

# So many rows visit tiles of so many cells in all, while those are in the processor's nearest cache.
ROWS, CACHED_CELLS = 32, 4096
# A list of the nearest so far is moved along in chunks of this many.
CHUNK = 16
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
    sums, nearest = np.empty((X.shape[0], count)), np.empty((X.shape[0], count), np.int32)
    if isinstance(points, DensePoints):
        tiles, packed = points.tiled(X, term)
        search(packed, tiles.cells, offsets, *tiles.boxes, len(tiles.numbers), term, sums, nearest)
        return sums, nearest
    step = max(SPARSE_CELLS // len(points), 1)
    for start in range(0, X.shape[0], step):
        rows = slice(start, start + step)
        _select(points.sums(X[rows], term) + offsets[: len(points)], sums[rows], nearest[rows])
    return sums, nearest


@kernel(inline=True)
def _clear(lists: np.ndarray, place: int) -> None:
    """`lists` is (places, 2, a multiple of CHUNK): sums in rising order, and their points."""
    for rank in range(lists.shape[2]):
        lists[place, 0, rank], lists[place, 1, rank] = np.inf, 0.0


@kernel(inline=True)
def _offer(lists: np.ndarray, place: int, value: float, point: int) -> None:
    """Put a point in a list, where all that come after it move up one. That takes no branches."""
    width = lists.shape[2]
    # What a place would hand to the one above it: the newcomer if its own point stays, else that point.
    handed, handed_points = repeat(value, CHUNK), repeat(float(point), CHUNK)
    for at in range(2 * width * place, 2 * width * place + width, CHUNK):
        own, own_points = load(lists, at, CHUNK), load(lists, at + width, CHUNK)
        stays = (own < value) | ((own == value) & (own_points < point))
        below, below_points = handed, handed_points
        handed, handed_points = where(stays, value, own), where(stays, point, own_points)
        store(lists, at, where(stays, own, moved_up(below, handed)))
        store(lists, at + width, where(stays, own_points, moved_up(below_points, handed_points)))


@kernel(inline=True)
def _hand_over(lists: np.ndarray, place: int, sums: np.ndarray, nearest: np.ndarray, row: int) -> None:
    for rank in range(sums.shape[1]):
        sums[row, rank], nearest[row, rank] = lists[place, 0, rank], lists[place, 1, rank]


@kernel(inline=True)
def _list_width(count: int) -> int:
    return (count + CHUNK - 1) // CHUNK * CHUNK


@kernel
def _select(candidates: np.ndarray, sums: np.ndarray, nearest: np.ndarray) -> None:
    count = sums.shape[1]
    best = np.empty((1, 2, _list_width(count)))
    for row in range(len(candidates)):
        _clear(best, np.int64(0))
        for point in range(candidates.shape[1]):
            if candidates[row, point] < best[0, 0, count - 1]:
                _offer(best, np.int64(0), candidates[row, point], point)
        _hand_over(best, np.int64(0), sums, nearest, row)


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
def search(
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
    tiles, count, together = len(cells), sums.shape[1], min(ROWS, len(X))
    span = min(max(CACHED_CELLS // (TILE * X.shape[1] + 1), 1), TILE)
    bounds, found = np.empty((together, (len(lows) + 1) * TILE)), np.empty(TILE)
    # Each row starts with its closest few tiles, after which most of the others can be skipped.
    head = min(3 + count // 6, tiles)
    best, closest = np.empty((together, 2, _list_width(count))), np.empty((together, 2, _list_width(head)))
    for first_row in range(0, len(X), ROWS):
        rows = min(ROWS, len(X) - first_row)
        for place in range(rows):
            _clear(best, place)
            _clear(closest, place)
            for group in range(len(lows)):
                least = _box_sums(X, first_row + place, lows, highs, group, numbers, term)
                store(bounds, place * bounds.shape[1] + group * TILE, least)
                hits = bits(least < closest[place, 0, head - 1])
                while hits:
                    tile, hits = group * TILE + lowest_bit(hits), hits & (hits - 1)
                    if tile < tiles:
                        _offer(closest, place, bounds[place, tile], tile)
        # The first turn is for those closest tiles, and each later turn for a span of them all.
        for first_tile in range(-span, tiles, span):
            for place in range(rows):
                rank, waiting = head, 0
                if first_tile < 0:
                    rank = 0
                else:
                    near = (
                        load(bounds, place * bounds.shape[1] + first_tile, TILE) <= best[place, 0, count - 1]
                    )
                    waiting = bits(near) & ((1 << min(span, tiles - first_tile)) - 1)
                while waiting or rank < head:
                    if waiting:
                        tile, waiting = first_tile + lowest_bit(waiting), waiting & (waiting - 1)
                    else:
                        tile, rank = int(closest[place, 1, rank]), rank + 1
                    if bounds[place, tile] <= best[place, 0, count - 1]:
                        bounds[place, tile] = np.nan
                        values = tile_sums(X, first_row + place, cells, tile, numbers, term)
                        values = values + load(offsets, tile * TILE, TILE)
                        hits = bits(values <= best[place, 0, count - 1])
                        store(found, 0, values)
                        while hits:
                            point, hits = lowest_bit(hits), hits & (hits - 1)
                            _offer(best, place, found[point], tile * TILE + point)
        for place in range(rows):
            _hand_over(best, place, sums, nearest, first_row + place)
