"""The weighted median of another shape's outputs, as AdaBoost takes of its regression trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.model.part import Floats1
from secateur.model.shape import Shape


@dataclass(frozen=True, eq=False)
class WeightedMedian(Shape):
    """The least output that, with those below it, has half of the weight."""

    voters: Shape
    weights: Floats1

    @property
    def outputs(self) -> int:
        return 1

    def check(self, inputs: int) -> None:
        self.voters.check(inputs)
        self.require(self.voters.members == 1, "one member")
        self.require_shape((self.voters.predictions,), self.weights)

    def scores(self, X: Any) -> np.ndarray:
        values = self.voters.predict(X)[0]
        order = values.argsort(axis=1)
        weight_so_far = self.weights[order].cumsum(axis=1)
        middle = (weight_so_far >= weight_so_far[:, -1:] / 2).argmax(axis=1)
        rows = np.arange(len(values))
        return values[rows, order[rows, middle]][None, :, None]
