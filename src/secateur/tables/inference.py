"""The type of each feature column, decided once in training and without labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.tables.categories import count_categories
from secateur.tables.cells import MOSTLY, locate, parse_dates, parse_numbers
from secateur.tables.columns import DATE_PARTS, date_parts
from secateur.tables.frames import as_table
from secateur.tables.schema import Column, Schema
from secateur.tables.spellings import MISSING
from secateur.tables.table import find_column, listing

MAX_CATEGORIES = 255


def infer_schema(data: Any, exclude: Iterable[Any], categorical: Iterable[Any]) -> Schema:
    table = as_table(data)
    frame, hints = table.frame, table.frame.attrs
    if table.sparse is not None:
        return Schema([], [], sparse_width=table.sparse.shape[1], first_index=hints.get("first_index", 1))
    excluded = {find_column(str(name), frame.columns) for name in exclude}
    declared = {find_column(str(name), frame.columns) for name in categorical}
    declared.update(hints.get("categorical", []))
    inputs = [name for name in frame.columns if name not in excluded]
    notes: list[str] = []
    found = {name: _infer_column(frame[name], name in declared, notes) for name in inputs}
    columns = [column for column in found.values() if isinstance(column, Column)]
    for reason in sorted({reason for reason in found.values() if isinstance(reason, str)}):
        notes.append(f"Left out as {reason}: {listing(name for name in found if found[name] == reason)}.")
    if not columns:
        raise InputError(" ".join([f"No feature column varies over the {len(frame):,} rows.", *notes]))
    for kind, plural in (("category", "categories"), ("date", "dates")):
        if names := [column.name for column in columns if column.kind == kind]:
            notes.append(f"Read as {plural}: {listing(names)}.")
    return Schema(columns, inputs, hints.get("separator"), None, hints.get("first_index"), notes)


def _varies(values: np.ndarray) -> bool:
    """One value among gaps counts, since being filled in can be the signal."""
    gaps = np.isnan(values)
    return not gaps.all() and bool(gaps.any() or values.min() < values.max())


def _infer_column(series: pd.Series, declared: bool, notes: list[str]) -> Column | str:
    """Return the column's type, or the reason to leave it out."""
    name, useless = str(series.name), "constant or empty"
    # Booleans are categories so that they match the words true and false in a text file.
    if declared or series.dtype == "category" or pd.api.types.infer_dtype(series) == "boolean":
        return _infer_category(series, notes) or useless
    advice = ", or name the column in the option categorical"
    parsed = parse_numbers(series)
    if series.dtype.kind != "M" and (parsed.share >= MOSTLY or not parsed.stray.any()):
        values = parsed.require(series, "number", advice)
        return Column(name, "number", convention=parsed.convention) if _varies(values) else useless
    dates = parse_dates(series)
    if dates.share >= MOSTLY or not dates.stray.any():
        parts = date_parts(dates.require(series, "date", advice), DATE_PARTS)
        used = [part for part, values in zip(DATE_PARTS, parts, strict=True) if _varies(values)]
        return Column(name, "date", used, dates.convention) if used else useless
    closer = max(parsed, dates, key=lambda reading: reading.share)
    if closer.share >= 0.3:
        kind = "numbers" if closer is parsed else "dates"
        notes.append(f"{locate(series, closer.stray)} among {kind}, so all its values count as categories.")
    return _infer_category(series, notes) or useless


def _infer_category(series: pd.Series, notes: list[str]) -> Column | str | None:
    counts, merged = count_categories(series, MISSING)
    if not counts or max(counts.values()) == len(series):
        return None
    levels = list(counts)
    if len(levels) > MAX_CATEGORIES:
        levels = [level for level, count in counts.most_common(MAX_CATEGORIES) if count > 1]
        if not levels:
            return "ids or free text, different in every row"
        notes.append(
            f"Column {series.name!r} has {len(counts):,} different values. "
            f"The {len(levels)} commonest are categories, and the rest count as unseen."
        )
    notes += merged
    return Column(str(series.name), "category", sorted(levels))
