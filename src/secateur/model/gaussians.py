"""A Gaussian for each class: naive Bayes and quadratic discriminant analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.part import Floats1, Floats2, Floats3
from secateur.model.shape import Shape


@dataclass(frozen=True, eq=False)
class Gaussians(Shape):
    """A class scores constant - |(x - mean) @ whitening|^2 / 2. Of two classes, the score is the difference.

    `whitening` is (classes, columns, axes). Where it is diagonal, `scales` (classes, columns) stands for it.
    """

    means: Floats2
    constants: Floats1
    whitening: Floats3 | None = None
    scales: Floats2 | None = None

    @property
    def outputs(self) -> int:
        return 1 if len(self.means) == 2 else len(self.means)

    def check(self, inputs: int) -> None:
        shape = (len(self.constants), inputs)
        self.require((self.whitening is None) != (self.scales is None), "either whitening or scales")
        self.require_shape(shape, self.means, self.means if self.scales is None else self.scales)
        self.require(self.whitening is None or self.whitening.shape[:2] == shape, "whitening for each class")

    def scores(self, X: Any) -> np.ndarray:
        columns = (X.toarray() if is_sparse(X) else X).T
        squares = np.empty((len(self.means), X.shape[0]))
        # As many classes at once as stay in the processor's cache.
        step = max(30_000 // max(columns.size, 1), 1)
        for start in range(0, len(self.means), step):
            some = slice(start, start + step)
            white = columns - self.means[some, :, None]
            if self.whitening is not None:
                white = self.whitening[some].transpose(0, 2, 1) @ white
            elif self.scales is not None:
                white *= self.scales[some, :, None]
            np.einsum("car,car->cr", white, white, out=squares[some])
        scores = self.constants - 0.5 * squares.T
        return (scores[:, 1:] - scores[:, :1] if len(self.means) == 2 else scores)[None]
