"""Whether a number has reached a knot. It uses NumPy alone, so that a formula starts quickly."""

from dataclasses import dataclass

import numpy as np

from secateur.model.columns import Columnwise
from secateur.model.part import Floats1


@dataclass(frozen=True, eq=False)
class Steps(Columnwise):
    """1 where a column is at least its knot, else 0. A gap counts as `fill`."""

    knots: Floats1
    fill: Floats1

    def check(self, inputs: int) -> None:
        super().check(inputs)
        self.require_shape((self.width,), self.knots, self.fill)

    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        out = self._copied(X, out)
        out[...] = np.where(np.isnan(out), self.fill, out) >= self.knots
