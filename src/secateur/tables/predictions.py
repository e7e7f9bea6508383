"""A table of other tools' predictions: a column per model, or per model and class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.tables.cells import numbers
from secateur.tables.table import find_column, listing
from secateur.tables.target import Target

SEPARATORS = (":", "__", "_", ".", " ")


def model_columns(columns: Sequence[Any], target: Target) -> dict[str, list[Any]]:
    """Each model's columns: `name`, or one per class, such as `name:cat` and `name:dog`."""
    suffixes = sorted(
        (
            (f"{mark}{label}".casefold(), code)
            for code, label in enumerate(target.classes)
            for mark in SEPARATORS
        ),
        key=lambda entry: -len(entry[0]),
    )
    stems: dict[str, dict[int, Any]] = {}
    for column in columns:
        for suffix, code in suffixes:
            if str(column).casefold().endswith(suffix):
                stems.setdefault(str(column)[: -len(suffix)], {})[code] = column
                break
    complete = {
        stem: [found[code] for code in sorted(found)]
        for stem, found in stems.items()
        if len(found) == len(target.classes)
    }
    owner = {column: stem for stem, found in complete.items() for column in found}
    return {
        owner.get(column, str(column)): complete.get(owner.get(column, ""), [column]) for column in columns
    }


def read_models(
    frame: pd.DataFrame, columns: Sequence[Any], target: Target
) -> tuple[dict[str, list[Any]], np.ndarray]:
    """The models among `columns` with the columns of each, and their (rows, models, outputs) predictions."""
    if not len(columns):
        raise InputError("There are no columns of predictions.")
    models: dict[str, list[Any]] = {}
    for name, own in model_columns(columns, target).items():
        # With two classes, `model_0` and `model_1` are one model only if they add up to 1.
        apart = len(own) == 2 and not np.allclose(
            sum(numbers(frame[c]) for c in own), 1, atol=0.02, equal_nan=True
        )
        models |= {str(column): [column] for column in own} if apart else {name: own}
    return models, model_values(frame, models, target)


def model_values(frame: pd.DataFrame, models: dict[str, list[Any]], target: Target) -> np.ndarray:
    classes = len(target.classes)
    values = np.empty((len(frame), classes if classes > 2 else 1, len(models)))
    for index, own in enumerate(models.values()):
        series = [frame[column if column in frame else find_column(column, frame.columns)] for column in own]
        if len(series) > 1:
            values[:, :, index] = np.column_stack([numbers(each) for each in series])[:, -values.shape[1] :]
        else:
            values[:, :, index] = _single(series[0], target)
    return values.transpose(0, 2, 1)


def _single(series: pd.Series, target: Target) -> np.ndarray:
    """One column: values, the positive class's probability, -1/+1 votes, or hard labels."""
    classes = len(target.classes)
    if not classes:
        return numbers(series)[:, None]
    if classes == 2:
        try:
            values = numbers(series)
        except InputError:
            pass
        else:
            if not np.isin(values, _as_numbers(target.classes)).all():
                votes = np.isin(values, (-1, 1)).all()
                return (values > 0 if votes else values)[:, None]
    try:
        codes = target.encode(series)[:, None]
    except InputError as error:
        example = listing(f"model:{label}" for label in target.classes[:2])
        raise InputError(
            f"{error} A model needs a column of labels, or of probabilities for each class, "
            f"named like {example}. Name a column that is not a model with the option id."
        ) from None
    return codes if classes == 2 else np.where(np.isnan(codes), np.nan, codes == np.arange(classes))


def _as_numbers(labels: list[Any]) -> np.ndarray:
    return pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").to_numpy(float)


def check_probabilities(values: np.ndarray, names: list[str], target: Target) -> None:
    odd = ((values < -1e-6) | (values > 1 + 1e-6)).any(axis=(0, 2))
    if values.shape[2] > 1:
        odd |= (abs(values.sum(axis=2) - 1) > 0.02).any(axis=0)
    if target.classes and odd.any():
        raise InputError(
            f"Not probabilities: {listing(names[at] for at in np.flatnonzero(odd))}. "
            "Convert logits with a sigmoid or softmax, divide ranks by their count, and name ids with `id`."
        )
