"""Dense points laid out so that a row is compared with a whole tile of them in each instruction.

Columns of 0 and 1, as categories make, are packed into words. Between such flags, the sum of the differences
and of their squares are both a count of bits.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.lanes import bits_outside, load, magnitude, repeat, store
from secateur.model.part import prepared

# What is summed over the columns: x v, |x - v| or (x - v)^2.
PRODUCTS, DIFFERENCES, SQUARES = 0, 1, 2
TILE = 32
# A word lies among the numbers as a float64, and uses only the bits of its fraction.
WORD_BITS = 52


@dataclass(frozen=True)
class Tiles:
    """`cells` is (tiles, columns, TILE). Its columns are the `numbers`, and then the words of the `flags`."""

    cells: np.ndarray
    count: int
    numbers: np.ndarray
    flags: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, is_flag: np.ndarray) -> Self:
        numbers, flags = np.flatnonzero(~is_flag), np.flatnonzero(is_flag)
        packed = np.zeros((len(values), len(numbers) + -(-len(flags) // WORD_BITS)))
        pack(np.array(values.T, order="C"), numbers, flags, packed, packed.view(np.int64))
        return cls(tiled(packed), len(values), numbers, flags)

    def rows(self, X: np.ndarray) -> np.ndarray | None:
        """Rows with the columns of the tiles, or None if they have another value in place of a flag."""
        packed = np.zeros((len(X), self.cells.shape[1]))
        return packed if pack(X.T, self.numbers, self.flags, packed, packed.view(np.int64)) else None

    def sums(self, rows: np.ndarray, term: int) -> np.ndarray:
        """(rows, points)."""
        flat = np.empty(len(rows) * self.count + TILE)
        _sums(rows, self.cells, len(self.numbers), term, self.count, flat)
        return flat[:-TILE].reshape(len(rows), self.count)

    @prepared
    def boxes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each tile's lowest and highest corner, tiled in their turn."""
        numbers, words = self.cells[:, : len(self.numbers)], self.cells[:, len(self.numbers) :].view(np.int64)
        lows = [numbers.min(axis=2), np.bitwise_and.reduce(words, axis=2).view(np.float64)]
        highs = [numbers.max(axis=2), np.bitwise_or.reduce(words, axis=2).view(np.float64)]
        return tiled(np.hstack(lows)), tiled(np.hstack(highs))


def tiled(values: np.ndarray) -> np.ndarray:
    """From (points, columns) to (tiles, columns, TILE), filled up with copies of the last point."""
    padded = np.concatenate([values, values[-1:].repeat(-len(values) % TILE, axis=0)])
    tiles = padded.reshape(len(padded) // TILE, TILE, values.shape[1]).transpose(0, 2, 1)
    # A vector that straddles two lines of the cache takes twice as long to load.
    spare = np.empty(tiles.size + 8)
    aligned = spare[-spare.ctypes.data // 8 % 8 :][: tiles.size].reshape(tiles.shape)
    aligned[...] = tiles
    return aligned


@kernel
def pack(
    X: np.ndarray, numbers: np.ndarray, flags: np.ndarray, packed: np.ndarray, words: np.ndarray
) -> bool:
    """X is (columns, rows). `words` is `packed`, seen as integers."""
    binary = True
    for place in range(len(numbers)):
        for row in range(X.shape[1]):
            packed[row, place] = X[numbers[place], row]
    for place in range(len(flags)):
        word, bit = len(numbers) + place // WORD_BITS, place % WORD_BITS
        for row in range(X.shape[1]):
            x = X[flags[place], row]
            binary &= (x == 0) | (x == 1)
            words[row, word] |= np.int64(x == 1) << bit
    return binary


@kernel(inline=True)
def tile_sums(X: np.ndarray, row: int, cells: np.ndarray, tile: int, numbers: int, term: int) -> Any:
    """The sums between one row and each point of a tile."""
    total, first = repeat(0.0, TILE), tile * X.shape[1] * TILE
    if term == SQUARES:
        for column in range(numbers):
            difference = load(cells, first + column * TILE, TILE) - X[row, column]
            total = total + difference * difference
    elif term == DIFFERENCES:
        for column in range(numbers):
            total = total + magnitude(load(cells, first + column * TILE, TILE) - X[row, column])
    else:
        for column in range(numbers):
            total = total + load(cells, first + column * TILE, TILE) * X[row, column]
    for column in range(numbers, X.shape[1]):
        words = load(cells, first + column * TILE, TILE)
        total = total + bits_outside(words, words, X[row, column])
    return total


@kernel
def _sums(X: np.ndarray, cells: np.ndarray, numbers: int, term: int, count: int, flat: np.ndarray) -> None:
    # Backwards, so that what the last tile spills into the next row is written over.
    for tile in range(len(cells) - 1, -1, -1):
        for row in range(len(X)):
            store(flat, row * count + tile * TILE, tile_sums(X, row, cells, tile, numbers, term))
