"""Trees, by ONNX's TreeEnsemble."""

import numpy as np
from onnx import TensorProto

from secateur.export.onnx.graph import ML, Tensor, concatenate
from secateur.export.onnx.translation import translates
from secateur.model.trees import Trees

AT_MOST = 0
BLOCK_CELLS = 1 << 22


@translates(Trees)
def trees(part: Trees, X: Tensor) -> Tensor:
    if part.sparse_gaps and X.graph.sparse:
        X = X.equals(0).where(np.nan, X)
    if part.gap_value is not None:
        X = X.op("Cast", to=TensorProto.FLOAT).op("Equal", np.float32(part.gap_value)).where(np.nan, X)
    sums = _scalar_sums(part, X) if part.values.shape[1] == 1 else _vector_sums(part, X)
    return (sums / part.stops[:, None] if part.mean else sums) + part.base


def _scalar_sums(part: Trees, X: Tensor) -> Tensor:
    """The trees between one member's stop and the next are summed apart, and those sums accumulated."""
    stops, place = np.unique(part.stops, return_inverse=True)
    stage = np.searchsorted(stops, np.arange(len(part.first_output)), side="right")
    targets, stages = stage * part.outputs + part.first_output, stage.max() + 1
    sums = _ensemble(part, X, part.values[:, 0], targets, stages * part.outputs)
    return sums.per_row(stages, part.outputs).op("CumSum", 1).take(place)


def _vector_sums(part: Trees, X: Tensor) -> Tensor:
    """ONNX gives a leaf one number, so each tree gives its leaf's row in the table of values."""
    count, width = len(part.first_output), part.values.shape[1]
    # A copy of the table for each place that a tree's values start at.
    firsts, copy = np.unique(part.first_output, return_inverse=True)
    tables = [np.pad(part.values, ((0, 0), (first, part.outputs - width - first))) for first in firsts]
    leaves = _ensemble(part, X, np.arange(len(part.values), dtype=float), np.arange(count), count)

    def sums(block: Tensor) -> Tensor:
        values = (block + copy * len(part.values)).look_up(np.concatenate(tables))
        return concatenate(values.part(0, stop).sum(1, keep=True) for stop in part.stops)

    rows = max(BLOCK_CELLS // (count * part.outputs), 1)
    return X.graph.in_blocks(leaves, rows, sums, (part.members, part.outputs))


def _ensemble(part: Trees, X: Tensor, values: np.ndarray, targets: np.ndarray, width: int) -> Tensor:
    """(rows, width), where tree t adds the value of its leaf to column `targets[t]`."""
    is_leaf = part.children < 0
    numbers = np.where(is_leaf, np.cumsum(is_leaf).reshape(is_leaf.shape) - 1, part.children)
    return X.op(
        "TreeEnsemble",
        domain=ML,
        n_targets=int(width),
        tree_roots=part.starts[:-1].tolist(),
        nodes_featureids=part.feature.tolist(),
        nodes_modes=np.full(len(part.feature), AT_MOST, np.uint8),
        nodes_splits=part.threshold,
        nodes_missing_value_tracks_true=(~part.missing_right).astype(int).tolist(),
        nodes_truenodeids=numbers[:, 0].tolist(),
        nodes_trueleafs=is_leaf[:, 0].astype(int).tolist(),
        nodes_falsenodeids=numbers[:, 1].tolist(),
        nodes_falseleafs=is_leaf[:, 1].astype(int).tolist(),
        leaf_targetids=targets.repeat(np.diff(part.starts))[np.nonzero(is_leaf)[0]].tolist(),
        leaf_weights=values[~part.children[is_leaf]],
    )
