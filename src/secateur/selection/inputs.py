"""Check a user's predictions and labels, and work out what they are."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.scoring.labels import Labels, narrow
from secateur.scoring.weights import check_weights
from secateur.selection.predictions import Predictions

ROUNDING = 1e-6
SUM_ROUNDING = 0.02
CHECKED_ROWS = 2_000
MAX_HARD_CLASSES = 20


def as_values(predictions: Any) -> np.ndarray:
    """(rows, models, outputs) floats: a view where the input already is float32 or float64."""
    try:
        values = np.asarray(predictions)
        values = values if values.dtype in (np.float32, np.float64) else values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Predictions must be probabilities or values, not hard labels or text: {error}"
        ) from None
    if values.ndim not in (2, 3) or not values.shape[1]:
        raise InputError(
            f"Predictions must be rows x models, or rows x models x classes, not {values.shape}."
        )
    return values[:, :, None] if values.ndim == 2 else values


def prepare(
    predictions: Any, y: Any, sample_weight: Any, task: str | None, classes: Sequence[Any] | None
) -> tuple[Predictions, Labels, np.ndarray]:
    """Return the predictions, the labels and the classes (none for regression)."""
    require_choice("task", task, [None, "binary", "multiclass", "classification", "regression"])
    names = list(getattr(predictions, "columns", []))
    values, y = as_values(predictions), np.asarray(y)
    y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
    if y.shape != values.shape[:1]:
        raise InputError(f"There are {len(values):,} rows of predictions, but y has shape {y.shape}.")
    known = _is_known(y)
    if not known.any():
        raise InputError("No row has a label.")
    weight = check_weights(sample_weight, len(y))
    if not weight[known].any():
        raise InputError("Every labelled row has a sample weight of zero.")

    pool = Predictions.of(values)
    step = pool.block_rows
    ranges = [
        (block.min(axis=0), block.max(axis=0))
        for block in (values[i : i + step] for i in range(0, len(y), step))
    ]
    smallest, largest = (
        np.min([r[0] for r in ranges], axis=(0, 2)),
        np.max([r[1] for r in ranges], axis=(0, 2)),
    )
    pool.usable[:] = np.isfinite(smallest) & np.isfinite(largest)
    if not pool.usable.any():
        raise InputError("Every model has missing or infinite predictions.")
    if not pool.usable.all():
        warnings.warn(
            f"Left out for missing or infinite predictions: {_named(~pool.usable, names)}.", stacklevel=3
        )

    found = _classes(values, y[known], task, classes)
    codes = np.full(len(y), np.nan)
    if not len(found):
        codes[known] = y[known]
        if np.isinf(codes).any():
            raise InputError("y has infinite values.")
        return pool, Labels.of(codes, weight, 0), found
    order = np.argsort(found)
    codes[known] = order[np.searchsorted(found, y[known], sorter=order)]
    odd = pool.usable & ((smallest < -ROUNDING) | (largest > 1 + ROUNDING))
    if values.shape[2] == 1:
        odd = _rescale_votes(pool, found, odd, smallest, largest)
    else:
        odd |= pool.usable & (abs(values[:CHECKED_ROWS].sum(axis=2) - 1) > SUM_ROUNDING).any(axis=0)
    if odd.any():
        raise InputError(
            f"Not probabilities: {_named(odd, names)}, with values from {smallest[odd].min():.3g} to "
            f"{largest[odd].max():.3g}. Probabilities lie in [0, 1] and sum to 1 over classes. "
            "Convert logits with a sigmoid or softmax, divide ranks by their count, "
            "or set `task` to regression."
        )
    return (
        Predictions(narrow(values), pool.low, pool.span, pool.usable),
        Labels.of(codes, weight, len(found)),
        found,
    )


def _is_known(y: np.ndarray) -> np.ndarray:
    if y.dtype != object:
        return ~np.isnan(y) if y.dtype.kind == "f" else np.ones(len(y), bool)
    import pandas as pd

    return pd.notna(y)


def _classes(values: np.ndarray, y: np.ndarray, task: str | None, given: Sequence[Any] | None) -> np.ndarray:
    seen, outputs = np.array(np.unique(y).tolist()), values.shape[2]
    numeric = seen.dtype.kind in "biuf"
    if given is not None:
        if unknown := set(seen.tolist()) - set(given):
            raise InputError(f"y has labels that are not in `classes`: {sorted(unknown)}.")
        seen = np.array(given)
    if outputs > 1:
        if len(seen) < outputs and numeric and given is None and np.isin(seen, np.arange(outputs)).all():
            return np.arange(outputs)
        if len(seen) != outputs or task == "regression":
            raise InputError(
                f"The predictions have {outputs} classes, but y has {len(seen)}. List them in `classes`."
            )
        return seen
    if task == "regression" and numeric:
        return np.arange(0)
    if len(seen) == 2:
        return seen
    if len(seen) == 1:
        raise InputError(
            f"y has only one value, {seen[0]}. If it is one of two classes, list both in `classes`."
        )
    if task or not numeric or (len(seen) <= MAX_HARD_CLASSES and np.isin(values[:CHECKED_ROWS], seen).all()):
        raise InputError(
            f"y has {len(seen)} classes, but each model has one column, as hard labels do. "
            "Give a probability per class, or set `task` to regression."
        )
    return np.arange(0)


def _rescale_votes(
    pool: Predictions, classes: np.ndarray, odd: np.ndarray, smallest: np.ndarray, largest: np.ndarray
) -> np.ndarray:
    """Recognise hard labels and -1/+1 votes among the `odd` models, and return those still unexplained."""
    pairs = [(float(classes[0]), float(classes[1]))] if classes.dtype.kind in "iuf" else []
    for low, high in [*pairs, (-1.0, 1.0)]:
        if not odd.any():
            break
        if classes.tolist() == [-1, 1]:
            fits = (smallest >= -1 - ROUNDING) & (largest <= 1 + ROUNDING)
            # Beside signed models, one that always says +1 is a vote too.
            fits &= odd | (smallest == 1)
        else:
            sample = pool.values[:CHECKED_ROWS, :, 0]
            fits = ((sample == low) | (sample == high)).all(axis=0)
            fits &= np.isin(smallest, (low, high)) & np.isin(largest, (low, high))
        if (fits & odd).any():
            pool.low[fits], pool.span[fits], odd = low, high - low, odd & ~fits
    return odd


def _named(models: np.ndarray, names: list[Any]) -> str:
    listed = [repr(names[m]) if names else f"model {m}" for m in np.flatnonzero(models)]
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if len(listed) > 5 else "")
