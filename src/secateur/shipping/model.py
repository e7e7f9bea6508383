"""A shipped model: from a user's table to predictions in the user's own labels."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.scoring.decision import Decision
from secateur.scoring.labels import all_classes
from secateur.shipping.frame import prediction_frame
from secateur.shipping.predictors import EnsemblePredictor, FormulaPredictor
from secateur.tables.categories import UNSEEN
from secateur.tables.columns import Schema
from secateur.tables.predictions import check_probabilities, model_values
from secateur.tables.table import Table
from secateur.tables.target import Target

# Long blocks keep each tree in the processor's cache for longer. Wide rows or many classes need short ones.
BLOCK_CELLS, BLOCK_ROWS = 1 << 21, (16_384, 65_536)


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
        """A CSV file's true and false are booleans here, as they are in pandas."""
        labels = self.target.decode(np.arange(len(self.target.classes)))
        words = [str(label).lower() for label in labels]
        return np.equal(words, "true") if sorted(words) == ["false", "true"] else labels

    @property
    def threshold(self) -> float:
        """With two classes, `predict` gives the second where its probability is above this."""
        return self.decision.threshold

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return self.classes_[self.decision.classify(outputs)] if self.target.classes else outputs[:, 0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`."""
        if not self.target.classes:
            raise InputError("A regression model has no probabilities. Use predict.")
        return all_classes(self._outputs(X))

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """The id columns that X has, `prediction`, and `probability_<class>` for each class."""
        return prediction_frame(
            X.frame if isinstance(X, Table) else X, self.ids, self._outputs(X), self.target, self.decision
        )

    def _outputs(self, X: Any) -> np.ndarray:
        matrix, external = self.schema.matrix(X), None
        for at in self.schema.categories:
            if (matrix[:, at] == UNSEEN).any():
                note = "has values that training did not see. They count as none of its categories."
                warnings.warn(f"Column {self.schema.names[at]!r} {note}", stacklevel=3)
        if models := getattr(self.predictor, "external", None):
            if not isinstance(frame := X.frame if isinstance(X, Table) else X, pd.DataFrame):
                raise InputError(f"This model needs a table with the predictions of {', '.join(models)}.")
            external = model_values(frame, models, self.target)
            check_probabilities(external, list(models), self.target)
        classes = len(self.target.classes)
        step = int(np.clip(BLOCK_CELLS // max(matrix.shape[1] * max(classes, 1), 1), *BLOCK_ROWS))
        blocks = [slice(start, start + step) for start in range(0, matrix.shape[0], step)]
        parts = [self.predictor(matrix[b], None if external is None else external[b]) for b in blocks]  # type: ignore[arg-type]
        outputs = np.concatenate(parts) if parts else np.empty((0, classes if classes > 2 else 1))
        if not np.isfinite(outputs).all():
            row = np.flatnonzero(~np.isfinite(outputs).all(axis=1))[0] + 1
            raise InputError(
                f"Row {row:,} has no prediction: a member's is missing, or a feature is extreme."
            )
        return outputs
