"""What all shapes share."""

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.links import apply_link
from secateur.export.onnx.translation import translate, translates
from secateur.model.shape import Constant, Separate, Shape


def predictions(shape: Shape, X: Tensor) -> Tensor:
    """(rows, members, outputs), after the link."""
    return apply_link(shape.link, translate(shape, X), shape.outputs)


@translates(Constant)
def constant(part: Constant, X: Tensor) -> Tensor:
    return X.each_row(part.values)


@translates(Separate)
def separate(part: Separate, X: Tensor) -> Tensor:
    return concatenate(predictions(shape, X) for shape in part.shapes)
