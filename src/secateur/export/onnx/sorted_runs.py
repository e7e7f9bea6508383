"""A binary search in a sorted list of its own for each column."""

import numpy as np

from secateur.export.onnx.graph import Tensor


def last_up_to(values: np.ndarray, starts: np.ndarray, X: Tensor) -> Tensor:
    """For each cell, the place of its list's last value that is no larger, or else of its first."""
    found = X.each_row(starts[:-1].astype(float))
    for step in 2 ** np.arange(int(np.diff(starts).max()).bit_length())[::-1]:
        tried = (found + step).minimum(starts[1:] - 1)
        found = (tried.look_up(values) <= X).where(tried, found)
    return found
