"""How long a shipped model takes, on one core of the machine that measures it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.model.background import BACKGROUND, Background
from secateur.model.features import is_sparse
from secateur.model.fit import output_width
from secateur.model.timing import batch_microseconds, row_microseconds
from secateur.tables.specimens import reading_microseconds, records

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

    if is_sparse(X):
        singles = [X[[place]] for place in np.linspace(0, X.shape[0] - 1, TIMED_ROWS).astype(int)]
    else:
        singles = records(schema, X, TIMED_ROWS)
    with threadpool_limits(1):
        row, batch = row_microseconds(from_record, singles), batch_microseconds(from_matrix, X, repeats=5)
    batch += reading_microseconds(schema, X)
    return Latency(float(f"{row:.2g}"), float(f"{batch:.2g}"))


def measure_on_background(model: "Model") -> Latency | None:
    """For when the training rows are gone. None for a model without made-up rows, such as a sparse one."""
    background, width = model.extras.get(BACKGROUND), len(model.schema.sources)
    if not isinstance(background, Background) or not width:
        return None
    X = np.full((len(background.cells), width), np.nan)
    X[:, background.places] = background.cells
    return measure(model, X)
