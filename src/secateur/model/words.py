"""Linear scores of a text, from the codes of its words."""

from dataclasses import dataclass

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Block
from secateur.model.part import Floats1, Floats2


@dataclass(frozen=True, eq=False)
class WordScores(Block):
    """The sum of the words' `values`, over the root of the sum of their `squares`: a linear model of TF-IDF.

    The codes are in the columns from `start` to `stop`. A text without a known word scores 0.
    """

    start: int
    stop: int
    squares: Floats1
    values: Floats2

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def check(self, inputs: int) -> None:
        self.require(0 <= self.start < self.stop <= inputs, "columns of the matrix")
        self.require(len(self.squares) == len(self.values), "values for each word")

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        _score(X.T, self.start, self.stop, self.squares, self.values, out.T)


@kernel
def _score(
    X: np.ndarray, start: int, stop: int, squares: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    for row in range(X.shape[1]):
        square = 0.0
        for j in range(len(out)):
            out[j, row] = 0.0
        for column in range(start, stop):
            if 0 <= X[column, row] < len(squares):
                word = int(X[column, row])
                square += squares[word]
                for j in range(len(out)):
                    out[j, row] += values[word, j]
        for j in range(len(out)):
            out[j, row] = out[j, row] / np.sqrt(square) if square > 0 else 0.0
