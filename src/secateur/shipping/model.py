"""A shipped model: from a user's table to predictions in the user's own labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.scoring.decision import Decision
from secateur.scoring.metrics import all_classes
from secateur.shipping.predictors import EnsemblePredictor, FormulaPredictor
from secateur.tables.columns import Schema
from secateur.tables.predictions import check_probabilities, model_values
from secateur.tables.table import match_column
from secateur.tables.target import Target

BLOCK_ROWS = 16_384


@dataclass(frozen=True)
class Model:
    """What `secateur.load` returns. `X` is a DataFrame, or an array with the training columns in order."""

    method: str
    schema: Schema
    target: Target
    ids: list[str]
    decision: Decision
    predictor: EnsemblePredictor | FormulaPredictor

    @property
    def classes_(self) -> np.ndarray:
        return self.target.decode(np.arange(len(self.target.classes)))

    @property
    def threshold(self) -> float:
        """With two classes, `predict` gives the second where its probability is above this."""
        return self.decision.threshold

    def predict(self, X: Any) -> np.ndarray:
        return self._labels(self._outputs(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`."""
        if not self.target.classes:
            raise InputError("A regression model has no probabilities. Use predict.")
        return all_classes(self._outputs(X))

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """The id columns that X has, `prediction`, and `probability_<class>` for each class."""
        frame = getattr(X, "frame", X)
        ids = [match_column(name, list(getattr(frame, "columns", []))) for name in self.ids]
        return prediction_frame(
            frame, [i for i in ids if i is not None], self._outputs(X), self.target, self.decision
        )

    def _labels(self, outputs: np.ndarray) -> np.ndarray:
        return self.target.decode(self.decision.classify(outputs) if self.target.classes else outputs[:, 0])

    def _outputs(self, X: Any) -> np.ndarray:
        matrix, external = self.schema.matrix(X), None
        if models := getattr(self.predictor, "external", None):
            if not isinstance(frame := getattr(X, "frame", X), pd.DataFrame):
                raise InputError(f"This model needs a table with the predictions of {', '.join(models)}.")
            external = model_values(frame, models, self.target)
            check_probabilities(external, list(models), self.target)
        blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, matrix.shape[0], BLOCK_ROWS)]
        parts = [self.predictor(matrix[b], None if external is None else external[b]) for b in blocks]  # type: ignore[arg-type]
        classes = len(self.target.classes)
        outputs = np.concatenate(parts) if parts else np.empty((0, classes if classes > 2 else 1))
        if not np.isfinite(outputs).all():
            row = np.flatnonzero(~np.isfinite(outputs).all(axis=1))[0] + 1
            raise InputError(
                f"Row {row:,} has no prediction: a member's is missing, or a feature is extreme."
            )
        return outputs


def prediction_frame(
    frame: Any, ids: list[Any], outputs: np.ndarray, target: Target, decision: Decision
) -> pd.DataFrame:
    columns = {"prediction": target.decode(decision.classify(outputs) if target.classes else outputs[:, 0])}
    if target.classes:
        columns |= {
            f"probability_{c}": p for c, p in zip(target.classes, all_classes(outputs).T, strict=True)
        }
    carried = {f"{name}_id" if name in columns else name: frame[name].array for name in ids}
    return pd.DataFrame(carried | columns)
