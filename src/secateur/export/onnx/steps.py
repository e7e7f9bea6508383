"""A formula's steps."""

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.translation import translates
from secateur.model.steps import Steps


@translates(Steps)
def steps(part: Steps, X: Tensor) -> Tensor:
    x = X.take(part.columns)
    return (x.op("IsNaN").where(part.fill, x) >= part.knots).doubles()
