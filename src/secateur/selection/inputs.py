"""Check a user's predictions and labels, and work out what they are."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.scoring import kinds
from secateur.scoring.kinds import ROUNDING
from secateur.scoring.labels import Labels, narrow
from secateur.scoring.weights import check_weights
from secateur.selection.predictions import Predictions

CHECKED_ROWS = 2_000
MAX_HARD_CLASSES = 20
# This many models, spread over the pool, show which class the pool speaks of.
DIRECTION_MODELS = 16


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
    values = as_values(predictions)
    labels, found = _labels(values, y, sample_weight, task, classes)
    names = model_names(getattr(predictions, "columns", []), values.shape[1])
    pool, notes = read_pool(values, labels, found, names)
    for note in notes:
        warnings.warn(note, stacklevel=4)
    if classes is None and speaks_of_the_first_class(pool, labels):
        negative, positive = found.tolist()
        raise InputError(
            f"The predictions fall as {positive!r} gets likelier, so they seem to be those of {negative!r}. "
            f"If so, pass classes={[positive, negative]}."
        )
    return pool, labels, found


def model_names(columns: Sequence[Any], models: int) -> list[str]:
    """As messages give them."""
    return [repr(name) for name in columns] or [f"model {model}" for model in range(models)]


def read_pool(
    values: np.ndarray, labels: Labels, classes: np.ndarray, names: list[str]
) -> tuple[Predictions, list[str]]:
    """The pool with each model's kind of prediction worked out, and notes on the models left out."""
    pool, notes = Predictions.of(values), []
    smallest, largest = pool.extremes()
    pool.usable[:] = np.isfinite(smallest) & np.isfinite(largest)
    if not pool.usable.any():
        row = 1 + np.flatnonzero(~np.isfinite(values[:, 0]).all(axis=1))[0]
        raise InputError(f"Every model has missing or infinite predictions: {names[0]} in row {row:,}.")
    if not pool.usable.all():
        notes.append(f"Left out for missing or infinite predictions: {_listed(~pool.usable, names)}.")
    if not labels.classes:
        return pool, notes

    odd = pool.usable & ((smallest < -ROUNDING) | (largest > 1 + ROUNDING))
    if values.shape[2] == 1:
        odd = _read_votes(pool, classes, odd, smallest, largest)
    else:
        odd |= pool.usable & kinds.improper_rows(values[:CHECKED_ROWS]).any(axis=0)
    if odd.any():
        pool.scores[odd] = kinds.find_scores(values[:, odd], [names[model] for model in np.flatnonzero(odd)])
        ranks = np.flatnonzero(odd)[kinds.are_ranks(values[:, odd])]
        pool.span[ranks] = len(values) + 1
    pool = replace(pool, values=narrow_models(values, pool.scores & ~pool.ranks))
    if pool.scores.any() and not speaks_of_the_first_class(pool, labels):
        notes += _leave_out_unrelated(pool, labels, names)
    return pool, notes


def narrow_models(values: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Like `narrow`, but two classes' `logits` only mean something as their difference."""
    if values.shape[2] == 2 and logits.any():
        return values[:, :, 1:] - logits[:, None] * values[:, :, :1]
    return narrow(values)


def speaks_of_the_first_class(pool: Predictions, labels: Labels) -> bool:
    if labels.classes != 2:
        return False
    usable = np.flatnonzero(pool.usable)
    models = usable[:: -(-len(usable) // DIRECTION_MODELS)]
    rows = kinds.judged_rows(labels)
    return kinds.are_inverted(pool.members(models, rows), labels[rows])


def _leave_out_unrelated(pool: Predictions, labels: Labels, names: list[str]) -> list[str]:
    """Any column of numbers could pass for scores, so they must show that they follow the target."""
    unrelated = pool.scores.copy()
    unrelated[pool.scores] = ~kinds.follow_the_target(pool.values[:, pool.scores], labels)
    if not unrelated.any():
        return []
    pool.usable[unrelated] = False
    reason = f"neither probabilities, nor logits or ranks that follow the target: {_listed(unrelated, names)}"
    if not pool.usable.any():
        raise InputError(f"The predictions are {reason}. If they are amounts, set `task` to regression.")
    return [f"Left out as {reason}."]


def _labels(
    values: np.ndarray, y: Any, sample_weight: Any, task: str | None, classes: Sequence[Any] | None
) -> tuple[Labels, np.ndarray]:
    y = np.asarray(y)
    y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
    if y.shape != values.shape[:1]:
        raise InputError(f"There are {len(values):,} rows of predictions, but y has shape {y.shape}.")
    known = _is_known(y)
    if not known.any():
        raise InputError("No row has a label.")
    weight = check_weights(sample_weight, len(y))
    if not weight[known].any():
        raise InputError("Every labelled row has a sample weight of zero.")
    found, codes = _classes(values, y[known], task, classes), np.full(len(y), np.nan)
    if len(found):
        order = np.argsort(found)
        codes[known] = order[np.searchsorted(found, y[known], sorter=order)]
    else:
        codes[known] = y[known]
    if np.isinf(codes).any():
        raise InputError("y has infinite values.")
    return Labels.of(codes, weight, len(found)), found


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


def _read_votes(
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
            pool.low[fits], pool.span[fits] = low, high - low
            odd = odd & ~fits
    return odd


def _listed(models: np.ndarray, names: list[str]) -> str:
    listed = [names[model] for model in np.flatnonzero(models)]
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if len(listed) > 5 else "")
