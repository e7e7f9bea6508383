"""A short vector for each cell."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.sorted_runs import last_up_to
from secateur.export.onnx.translation import translates
from secateur.model.embeddings import Embeddings


@translates(Embeddings)
def embeddings(part: Embeddings, X: Tensor) -> Tensor:
    x = X.take(part.columns)
    place = last_up_to(part.knots, part.starts, x)
    following = (place + 1).minimum(part.starts[1:] - 1)
    knot, exact = place.look_up(part.knots), X.graph.constant(part.exact)
    between = (x > knot) & (following > place) & exact.op("Not")
    share = between.where((x - knot) / (following.look_up(part.knots) - knot), 0).with_axis(2)
    gaps = len(part.knots) + np.arange(len(part.columns))
    place = (exact & knot.equals(x).op("Not")).where(gaps + len(gaps), place)
    place = x.op("IsNaN").where(gaps, place)
    first, second = (each.look_up(part.vectors).doubles() for each in (place, following))
    return ((1 - share) * first + share * second).per_row(part.width)
