"""Reading a column of labels: the task and the classes that it shows, and each row's code."""

import re
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError, require_choice
from secateur.tables.categories import category_codes, count_spellings, merge_spellings
from secateur.tables.cells import MOSTLY, as_text, locate, parse_numbers
from secateur.tables.spellings import BLANKS, MISSING_WORDS, NOT_A_VALUE, UNSEEN, Vocabulary
from secateur.tables.table import listing
from secateur.tables.target import TASKS, Target

INTEGER_CLASSES = 20  # Whole numbers with more distinct values are taken for a quantity.
MAX_CLASSES = 1000
# An amount is wild beyond this many times the range of the others, which must be this many different ones.
WILD, ORDINARY_VALUES = 1e6, 10


def infer_target(series: Any, task: str | None) -> Target:
    require_choice("task", task, [None, *TASKS])
    series = _as_series(series)
    name = str(series.name)
    parsed = parse_numbers(series)
    known = parsed.values[~np.isnan(parsed.values)]
    values = np.unique(known)
    if not len(known) and not parsed.stray.any():
        raise InputError(f"The target {name!r} is empty in every row.")
    few = len(values) <= min(INTEGER_CLASSES, len(known) / 2) and (values == values.round()).all()
    declared = series.dtype == "category" or name in series.attrs.get("categorical", [])
    quantity = parsed.share >= MOSTLY and len(values) > 2 and not few and not declared
    if task == "regression" or (task is None and quantity):
        parsed.require(series, "number", ", or set the option task to multiclass")
        if len(values) == 1:
            raise InputError(f"The target {name!r} is {values[0]:g} in every row: nothing to learn.")
        _refuse_wild(series, parsed.values, values)
        return Target(name, "regression", decimal=parsed.convention)

    numeric = not parsed.stray.any()
    labels, notes = _labels(series, task, numeric, declared)
    if task == "binary" and len(labels) > 2:
        raise InputError(f"The task is binary, but {name!r} has {len(labels)} classes: {listing(labels)}.")
    if parsed.share >= MOSTLY and not numeric and task is None and not declared:
        raise InputError(
            f"{locate(series, parsed.stray)}, among labels that are numbers. Correct or empty such "
            "cells, or set the option task to multiclass."
        )
    if numeric and not parsed.doubt:
        value = parse_numbers(pd.Series(labels, dtype="str"), parsed.convention).values
        labels = [labels[at] for at in np.argsort(value, kind="stable")]
    return Target(name, "binary" if len(labels) == 2 else "multiclass", _typed(labels, series), None, notes)


def encode_labels(target: Target, series: Any) -> np.ndarray:
    series = _as_series(series)
    if target.task == "regression":
        return parse_numbers(series, target.decimal).require(series, "number").copy()
    codes = category_codes(series, Vocabulary([str(label).strip() for label in target.classes], NOT_A_VALUE))
    if (unseen := codes == UNSEEN).any():
        raise InputError(f"{locate(series, unseen)}, which is none of the classes {listing(target.classes)}.")
    return codes


def _refuse_wild(series: pd.Series, amounts: np.ndarray, distinct: np.ndarray) -> None:
    """A few such cells would be all that any model learnt, and all of its score."""
    middle = np.median(distinct)
    distances = np.sort(abs(distinct - middle))[ORDINARY_VALUES - 1 :]
    for ordinary in distances[:-1][distances[1:] / WILD > 2 * distances[:-1]]:
        wild = abs(amounts - middle) > ordinary
        if wild.sum() <= max(1, len(amounts) / 100):
            raise InputError(
                f"{locate(series, wild)}, over a million times farther out than the other values. If it "
                f"stands for unknown, empty such cells ({wild.sum():,} found). If it is real, predict the "
                "target's logarithm."
            )


def _as_series(labels: Any) -> pd.Series:
    if np.ndim(labels) != 1:
        raise InputError(f"The target must be one column, not an array of shape {np.shape(labels)}.")
    series = labels if isinstance(labels, pd.Series) else pd.Series(labels)
    return series.rename("target") if series.name is None else series


def _labels(
    series: pd.Series, task: str | None, numeric: bool, declared: bool
) -> tuple[list[str], list[str]]:
    """Return the classes as text in alphabetical order, and notes."""
    name = series.name
    counts, notes = merge_spellings(count_spellings(series, BLANKS), name)
    doubtful = [label for label in counts if label.lower() in (NOT_A_VALUE if numeric else MISSING_WORDS)]
    others = len(counts) - len(doubtful)
    # Beside numbers or a yes and a no, NA is a gap. Beside EU, US and JP it may well be a place.
    if doubtful and not declared and (others >= 2 if numeric else others == 2):
        rows = sum(counts.pop(label) for label in doubtful)
        notes.append(
            f"The rows with {listing(doubtful)} in {name!r} ({rows:,}) count as unlabelled. "
            f"If that is a class, name {name!r} in the option categorical."
        )
    elif doubtful:
        notes.append(
            f"{listing(doubtful)} in {name!r} counts as a class. If it means unknown, empty those cells."
        )

    labels = sorted(counts, key=lambda label: (label.casefold(), label))
    if len(labels) < 2:
        raise InputError(f"The target {name!r} has only one class, {listing(labels)}: nothing to learn.")
    rare = len(labels) > max(0.9 * counts.total(), INTEGER_CLASSES if task else 2)
    if rare or len(labels) > MAX_CLASSES:
        raise InputError(
            f"The target {name!r} has {len(labels):,} different values in {counts.total():,} rows, such as "
            f"{listing(labels, 3)}. Is it the right column? Classes must recur, and number at most "
            f"{MAX_CLASSES:,}."
        )
    return labels, notes


def _typed(labels: list[str], series: pd.Series) -> list[Any]:
    """Give labels the type that they have in the column."""
    if "separator" in series.attrs:
        # A text file has no types, so use integers where that changes no spelling.
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
        return [int(label) for label in labels] if whole else labels
    present = series.dropna().drop_duplicates()
    originals = dict(zip(as_text(present).to_pylist(), present.tolist(), strict=True))
    typed = [originals.get(label, label) for label in labels]
    typed = [label.item() if isinstance(label, np.generic) else label for label in typed]
    return typed if all(isinstance(label, str | int | float) for label in typed) else labels
