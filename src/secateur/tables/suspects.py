"""Columns that look like an id, a copy of the target or a date. They are pointed out, never dropped."""

import re
from typing import Any

import numpy as np

from secateur.tables.schema import Column, Schema

MIN_ROWS = 20  # In fewer rows, chance alone makes such patterns.
MAX_ROWS = 50_000
SERIAL_DAYS = (29_221, 51_136)  # 1980 to 2040, as spreadsheets count
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|no|nr|number)$|^(unnamed|column 1$))|[a-z](Id|ID)$")


def suspects(table: Any, schema: Schema, y: np.ndarray, *, matrix: Any = None) -> list[str]:
    """Return a note for each suspect. `y` is the encoded target; pass `matrix` if you have it already."""
    if schema.sparse_width is not None or len(y) < MIN_ROWS:
        return []
    matrix = schema.matrix(table) if matrix is None else matrix
    step = -(-len(y) // MAX_ROWS)
    y = np.asarray(y, np.float64)[::step]
    notes = {}
    for column, values in zip(schema.sources, matrix[::step].T, strict=True):
        if column.kind == "text":
            continue
        known = ~np.isnan(values) & ~np.isnan(y)
        if _copies(column, values[known], y[known]):
            notes[column.name] = (
                f"Column {column.name!r} looks like a copy of the target. If it is not known at the time "
                "of prediction, name it in the option id, or the scores will be too good."
            )
        elif _identifies(column, values, step) and not _are_serial_days(column, values):
            notes[column.name] = (
                f"Column {column.name!r} looks like an id. If it is one, name it in the option id to keep "
                "it out of training."
            )
        elif _are_serial_days(column, values):
            notes[column.name] = (
                f"Column {column.name!r} is read as numbers. If they are a spreadsheet's dates, save them "
                "as 2024-01-31, so that the model also sees their month and weekday."
            )
    return list(notes.values())


def _are_serial_days(column: Column, values: np.ndarray) -> bool:
    days = np.unique(values[~np.isnan(values)])
    if column.kind != "number" or len(days) < 10 or (days != days.round()).any():
        return False
    return bool(SERIAL_DAYS[0] <= days[0] and days[-1] <= SERIAL_DAYS[1] and (days % 10).any())


def _identifies(column: Column, values: np.ndarray, step: int) -> bool:
    if column.kind == "category":
        unseen = np.count_nonzero(values < 0)
        return bool(len(column.levels) + unseen >= 0.95 * len(values))
    if column.kind == "date" or (values != values.round()).any():
        return False
    if len(np.unique(values)) < 0.99 * len(values):
        return False
    return bool(np.ptp(values) < 1.5 * step * len(values) or ID_NAME.search(column.name))


def _copies(column: Column, values: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether this column alone gives the target in 99% of the rows that need explaining."""
    levels, codes = np.unique(values, return_inverse=True)
    classes, labels, sizes = np.unique(y, return_inverse=True, return_counts=True)
    if len(y) < MIN_ROWS or len(levels) < 2 or len(classes) < 2:
        return False
    # Guessing the commonest class is the yardstick, or every column would explain a rare class.
    allowed = 0.01 * (len(y) - sizes.max())
    if len(levels) <= len(y) / 5:
        pairs, counts = np.unique(codes * len(classes) + labels, return_counts=True)
        best = np.zeros(len(levels), int)
        np.maximum.at(best, pairs // len(classes), counts)
        if len(y) - best.sum() <= allowed:
            return True
    if column.kind == "category":
        return False
    if len(classes) == 2 and len(levels) > len(y) / 5 and sizes.min() >= 5:
        return bool(np.count_nonzero(np.diff(labels[np.argsort(values)])) == 1)
    return bool(abs(np.corrcoef(values, y)[0, 1]) >= 0.999)
