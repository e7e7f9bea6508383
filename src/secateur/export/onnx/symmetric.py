"""Symmetric trees, a level of all the trees at a time."""

import numpy as np

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.translation import translates
from secateur.model.symmetric import SymmetricTrees

BLOCK_CELLS = 1 << 17


@translates(SymmetricTrees)
def symmetric_trees(part: SymmetricTrees, X: Tensor) -> Tensor:
    def sums(block: Tensor) -> Tensor:
        leaves = block.each_row(np.arange(len(part.feature), dtype=float))
        for feature, threshold in zip(part.feature.T, part.threshold.T, strict=True):
            leaves = leaves * 2 + (block.take(feature) > threshold).doubles()
        values = leaves.look_up(part.values).doubles()
        return concatenate(values.part(0, stop).sum(1, keep=True) for stop in part.stops)

    rows = max(BLOCK_CELLS // len(part.feature), 1)
    return X.graph.in_blocks(X, rows, sums, (part.members, part.outputs)) + part.base
