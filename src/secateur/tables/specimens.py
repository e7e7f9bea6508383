"""Rows as a user would give them, made from a schema's matrix, and the time that reading them takes."""

from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.timing import seconds
from secateur.tables.schema import Column, Schema

SPECIMENS, PARSED_ROWS = 200, 1000
# The table whose reading is timed: long enough for the fixed cost of a column to count for little.
READ_ROWS, READ_CELLS = 20_000, 1_000_000


def reading_microseconds(schema: Schema, X: Any) -> float:
    """What a row of a long DataFrame takes to become a row of the matrix X."""
    if is_sparse(X):
        return 0.0
    # Dates and words are parsed once for each different cell, so repeating a few cells would flatter them.
    parsed = [column for column in schema.columns if column.kind in ("date", "text")]
    others = [column for column in schema.columns if column.kind not in ("date", "text")]
    cells = _cells(schema, X, PARSED_ROWS if parsed else SPECIMENS)
    long = min(READ_ROWS, max(READ_CELLS // X.shape[1], SPECIMENS))
    return _read(others, cells, long) + _read(parsed, cells, min(len(X), PARSED_ROWS))


def records(schema: Schema, X: np.ndarray, count: int) -> list[dict[str, Any]]:
    """Dicts like those that the schema would read as `count` rows from all over its matrix X."""
    cells = _cells(schema, X, count)
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def _read(columns: list[Column], cells: dict[str, list[Any]], rows: int) -> float:
    if not columns:
        return 0.0
    import pandas as pd

    names = [column.name for column in columns]
    frame = pd.DataFrame({name: cells[name] for name in names})
    frame, schema = frame.iloc[np.arange(rows) % len(frame)], Schema(columns, names)
    return 1e6 * min(seconds(schema.matrix, frame) for _ in range(2)) / rows


def _cells(schema: Schema, X: np.ndarray, count: int) -> dict[str, list[Any]]:
    rows = X[np.linspace(0, len(X) - 1, min(count, len(X))).astype(int)]
    cells, start = {}, 0
    for column in schema.columns:
        stop = start + len(column.names)
        if column.kind == "number":
            cells[column.name] = rows[:, start].tolist()
        else:
            cells[column.name] = [_cell(column, values) for values in rows[:, start:stop]]
        start = stop
    return cells


def _cell(column: Column, values: np.ndarray) -> Any:
    if np.isnan(values[0]) or (column.kind == "category" and values[0] < 0):
        return None
    if column.kind == "date":
        return str(np.datetime64(int(values[0] * 86_400), "s"))
    return " ".join(column.levels[int(code)] for code in values[values >= 0])
