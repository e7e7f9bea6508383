"""Checks on the arrays that enter grafting. NumPy only: sparse matrices are known by their methods."""

from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.settings import require_count
from secateur.model.features import is_sparse


def as_matrix(X: Any, gaps: bool = False) -> Any:
    """Return (rows, columns) floats, dense or CSR, with no needless copy. They are finite unless `gaps`."""
    try:
        X = X if is_sparse(X) else np.asarray(X)
        if X.dtype not in (np.float32, np.float64):
            X = X.astype(np.float64, casting="unsafe" if X.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"Grafting needs real numbers in X: {error}") from None
    if X.ndim != 2:
        raise InputError(f"X must be rows x columns, but its shape is {X.shape}.")
    X = X.tocsr() if is_sparse(X) else X
    values = X.data if is_sparse(X) else X
    if not gaps and values.size and not (np.isfinite(values.min()) and np.isfinite(values.max())):
        raise InputError("X holds NaN or infinite values. Fill them in before grafting.")
    return X


def as_target(y: Any, rows: int, classes: int) -> np.ndarray:
    """Return (rows,) class codes, or real values where `classes` is 0."""
    require_count("classes", classes, least=0)
    try:
        values = np.asarray(y, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("y must hold class codes 0, 1, ... or, for regression, numbers.") from None
    if values.shape != (rows,):
        raise InputError(f"X has {rows} rows, but y has shape {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError("y holds NaN or infinite values.")
    if classes == 0:
        return values
    codes = values.astype(np.int64)
    if ((codes != values) | (codes < 0) | (codes >= classes)).any():
        raise InputError(f"With {classes} classes, y must hold the codes 0 to {classes - 1}.")
    return codes


def as_weights(weights: Any, count: int, name: str = "sample_weight") -> np.ndarray:
    """Return (count,) weights that sum to 1; equal ones for None."""
    values = np.ones(count) if weights is None else np.asarray(weights, dtype=np.float64)
    if values.shape != (count,):
        raise InputError(f"{name} must have shape ({count},), not {values.shape}.")
    if not np.isfinite(values).all() or (values < 0).any():
        raise InputError(f"{name} must be finite and not negative.")
    if not values.any():
        raise InputError(f"{name} is zero everywhere: at least one weight must be positive.")
    return values / values.sum()


def as_data(X: Any, y: Any, classes: int, sample_weight: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """Return the checked matrix, target and row weights."""
    X = as_matrix(X)
    if 0 in X.shape:
        raise InputError(f"Grafting needs at least one row and one column, but X has shape {X.shape}.")
    return X, as_target(y, X.shape[0], classes), as_weights(sample_weight, X.shape[0])
