"""How long a shipped model takes, on one core of the machine that measures it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.fit import output_width
from secateur.model.timing import batch_microseconds, row_microseconds, seconds
from secateur.tables.schema import Column, Schema

if TYPE_CHECKING:
    from secateur.shipping.model import Model

TIMED_ROWS = 50
# The table whose reading is timed: long enough for the fixed cost of a column to count for little.
READ_ROWS, READ_CELLS = 20_000, 1_000_000


@dataclass(frozen=True)
class Latency:
    """Microseconds for one `row`, from a dict; and for each row of a long `batch`, from a DataFrame."""

    row: float
    batch: float


def measure(model: "Model", X: Any) -> Latency | None:
    """On rows of the schema's matrix X, or None if a member needs more. Other tools' models cost nothing."""
    from threadpoolctl import threadpool_limits

    predictor, schema = model.predictor, model.schema
    if predictor.given:
        return None
    supplied = (len(predictor.external), output_width(len(model.target.classes)))

    def from_matrix(rows: Any) -> np.ndarray:
        return predictor(rows, np.zeros((rows.shape[0], *supplied)) if supplied[0] else None)

    def from_record(record: Any) -> np.ndarray:
        return from_matrix(schema.matrix(record)) if supplied[0] else model.outputs(record, {})

    places = np.linspace(0, X.shape[0] - 1, TIMED_ROWS).astype(int)
    records = [X[[place]] if is_sparse(X) else as_record(schema, X[place]) for place in places]
    with threadpool_limits(1):
        row, batch = row_microseconds(from_record, records), batch_microseconds(from_matrix, X, repeats=5)
    batch += reading_microseconds(schema, X)
    return Latency(float(f"{row:.2g}"), float(f"{batch:.2g}"))


def reading_microseconds(schema: Schema, X: Any) -> float:
    """What a row of a long DataFrame takes to become a row of the matrix X."""
    if is_sparse(X):
        return 0.0
    import pandas as pd

    places = np.linspace(0, len(X) - 1, 4 * TIMED_ROWS).astype(int)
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
