"""A Gaussian for each class."""

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.translation import translates
from secateur.model.gaussians import Gaussians


@translates(Gaussians)
def gaussians(part: Gaussians, X: Tensor) -> Tensor:
    squares = []
    for own, mean in enumerate(part.means):
        white = X - mean
        if part.whitening is not None:
            white = white @ part.whitening[own]
        elif part.scales is not None:
            white = white * part.scales[own]
        squares.append((white * white).sum(1, keep=True))
    scores = part.constants - 0.5 * concatenate(squares)
    return (scores.take([1]) - scores.take([0]) if len(part.means) == 2 else scores).with_axis(1)
