"""Numbers looked up by the value of a column, or by the values of several together."""

from dataclasses import dataclass

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Block
from secateur.model.part import Floats1, Floats2, Ints1, Ints2
from secateur.model.sorted_runs import check_runs, join_runs, last_up_to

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


def digits_of(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The digits of one column."""
    starts, levels = join_runs([levels])
    return _digits(
        np.array(values[None], np.float64), np.zeros(1, np.int32), starts.astype(np.int32), levels
    )[0]


@kernel
def _digits(X: np.ndarray, columns: np.ndarray, starts: np.ndarray, levels: np.ndarray) -> np.ndarray:
    digits = np.empty((len(columns), X.shape[1]))
    for j in range(len(columns)):
        for row in range(X.shape[1]):
            x = X[columns[j], row]
            place = last_up_to(levels, starts[j], starts[j + 1], x)
            known = np.int64(place) - starts[j] + FIRST_LEVEL
            digits[j, row] = known if levels[place] == x else NEW if x == x else GAP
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
    width = values.shape[1]
    for table in range(len(crossed)):
        for row in range(digits.shape[1]):
            key = 0.0
            for k in range(MAX_CROSSED):
                if crossed[table, k] >= 0:
                    key = key * BASE + digits[crossed[table, k], row]
            place = last_up_to(keys, starts[table], starts[table + 1], key)
            for j in range(width):
                out[table * width + j, row] = values[place, j] if keys[place] == key else 0.0
