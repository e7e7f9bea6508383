"""Sample weights."""

from typing import Any

import numpy as np

from secateur.errors import InputError


def check_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """Whole numbers count as repeated rows. Others are scaled to a mean of 1, as only ratios matter."""
    weight = np.ones(rows) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weight.shape != (rows,) or not np.isfinite(weight).all() or (weight < 0).any():
        raise InputError(f"Sample weights must be {rows:,} numbers, none negative, missing or infinite.")
    if not weight.any():
        raise InputError("Every sample weight is zero.")
    return weight if (weight == weight.round()).all() else weight / weight[weight > 0].mean()
