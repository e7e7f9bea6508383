"""A table of other tools' predictions: a column per model, or per model and class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.scoring import kinds
from secateur.scoring.labels import Labels
from secateur.tables.categories import category_codes
from secateur.tables.cells import numbers, parse_numbers
from secateur.tables.spellings import NOT_A_VALUE, Vocabulary
from secateur.tables.table import find_column, listing
from secateur.tables.target import Target

SEPARATORS = (":", "__", "_", ".", " ")
# So few predictions may count up by chance.
FEW_ROWS = 10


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
    candidates = [column for column in columns if _holds_predictions(frame[column], target)]
    if not candidates:
        others = f" {listing(columns)} hold neither numbers nor classes." if len(columns) else ""
        raise InputError(f"There are no columns of predictions.{others}")
    models: dict[str, list[Any]] = {}
    for name, own in model_columns(candidates, target).items():
        if len(own) == 2 and not _complementary(*(numbers(frame[column]) for column in own)):
            models |= {str(column): [column] for column in own}
        else:
            models[name] = own
    return models, model_values(frame, models, target)


def _holds_predictions(series: pd.Series, target: Target) -> bool:
    """Remarks, names and row numbers do not. A column of mostly numbers or classes does, typos and all."""
    parsed = parse_numbers(series)
    if not parsed.stray.any():
        return not (len(series) > FEW_ROWS and (np.diff(parsed.values) == 1).all())
    readable = ~np.isnan(parsed.values)
    if target.classes:
        vocabulary = Vocabulary([str(label).strip() for label in target.classes], NOT_A_VALUE)
        readable |= category_codes(series, vocabulary) >= 0
    return bool(readable.mean() >= 0.5)


def _complementary(first: np.ndarray, second: np.ndarray) -> bool:
    """With two classes, `model_0` and `model_1` are one model only if they add up to 1."""
    return bool(np.mean(abs(first + second - 1) > kinds.SUM_ROUNDING) < 1 - kinds.MOSTLY)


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
    parsed = parse_numbers(series)
    if classes == 2 and parsed.share >= 0.5:
        filled = parsed.values[~np.isnan(parsed.values)]
        if not np.isin(filled, _as_numbers(target.classes)).all():
            values = numbers(series)
            return (np.maximum(values, 0) if np.isin(filled, (-1, 1)).all() else values)[:, None]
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


def check_probabilities(
    values: np.ndarray, names: list[str], target: Target, scores: Sequence[bool] | None = None
) -> None:
    """For a saved model's members, but for those that it knows to give `scores`."""
    if target.classes:
        checked = [model for model in range(len(names)) if not (scores and scores[model])]
        kinds.require_probabilities(values[:, checked], [repr(names[model]) for model in checked])


def check_members(values: np.ndarray, names: list[str], target: Target, labels: Labels) -> None:
    """For models that are to join a pool. The labels can get the file refused, but choose nothing."""
    if not target.classes:
        return
    whole = np.flatnonzero(~np.isnan(values).any(axis=(0, 2)))
    values, quoted = values[:, whole], np.array([repr(names[model]) for model in whole])
    scores = kinds.find_scores(values, quoted.tolist())
    if kinds.are_inverted(values, labels):
        raise inverted_error(target)
    values, quoted = values[:, scores], quoted[scores]
    if (unrelated := ~kinds.follow_the_target(values, labels)).any():
        raise InputError(
            f"{quoted[unrelated][0]} holds neither probabilities, nor logits that follow the target. "
            "If it is not a model, take it out of the file."
        )
    if (ranks := kinds.are_ranks(values)).any():
        raise InputError(
            f"{quoted[ranks][0]} holds ranks, which a saved model cannot use: a single new row has none. "
            "Give probabilities or logits, or use `secateur blend`."
        )


def inverted_error(target: Target) -> InputError:
    negative, positive = target.classes
    return InputError(
        f"The predictions are taken for those of {positive!r}, the positive class, but they fall as it gets "
        f"likelier. If they are those of {negative!r}, name it with --positive (`positive` in a config)."
    )
