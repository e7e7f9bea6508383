"""Derived columns."""

import numpy as np

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.translation import translate, translates
from secateur.model.features import Features, SparseFeatures


@translates(Features)
def features(part: Features, X: Tensor) -> Tensor:
    X = translate(part.source, X) if part.source else X
    if part.blocks is None:
        return X
    blocks = [translate(block, X) for block in part.blocks if block.width]
    return concatenate(blocks) if blocks else X.each_row(np.empty(0))


@translates(SparseFeatures)
def sparse_features(part: SparseFeatures, X: Tensor) -> Tensor:
    return (X.op("Abs") > part.limit).where((X > 0).where(part.edge, -part.edge), X) * (1 / part.scale)
