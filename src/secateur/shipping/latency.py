"""How long a shipped model takes, on one core of the machine that measures it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.fit import output_width
from secateur.model.timing import batch_microseconds, row_microseconds
from secateur.tables.specimens import as_record, reading_microseconds

if TYPE_CHECKING:
    from secateur.shipping.model import Model

TIMED_ROWS = 50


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
