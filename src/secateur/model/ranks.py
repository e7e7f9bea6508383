"""Numbers on the scale of their ranks in training."""

from dataclasses import dataclass

import numpy as np

from secateur.jit import kernel
from secateur.model.features import Block
from secateur.model.part import Floats1, Floats2, Ints1, prepared


@dataclass(frozen=True, eq=False)
class Ranks(Block):
    """Each column interpolated through its (knots, scores), and level beyond them. A gap counts as `fill`.

    `knots` and `scores` are (columns, knots). A column with fewer knots repeats its last.
    """

    columns: Ints1
    fill: Floats1
    knots: Floats2
    scores: Floats2

    @property
    def width(self) -> int:
        return len(self.columns)

    def check(self, inputs: int) -> None:
        self.require_indices(self.columns, inputs)
        self.require_shape((self.width,), self.fill)
        self.require_shape((self.width, max(self.knots.shape[1], 1)), self.knots, self.scores)

    @prepared
    def slopes(self) -> np.ndarray:
        """From each knot to the next."""
        run, rise = (np.diff(each, append=each[:, -1:]) for each in (self.knots, self.scores))
        return np.divide(rise, run, out=np.zeros_like(rise), where=run > 0)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        _interpolate(X.T, self.columns, self.fill, self.knots, self.scores, self.slopes, out.T)


@kernel
def _interpolate(
    X: np.ndarray,
    columns: np.ndarray,
    fill: np.ndarray,
    knots: np.ndarray,
    scores: np.ndarray,
    slopes: np.ndarray,
    out: np.ndarray,
) -> None:
    for j in range(len(columns)):
        for row in range(X.shape[1]):
            x = X[columns[j], row]
            x = min(max(x if x == x else fill[j], knots[j, 0]), knots[j, -1])
            # Counting vectorises, and so beats a binary search.
            below = 0
            for k in range(1, knots.shape[1]):
                below += knots[j, k] <= x
            out[j, row] = scores[j, below] + slopes[j, below] * (x - knots[j, below])
