"""Numbers on the scale of their ranks."""

import numpy as np

from secateur.export.onnx.graph import Tensor, count_at_most
from secateur.export.onnx.translation import translates
from secateur.model.ranks import Ranks


@translates(Ranks)
def ranks(part: Ranks, X: Tensor) -> Tensor:
    x = X.take(part.columns)
    x = x.op("IsNaN").where(part.fill, x).maximum(part.knots[:, 0]).minimum(part.knots[:, -1])
    below = count_at_most(part.knots[:, 1:], x) + np.arange(part.width) * part.knots.shape[1]
    knot, score, slope = (below.look_up(table.ravel()) for table in (part.knots, part.scores, part.slopes))
    return score + slope * (x - knot)
