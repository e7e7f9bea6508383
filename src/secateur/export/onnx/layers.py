"""Dense layers."""

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.links import logistic
from secateur.export.onnx.translation import translates
from secateur.model.layers import Layers

ACTIVATIONS = {
    "identity": lambda values: values,
    "relu": lambda values: values.op("Relu"),
    "tanh": lambda values: values.op("Tanh"),
    "logistic": logistic,
}


@translates(Layers)
def layers(part: Layers, X: Tensor) -> Tensor:
    for layer, (weights, biases) in enumerate(zip(part.weights, part.biases, strict=True)):
        X = (ACTIVATIONS[part.activation](X) if layer else X) @ weights + biases
    return X.with_axis(1)
