"""Sums over the columns, between rows and the points that a model keeps."""

from collections.abc import Callable, Sequence

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.model.points import DIFFERENCES, PRODUCTS, SQUARES, DensePoints, Points, SparsePoints

BLOCK_CELLS = 1 << 20


def from_sums(
    points: Points,
    X: Tensor,
    term: int,
    use: Callable[[Tensor], Tensor],
    shape: Sequence[int],
    exact: bool = False,
) -> Tensor:
    """`use` of the (rows, points) sums, a block of rows at a time. It gives (rows, *shape).

    Squares are quicker by a matrix product, which loses the smallest distances unless they must be `exact`.
    """
    if isinstance(points, SparsePoints):
        cells, sums = len(points.values) + len(points), lambda block: _sparse(points, block, term)
    else:
        assert isinstance(points, DensePoints)
        if term == DIFFERENCES or (term == SQUARES and exact):
            cells, sums = points.values.size, lambda block: _cell_by_cell(points.values, block, term)
        else:
            cells, sums = len(points), lambda block: _by_product(points.values, block, term)
    return X.graph.in_blocks(X, max(BLOCK_CELLS // max(cells, 1), 1), lambda block: use(sums(block)), shape)


def _size(differences: Tensor, term: int) -> Tensor:
    return differences * differences if term == SQUARES else differences.op("Abs")


def _cell_by_cell(values: np.ndarray, X: Tensor, term: int) -> Tensor:
    return _size(X.with_axis(2) - values.T, term).sum(1)


def _by_product(values: np.ndarray, X: Tensor, term: int) -> Tensor:
    if term == PRODUCTS:
        return X @ values.T
    centre = values.mean(axis=0)
    X, values = X - centre, values - centre
    return (X @ (-2 * values.T) + (values**2).sum(axis=1) + (X * X).sum(1, keep=True)).maximum(0)


def _sparse(points: SparsePoints, X: Tensor, term: int) -> Tensor:
    """As if the points were empty, and then corrected at each cell that they have."""
    x = X.take(np.arange(len(points.starts) - 1).repeat(np.diff(points.starts)))
    cells = x * points.values if term == PRODUCTS else _size(x - points.values, term) - _size(x, term)
    owners = X.each_row(points.rows.astype(np.int64))
    sums = X.each_row(np.zeros(len(points))).op("ScatterElements", owners, cells, axis=1, reduction="add")
    return sums if term == PRODUCTS else (sums + _size(X, term).sum(1, keep=True)).maximum(0)
