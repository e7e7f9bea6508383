"""Shapes and derived columns inside each other."""

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.shape import predictions
from secateur.export.onnx.translation import translate, translates
from secateur.model.nesting import Fed, Predicted


@translates(Fed)
def fed(part: Fed, X: Tensor) -> Tensor:
    return predictions(part.shape, translate(part.features, X))


@translates(Predicted)
def predicted(part: Predicted, X: Tensor) -> Tensor:
    return predictions(part.shape, X).per_row(part.width)
