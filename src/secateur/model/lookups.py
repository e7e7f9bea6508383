"""Numbers looked up by the value of a column, or by the values of several together."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Block
from secateur.model.part import Floats1, Floats2, Ints1, Ints2, RowStep, chained
from secateur.model.sorted_runs import (
    check_runs,
    each_last_up_to,
    join_runs,
    joined_starts,
    last_up_to_in_each,
)

# Three digits in this base make a whole number that a float64 holds exactly.
BASE, MAX_CROSSED = 2**17, 3
# The digits of a value that training did not see, of a gap, and of a column's first level.
NEW, GAP, FIRST_LEVEL = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Lookups(Block):
    """Each table gives a row of `values` for a row's key, or zeros if it lacks the key.

    A cell's digit says which of its column's `levels` it is. A key is made of the digits of the columns that
    `crossed` lists for the table, by their place in `columns`, with -1 for none.
    Levels and keys are sorted runs.
    """

    columns: Ints1
    level_starts: Ints1
    levels: Floats1
    crossed: Ints2
    key_starts: Ints1
    keys: Floats1
    values: Floats2

    @property
    def width(self) -> int:
        return len(self.crossed) * self.values.shape[1]

    def check(self, inputs: int) -> None:
        self.require_indices(self.columns, inputs)
        check_runs(self, self.level_starts, self.levels, len(self.columns))
        check_runs(self, self.key_starts, self.keys, len(self.crossed))
        self.require_indices(self.crossed, len(self.columns), least=-1)
        self.require(self.crossed.shape[1] == MAX_CROSSED, f"{MAX_CROSSED} places for a table's columns")
        self.require(len(self.values) == len(self.keys), "values for each key")

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        digits = _digits(X.T, self.columns, self.level_starts, self.levels)
        _look_up(digits, self.crossed, self.key_starts, self.keys, self.values, out.T)

    @property
    def row_key(self) -> int:
        return self.values.shape[1]

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        firsts = np.cumsum([0, *(len(part.columns) for part in parts[:-1])])
        crossed = [
            np.where(p.crossed < 0, -1, p.crossed + first) for p, first in zip(parts, firsts, strict=True)
        ]
        whole = cls(
            chained(parts, "columns", places),
            joined_starts([part.level_starts for part in parts]),
            chained(parts, "levels"),
            np.concatenate(crossed),
            joined_starts([part.key_starts for part in parts]),
            chained(parts, "keys"),
            chained(parts, "values"),
        )
        return partial(_look_up_one_row, *whole.contents.values())


def digits_of(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The digits of one column."""
    starts, levels = join_runs([levels])
    return _digits(
        np.array(values[None], np.float64), np.zeros(1, np.int32), starts.astype(np.int32), levels
    )[0]


@kernel(inline=True)
def _digit(x: float, levels: np.ndarray, place: int, start: int) -> int:
    """`place` is that of the last level up to x, in a list from `start`."""
    known = levels[place] == x
    return known * (np.int64(place) - start + FIRST_LEVEL) + (not known) * (NEW if x == x else GAP)


@kernel
def _digits(X: np.ndarray, columns: np.ndarray, starts: np.ndarray, levels: np.ndarray) -> np.ndarray:
    digits, places = np.empty((len(columns), X.shape[1])), np.empty(X.shape[1], np.uint64)
    for j in range(len(columns)):
        xs = X[columns[j]]
        each_last_up_to(levels, starts[j], starts[j + 1], xs, places)
        for row in range(len(xs)):
            digits[j, row] = _digit(xs[row], levels, places[row], starts[j])
    return digits


@kernel
def _look_up(
    digits: np.ndarray,
    crossed: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
) -> None:
    width, rows = values.shape[1], digits.shape[1]
    own_keys, places = np.empty(rows), np.empty(rows, np.uint64)
    for table in range(len(crossed)):
        for row in range(rows):
            own_keys[row] = 0.0
        for column in range(MAX_CROSSED):
            place = crossed[table, column]
            if place >= 0:
                for row in range(rows):
                    own_keys[row] = own_keys[row] * BASE + digits[place, row]
        each_last_up_to(keys, starts[table], starts[table + 1], own_keys, places)
        for row in range(rows):
            known = keys[places[row]] == own_keys[row]
            for j in range(width):
                out[table * width + j, row] = known * values[places[row], j]


@kernel
def _look_up_one_row(
    columns: np.ndarray,
    level_starts: np.ndarray,
    levels: np.ndarray,
    crossed: np.ndarray,
    key_starts: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    X: np.ndarray,
    out: np.ndarray,
) -> None:
    """As `write`, but the lists are searched in step, where a batch searches for its rows in step."""
    digits, own_keys, width = np.empty(len(columns)), np.zeros(len(crossed)), values.shape[1]
    for j in range(len(columns)):
        digits[j] = X[0, columns[j]]
    for j, place in enumerate(last_up_to_in_each(levels, level_starts, digits)):
        digits[j] = _digit(digits[j], levels, place, level_starts[j])
    for table in range(len(crossed)):
        for place in crossed[table]:
            if place >= 0:
                own_keys[table] = own_keys[table] * BASE + digits[place]
    for table, place in enumerate(last_up_to_in_each(keys, key_starts, own_keys)):
        for j in range(width):
            out[0, table * width + j] = (keys[place] == own_keys[table]) * values[place, j]
