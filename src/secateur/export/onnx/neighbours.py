"""Nearest neighbours."""

import numpy as np

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.points import from_sums
from secateur.export.onnx.translation import translates
from secateur.model.neighbours import Neighbours
from secateur.model.points import SQUARES

PRODUCT_ROUNDING = 1e-12


@translates(Neighbours)
def neighbours(part: Neighbours, X: Tensor) -> Tensor:
    def means(sums: Tensor) -> Tensor:
        sums, nearest = X.graph.outputs(2, "TopK", sums + part.offsets, [int(part.sizes.max())], largest=0)
        distances = sums.op("Sqrt") if part.power == SQUARES else sums
        targets, weights = nearest.look_up(part.targets), nearest.look_up(part.weights)
        members = []
        for size, by_distance in zip(part.sizes, part.by_distance, strict=True):
            votes = (
                (weights / distances.maximum(part.floor) if by_distance else weights)
                .part(0, size)
                .with_axis(2)
            )
            members.append((votes * targets.part(0, size)).sum(1, keep=True) / votes.sum(1, keep=True))
        return concatenate(members)

    # A matrix product is quicker, if the offsets keep ties farther apart than its rounding can move them.
    exact = np.diff(np.sort(part.offsets)).min(initial=1) < PRODUCT_ROUNDING
    return from_sums(part.points, X, part.power, means, (part.members, part.outputs), exact)
