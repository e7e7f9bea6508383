"""How long a shipped model takes, on one core of the machine that measures it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.model.fit import output_width
from secateur.model.timing import batch_microseconds, row_microseconds

if TYPE_CHECKING:
    from secateur.shipping.model import Model

TIMED_ROWS = 50


@dataclass(frozen=True)
class Latency:
    """Microseconds for one `row` alone, and for each row of a long `batch`."""

    row: float
    batch: float


def measure(model: "Model", X: Any) -> Latency:
    """From rows of the schema's matrix to probabilities or values. Other tools' models cost nothing here."""
    from threadpoolctl import threadpool_limits

    predictor = model.predictor
    supplied = (len(predictor.external) + len(predictor.given), output_width(len(model.target.classes)))

    def predict(rows: Any) -> np.ndarray:
        return predictor(rows, np.zeros((rows.shape[0], *supplied)) if supplied[0] else None)

    places = np.linspace(0, X.shape[0] - 1, TIMED_ROWS).astype(int)
    with threadpool_limits(1):
        row = row_microseconds(predict, [X[place : place + 1] for place in places])
        return Latency(float(f"{row:.2g}"), float(f"{batch_microseconds(predict, X, repeats=5):.2g}"))
