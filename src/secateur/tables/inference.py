"""The type of each feature column, decided once in training and without labels."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.tables.categories import count_spellings, merge_spellings
from secateur.tables.cells import MOSTLY, locate, parse_numbers
from secateur.tables.dates import DATE_PARTS, date_parts, parse_dates
from secateur.tables.frames import as_table
from secateur.tables.schema import Column, Schema
from secateur.tables.spellings import BLANKS, MISSING
from secateur.tables.table import find_column, listing
from secateur.tables.words import choose_words, is_prose

MAX_CATEGORIES = 100_000
FEW_VALUES = 255  # Above this, values that mostly occur once are taken for ids.

# Reasons to leave a column out.
USELESS = "constant or empty"
UNIQUE = "ids or names, different in every row"


def infer_schema(data: Any, exclude: Iterable[Any], categorical: Iterable[Any], text: bool) -> Schema:
    table = as_table(data)
    frame, hints = table.frame, table.frame.attrs
    if table.sparse is not None:
        return Schema([], [], sparse_width=table.sparse.shape[1], first_index=hints.get("first_index", 1))
    excluded = {find_column(str(name), frame.columns) for name in exclude} | set(hints.get("aside", []))
    declared = {find_column(str(name), frame.columns) for name in categorical}
    declared.update(hints.get("categorical", []))
    inputs = [name for name in frame.columns if name not in excluded]

    notes: list[str] = []
    found = {name: _infer_column(frame[name], name in declared, text, notes) for name in inputs}
    columns = [column for column in found.values() if isinstance(column, Column)]
    columns.sort(key=lambda column: column.kind == "text")
    for reason in sorted({reason for reason in found.values() if isinstance(reason, str)}):
        notes.append(f"Left out as {reason}: {listing(name for name in found if found[name] == reason)}.")
    if not columns:
        raise InputError(" ".join([f"No feature column varies over the {len(frame):,} rows.", *notes]))
    for kind, plural in (("category", "categories"), ("date", "dates"), ("text", "free text")):
        if names := [column.name for column in columns if column.kind == kind]:
            notes.append(f"Read as {plural}: {listing(names)}.")
    return Schema(columns, inputs, hints.get("separator"), None, hints.get("first_index"), notes)


def _infer_column(series: pd.Series, declared: bool, text: bool, notes: list[str]) -> Column | str:
    """Return the column's type, or the reason to leave it out."""
    name = str(series.name)
    if series.dtype == "category":
        # Where the data list a column's levels, NA is one of them.
        return _infer_category(series, count_spellings(series, BLANKS), notes)
    # Booleans are categories so that they match the words true and false in a text file.
    if declared or pd.api.types.infer_dtype(series) == "boolean":
        return _infer_category(series, count_spellings(series, MISSING), notes)

    advice = ", or name the column in the option categorical"
    numbers = parse_numbers(series)
    if series.dtype.kind != "M" and (numbers.share >= MOSTLY or not numbers.stray.any()):
        values = numbers.require(series, "number", advice)
        return Column(name, "number", convention=numbers.convention) if _varies(values) else USELESS
    dates = parse_dates(series)
    if dates.share >= MOSTLY or not dates.stray.any():
        parts = date_parts(dates.require(series, "date", advice), DATE_PARTS)
        used = [part for part, values in zip(DATE_PARTS, parts, strict=True) if _varies(values)]
        return Column(name, "date", used, dates.convention) if used else USELESS

    spellings = count_spellings(series, MISSING)
    if text and is_prose(cells := sorted(spellings), spellings.total()):
        words, width = choose_words(cells)
        if words:
            return Column(name, "text", words, width=width)
    closer = max(numbers, dates, key=lambda reading: reading.share)
    if closer.share >= 0.3:
        kind = "numbers" if closer is numbers else "dates"
        notes.append(f"{locate(series, closer.stray)} among {kind}, so all its values count as categories.")
    return _infer_category(series, spellings, notes)


def _varies(values: np.ndarray) -> bool:
    """One value among gaps counts, since being filled in can be the signal."""
    gaps = np.isnan(values)
    return not gaps.all() and bool(gaps.any() or values.min() < values.max())


def _infer_category(series: pd.Series, spellings: Counter[str], notes: list[str]) -> Column | str:
    if len(spellings) == spellings.total() > FEW_VALUES:
        return UNIQUE
    counts, merged = merge_spellings(spellings, series.name)
    if not counts or max(counts.values()) == len(series):
        return USELESS
    levels = [level for level, _ in counts.most_common(MAX_CATEGORIES)]
    # Names and ids that happen to recur a few times should not put all the others into the model.
    lone = sum(count == 1 for count in counts.values())
    if len(counts) > FEW_VALUES and 2 * lone > counts.total():
        levels = [level for level in levels if counts[level] > 1]
    if len(levels) < len(counts):
        notes.append(
            f"Column {series.name!r} has {len(counts):,} different values. "
            f"The {len(levels):,} commonest are categories, and the rest count as unseen."
        )
    notes += merged
    return Column(str(series.name), "category", sorted(levels))
