"""Rows as a user would give them, made from a schema's matrix, and the time that reading them takes."""

from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.timing import seconds
from secateur.tables.schema import Column, Schema

SPECIMENS = 200
# The table whose reading is timed: long enough for the fixed cost of a column to count for little.
READ_ROWS, READ_CELLS = 20_000, 1_000_000


def reading_microseconds(schema: Schema, X: Any) -> float:
    """What a row of a long DataFrame takes to become a row of the matrix X."""
    if is_sparse(X):
        return 0.0
    import pandas as pd

    places = np.linspace(0, len(X) - 1, SPECIMENS).astype(int)
    records = pd.DataFrame([as_record(schema, X[place]) for place in places])
    rows = min(READ_ROWS, max(READ_CELLS // X.shape[1], len(places)))
    frame = records.iloc[np.arange(rows) % len(records)]
    # Dates and words are parsed once for each different cell, so a few repeated cells would flatter them.
    varied = [column for column in schema.columns if column.kind in ("date", "text")]
    plain = [column for column in schema.columns if column not in varied]
    taken = _read(plain, frame) if plain else 0.0
    if varied:
        places = np.linspace(0, len(X) - 1, min(len(X), 1000)).astype(int)
        taken += _read(varied, pd.DataFrame([as_record(schema, X[place]) for place in places]))
    return taken


def _read(columns: list[Column], frame: Any) -> float:
    schema = Schema(columns, [column.name for column in columns])
    return 1e6 * min(seconds(schema.matrix, frame) for _ in range(2)) / len(frame)


def as_record(schema: Schema, row: np.ndarray) -> dict[str, Any]:
    """A dict like one that the schema would read as this row of its matrix."""
    record, start = {}, 0
    for column in schema.columns:
        stop = start + len(column.names)
        record[column.name] = _cell(column, row[start:stop])
        start = stop
    return record


def _cell(column: Column, values: np.ndarray) -> Any:
    if np.isnan(values[0]) or (column.kind == "category" and values[0] < 0):
        return None
    if column.kind == "number":
        return float(values[0])
    if column.kind == "date":
        return str(np.datetime64(int(values[0] * 86_400), "s"))
    return " ".join(column.levels[int(code)] for code in values[values >= 0])
