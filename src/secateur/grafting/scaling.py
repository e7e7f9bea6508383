"""From the user's matrix to scaled columns, in whichever storage is faster for its density."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from secateur.errors import InputError
from secateur.grafting.columns import DenseColumns
from secateur.grafting.formula import Formula
from secateur.grafting.sparse_columns import Columns, SparseColumns
from secateur.grafting.sparse_products import compress
from secateur.jit import kernel
from secateur.model.features import is_sparse


@dataclass(frozen=True)
class Scaling:
    """Per column: z = (x - centre) / scale, whether z is all 0 or 1, and z's mean square and peak size."""

    centre: np.ndarray
    scale: np.ndarray
    binary: np.ndarray
    mean_square: np.ndarray
    peak: np.ndarray


def scale_columns(
    X: Any, rows: np.ndarray, weights: np.ndarray, standardize: bool, start: Formula | None = None
) -> tuple[Columns, Scaling]:
    """Scale `rows` of X, whose `weights` sum to 1. The columns that `start` knows keep its scaling.

    A 0/1 column is left alone. A column that is mostly zero is divided by the root mean square of its
    other values, so it stays sparse and a rare value does not become a huge one. Any other column gets
    mean 0 and variance 1. The rule does not depend on how X is stored.
    """
    if _suits_sparse(X):
        Z = _compressed(X, rows).T.tocsr()
        summary = _summarise(Z.data, Z.indptr.astype(np.int64), weights[Z.indices], len(rows), False)
    else:
        Z = _transposed(X, rows)
        summary = _summarise(Z.ravel(), np.arange(len(Z) + 1) * len(rows), weights, len(rows), True)
    mean, variance, filled, low, high, others = summary
    if not np.isfinite(variance).all():
        raise InputError(f"Column {np.isfinite(variance).argmin()} holds values too large to square.")
    centre, scale = np.zeros(len(mean)), np.ones(len(mean))
    if standardize:
        varied = (low < high) & (others > 0) & (variance > 0)
        # The margin keeps a column that is exactly half zeros on one side, whatever the rounding.
        full, thin = varied & (filled > 0.5 + 1e-9), varied & (filled <= 0.5 + 1e-9)
        centre[full], scale[full] = mean[full], np.sqrt(variance[full])
        scale[thin] = np.sqrt((variance + mean**2)[thin] / filled[thin])
        centre[low == high] = low[low == high]
    if start is not None:
        centre[: len(start.centre)], scale[: len(start.scale)] = start.centre, start.scale
    scaling = Scaling(
        centre,
        scale,
        binary=(others == 0) & (centre == 0) & (scale == 1),
        mean_square=(variance + (mean - centre) ** 2) / scale**2,
        peak=np.maximum(high - centre, centre - low) / scale,
    )
    if is_sparse(Z):
        if centre.any():
            Z = Z - sparse.csr_array(centre[:, None]) @ sparse.csr_array(np.ones((1, len(rows))))
        Z.data /= np.repeat(scale, np.diff(Z.indptr))
        return SparseColumns(Z.T.tocsr()), scaling
    for j in np.flatnonzero((centre != 0) | (scale != 1)):
        Z[j] -= centre[j]
        Z[j] /= scale[j]
    return DenseColumns(Z), scaling


def _suits_sparse(X: Any) -> bool:
    """Sparse storage holds every term's values, so a tall table must be far emptier to use it."""
    rows, cells = X.shape[0], X.shape[0] * X.shape[1]
    share = 0.2 if rows <= 100_000 else 0.04
    if is_sparse(X):
        # Past 256 MB, a dense copy has to be worth its memory as well as its speed.
        return bool(X.nnz < cells * (share if cells < 1 << 25 else 0.3))
    sample = X[:: max(rows // 1000, 1)]
    return bool(np.count_nonzero(sample) < share * sample.size)


def _compressed(X: Any, rows: np.ndarray) -> sparse.csr_array:
    if not is_sparse(X):
        return sparse.csr_array(compress(X, rows, np.count_nonzero(X)), shape=(len(rows), X.shape[1]))
    Z = sparse.csr_array(X, dtype=np.float64)[rows]
    Z.sum_duplicates()
    return Z


def _transposed(X: Any, rows: np.ndarray) -> np.ndarray:
    # Only a large single-precision table stays so: there, doubling its size would cost the most.
    Z = np.empty((X.shape[1], len(rows)), X.dtype if X.shape[1] * len(rows) >= 1 << 24 else np.float64)
    if not is_sparse(X) and X.flags.f_contiguous:
        for row, column in zip(Z, X.T, strict=True):
            row[:] = column if len(rows) == len(column) else column[rows]
        return Z
    step = max((1 << (20 if is_sparse(X) else 15)) // X.shape[1], 64)
    for start in range(0, len(rows), step):
        block = X[rows[start : start + step]]
        Z[:, start : start + step] = (block.toarray() if is_sparse(X) else block).T
    return Z


@kernel
def _summarise(
    values: np.ndarray, ends: np.ndarray, weights: np.ndarray, rows: int, dense: bool
) -> np.ndarray:
    """Per column: mean, variance, weight of non-zeros, least, greatest, count of values other than 0 and 1.

    Column j is values[ends[j]:ends[j + 1]] and zeros. `weights` is per row if dense, or else per value.
    """
    out = np.empty((6, len(ends) - 1))
    for j in range(len(ends) - 1):
        x = values[ends[j] : ends[j + 1]]
        w = weights[0 if dense else ends[j] :]
        mean, filled, others, variance = 0.0, 0.0, 0.0, 0.0
        for i in range(len(x)):
            mean += w[i] * x[i]
            filled += w[i] * (x[i] != 0)
            others += (x[i] != 0) & (x[i] != 1)
        low = high = x[0] if len(x) == rows else 0.0
        for i in range(len(x)):
            variance += w[i] * (x[i] - mean) * (x[i] - mean)
        for i in range(len(x)):
            low = x[i] if x[i] < low else low
            high = x[i] if x[i] > high else high
        if len(x) < rows:
            variance += max(1 - filled, 0.0) * mean * mean
        out[0, j], out[1, j], out[2, j] = mean, variance, filled
        out[3, j], out[4, j], out[5, j] = low, high, others
    return out
