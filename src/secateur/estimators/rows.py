"""Telling copies of a row apart from other rows."""

from typing import Any

import numpy as np


def row_keys(X: Any) -> np.ndarray:
    """A number per row of a dense or sparse matrix: equal for equal rows, and almost surely for no others."""
    mix = np.random.default_rng(0).uniform(1, 2, X.shape[1])
    if not isinstance(X, np.ndarray):
        return X @ mix
    # Not BLAS, whose rounding depends on a row's position.
    return np.einsum("ij,j->i", np.nan_to_num(X, nan=np.pi) if np.isnan(X).any() else X, mix)
