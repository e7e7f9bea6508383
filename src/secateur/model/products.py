"""A formula: a weighted sum of products of columns. It uses NumPy alone, so that it starts quickly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.part import Floats1, Floats2, Ints2, RowStep, prepared
from secateur.model.shape import Shape

BLOCK_CELLS = 1 << 16


def term_table(terms: Sequence[Sequence[int]]) -> np.ndarray:
    """(terms, degree) columns, padded with -1."""
    table = np.full((len(terms), max(map(len, terms), default=1)), -1)
    for row, term in zip(table, terms, strict=True):
        row[: len(term)] = term
    return table


@dataclass(frozen=True, eq=False)
class Products(Shape):
    """score = intercept + sum of coefficient * product of z[j] for j in term, with z = (x - centre) / scale.

    `terms` is a `term_table`, and `coefficients` is (outputs, terms).
    """

    terms: Ints2
    coefficients: Floats2
    intercepts: Floats1
    centre: Floats1
    scale: Floats1

    @property
    def outputs(self) -> int:
        return len(self.intercepts)

    def check(self, inputs: int) -> None:
        self.require_indices(self.terms, inputs, least=-1)
        self.require(self.terms.shape[1] > 0 and (self.terms[:, 0] >= 0).all(), "a factor in each term")
        self.require_shape((self.outputs, len(self.terms)), self.coefficients)
        self.require_shape((inputs,), self.centre, self.scale)

    @prepared
    def used(self) -> np.ndarray:
        return np.unique(self.terms[self.terms >= 0])

    @prepared
    def factors(self) -> np.ndarray:
        """(degree, terms) places among the `used` columns, with a column of ones after them."""
        return np.where(self.terms < 0, len(self.used), np.searchsorted(self.used, self.terms)).T.copy()

    @prepared
    def _scaling(self) -> tuple[np.ndarray, np.ndarray]:
        return self.centre[self.used, None], self.scale[self.used, None]

    @property
    def row_key(self) -> bytes:
        return self.digest

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        """The parts are equal. Where a term has no factor, it reads any cell, which then counts as 1."""
        part, present = parts[0], parts[0].terms.T >= 0
        columns = np.where(present, part.terms.T, 0)
        read = np.stack([own[columns] for own in places], axis=1)
        centre, scale, absent = part.centre[columns][:, None], part.scale[columns][:, None], ~present[:, None]

        def step(cells: np.ndarray, out: np.ndarray) -> None:
            z = (cells.take(read) - centre) / scale
            np.copyto(z, 1.0, where=absent)
            out[0] = (np.multiply.reduce(z) @ part.coefficients.T + part.intercepts).ravel()

        return step

    def scores(self, X: Any) -> np.ndarray:
        raw = X[:, self.used].toarray().T if is_sparse(X) else X.T[self.used]
        centre, scale = self._scaling
        scores = np.empty((self.outputs, X.shape[0]))
        step = max(BLOCK_CELLS // max(len(self.terms), 1), 64)
        for start in range(0, X.shape[0], step):
            block = raw[:, start : start + step]
            z = np.ones((len(block) + 1, block.shape[1]))
            np.divide(block - centre, scale, out=z[:-1])
            values = z.take(self.factors[0], axis=0)
            for factor in self.factors[1:]:
                values *= z.take(factor, axis=0)
            scores[:, start : start + step] = self.coefficients @ values
        return (scores.T + self.intercepts)[None]
