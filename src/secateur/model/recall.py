"""What a model knows of rows that it has seen before. This step follows the blend."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.part import Floats1, Floats2, Part

# A cell's digit is smaller than this prime, and a gap's is the prime itself.
MODULUS = 16_777_213.0


@dataclass(frozen=True, eq=False)
class Recall(Part):
    """A row that equals training rows gets `known` + `kept` * blend. Any other row keeps the blend.

    Rows are told apart by their two `fingerprints`. Those of the training rows are `keys` and `checks`.
    """

    scales: Floats1
    factors: Floats2
    keys: Floats1
    checks: Floats1
    known: Floats2
    kept: Floats1

    def check(self, inputs: int, outputs: int) -> None:
        self.require_shape((inputs,), self.scales)
        self.require_shape((inputs, 2), self.factors)
        self.require_shape(self.keys.shape, self.checks, self.kept)
        self.require_shape((len(self.keys), outputs), self.known)
        self.require(len(self.keys) and (np.diff(self.keys) > 0).all(), "keys in rising order")

    def __call__(self, X: Any, blended: np.ndarray) -> np.ndarray:
        """From the schema's matrix and the blend's (rows, outputs), to new (rows, outputs)."""
        keys, checks = fingerprints(X.toarray() if is_sparse(X) else X, self.scales, self.factors).T
        places = self.keys[:-1].searchsorted(keys)
        found = (self.keys[places] == keys) & (self.checks[places] == checks)
        if not np.count_nonzero(found):
            return blended
        return np.where(found[:, None], self.known[places] + self.kept[places, None] * blended, blended)


@np.errstate(over="ignore", invalid="ignore")
def fingerprints(X: np.ndarray, scales: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """(rows, 2): sums of each cell's digit, rint(x * scale) modulo MODULUS, times whole `factors`.

    The factors are so small that the sums are exact, and so the same in any order and on any machine.
    """
    return np.fmin(np.fmod(np.rint(X * scales), MODULUS), MODULUS) @ factors
