"""Dense layers: linear models and networks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.links import logistic
from secateur.model.part import Floats1, RowStep, SinglesOrFloats2
from secateur.model.shape import Shape

# A hidden layer of so many rows stays in the processor's cache.
ROWS = 500
ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda values: values,
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
    "logistic": lambda values: logistic(values.astype(np.float64)),
}


@dataclass(frozen=True, eq=False)
class Layers(Shape):
    """x @ weights + biases, with `activation` between layers. Float32 weights compute in float32."""

    weights: tuple[SinglesOrFloats2, ...]
    biases: tuple[Floats1, ...]
    activation: str = "identity"

    @property
    def outputs(self) -> int:
        return len(self.biases[-1])

    def check(self, inputs: int) -> None:
        self.require(self.activation in ACTIVATIONS, "a known activation")
        self.require(len(self.weights) == len(self.biases) > 0, "biases for each layer")
        for weights, biases in zip(self.weights, self.biases, strict=True):
            self.require_shape((inputs, len(biases)), weights)
            inputs = len(biases)

    def scores(self, X: Any) -> np.ndarray:
        if X.shape[0] > ROWS and len(self.weights) > 1:
            return np.concatenate(
                [self.scores(X[at : at + ROWS]) for at in range(0, X.shape[0], ROWS)], axis=1
            )
        values = X
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                values = ACTIVATIONS[self.activation](values)
            values = values.astype(weights.dtype, copy=False)
            # Transposed, so that each unit's values lie together and the steps between layers vectorise.
            values = values @ weights if is_sparse(values) else (weights.T @ values.T).T
            values += biases.astype(weights.dtype, copy=False)
        return values.astype(np.float64, copy=False)[None]

    @property
    def row_key(self) -> tuple[Any, ...]:
        return self.activation, *((weights.dtype, weights.shape[1]) for weights in self.weights)

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        """The networks are stacked. One with fewer inputs reads its last again, with no weight."""
        width, activation = max(map(len, places)), ACTIVATIONS[parts[0].activation]
        cells_read = np.array([np.pad(own, (0, width - len(own)), "edge") for own in places])[:, None]
        first = [np.pad(part.weights[0], ((0, width - len(part.weights[0])), (0, 0))) for part in parts]
        weights = [
            np.array(each) for each in (first, *zip(*(part.weights[1:] for part in parts), strict=True))
        ]
        biases = [np.array(each)[:, None] for each in zip(*(part.biases for part in parts), strict=True)]
        layers = [(own, added.astype(own.dtype)) for own, added in zip(weights, biases, strict=True)]

        def step(cells: np.ndarray, out: np.ndarray) -> None:
            values = cells.take(cells_read)
            for layer, (own, added) in enumerate(layers):
                values = (activation(values) if layer else values).astype(own.dtype, copy=False) @ own
                values += added
            out[0] = values.ravel()

        return step
