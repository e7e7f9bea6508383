"""Dense layers: linear models and networks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.links import logistic
from secateur.model.part import Floats1, SinglesOrFloats2
from secateur.model.shape import Shape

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
        values = X
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                values = ACTIVATIONS[self.activation](values)
            values = values.astype(weights.dtype, copy=False)
            # Transposed, so that each unit's values lie together and the steps between layers vectorise.
            values = values @ weights if is_sparse(values) else (weights.T @ values.T).T
            values += biases.astype(weights.dtype, copy=False)
        return values.astype(np.float64, copy=False)[None]
