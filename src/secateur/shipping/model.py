"""A shipped model: from a user's table to predictions in the user's own labels."""

import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.errors import InputError
from secateur.model.ensemble import Ensemble
from secateur.model.fit import Fit, output_width
from secateur.model.intervals import Intervals
from secateur.model.part import Part, prepared
from secateur.scoring.decision import Decision
from secateur.shipping.latency import Latency
from secateur.shipping.protocol import ScikitProtocol
from secateur.tables.schema import Schema, unseen_note
from secateur.tables.target import Target

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Model(ScikitProtocol):
    """What `secateur.load` returns. It is safe to share among threads, and across a fork.

    `X` is a dict, a list of dicts, or a pandas, polars or Arrow table, all read by column name; or an array
    with the training columns in order. `extras` are further parts, which are saved with it.
    """

    method: str
    schema: Schema
    target: Target
    ids: list[str]
    decision: Decision
    predictor: Ensemble
    latency: Latency | None = None
    extras: Mapping[str, Part] = field(default_factory=dict)

    def __post_init__(self) -> None:
        predictor, classes = self.predictor, len(self.target.classes)
        widths = {part.features.inputs for part in predictor.walk() if isinstance(part, Fit)}
        predictor.require(widths <= {len(self.schema.names)}, "the columns of its schema")
        alike = [each.classes == classes for each in predictor.fits + predictor.given]
        predictor.require(all(alike), "the classes of its target")
        bias, priors = predictor.blend.bias, self.decision.priors
        predictor.require(bias is None or len(bias) == output_width(classes), "a bias for each output")
        predictor.require(priors is None or len(priors) == classes, "a prior for each class")

    def __repr__(self) -> str:
        return f"<Model of {self.target.name!r} by {self.method}, with {len(self.members)} members>"

    @prepared
    def classes_(self) -> np.ndarray:
        """A CSV file's true and false are booleans here, as they are in pandas."""
        labels = self.target.decode(np.arange(len(self.target.classes)))
        words = [str(label).lower() for label in labels]
        return np.equal(words, "true") if sorted(words) == ["false", "true"] else labels

    @property
    def threshold(self) -> float:
        """With two classes, `predict` gives the second where its probability is above this."""
        return self.decision.threshold

    @property
    def members(self) -> dict[str, float]:
        """Each member's weight."""
        return self.predictor.members

    @property
    def training_rows(self) -> dict[str, int]:
        """The members that hold rows of the training table, as k-NN and SVMs do, and how many each."""
        return self.predictor.training_rows

    def with_threshold(self, threshold: float) -> "Model":
        """The same model of two classes, predicting the second above another probability."""
        if len(self.target.classes) != 2:
            raise InputError(f"A threshold is for two classes, but this model's task is {self.target.task}.")
        if not 0 <= threshold <= 1:
            raise InputError(f"A threshold is a probability from 0 to 1, not {threshold!r}.")
        return replace(self, decision=Decision(float(threshold)))

    def predict(self, X: Any) -> np.ndarray:
        outputs = self.outputs(X)
        return self.classes_[self.decision.classify(outputs)] if self.target.classes else outputs[:, 0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`."""
        if not self.target.classes:
            raise InputError("A regression model has no probabilities. Use predict.")
        outputs = self.outputs(X)
        return np.concatenate([1 - outputs, outputs], axis=1) if outputs.shape[1] == 1 else outputs

    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """(rows, 2): lower and upper bounds that hold a share `level` of new rows' true values."""
        return self.bounds(X, self.outputs(X), level)

    def predict_frame(self, X: Any, interval: float | None = None) -> "pd.DataFrame":
        """The id columns that X has, `prediction`, and `probability_<class>` for each class, on X's index.

        With the level of an `interval`, a regression model adds `lower` and `upper`.
        """
        return self.frame(X, self.outputs(X), interval)

    def explain(self, X: Any, background: Any = None, ids: bool = False) -> "pd.DataFrame":
        """`base`, and each input column's reason, on X's index. With `ids`, X's id columns come first.

        A row sums to its value, or to the positive class's probability, or else to the predicted class's.
        The reasons compare it with the training table, or with the rows of the table `background`.
        """
        from secateur.shipping.explanations import Reasons

        return Reasons.of(self, X, background, ids).frame()

    def importance(
        self, X: Any, y: Any, metric: str = "auto", miss_cost: float | None = None, sample_weight: Any = None
    ) -> "pd.DataFrame":
        """How much worse the metric gets when each column is shuffled. Give rows that it did not train on."""
        from secateur.shipping.explanations import importance_frame

        return importance_frame(self, X, y, metric, miss_cost, sample_weight)

    def effects(self, X: Any, columns: Sequence[str] | str | None = None) -> "pd.DataFrame":
        """The mean prediction of X's rows as each of the columns, by default all it uses, is varied."""
        from secateur.shipping.explanations import effects_frame

        return effects_frame(self, X, columns)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `secateur.load` opens."""
        from secateur.shipping.storage import save

        save(self, folder)

    def frame(self, X: Any, outputs: np.ndarray, interval: float | None = None) -> "pd.DataFrame":
        """The table of `predict_frame`, from the `outputs` of X."""
        from secateur.shipping.frame import prediction_frame
        from secateur.tables.frames import as_table, has_names

        source = as_table(X).frame if has_names(X) else X
        bounds = None if interval is None else self.bounds(X, outputs, interval)
        return prediction_frame(source, self.ids, outputs, self.target, self.decision, bounds)

    def bounds(self, X: Any, outputs: np.ndarray, level: float) -> np.ndarray:
        """The result of `predict_interval`, from the `outputs` of X."""
        if self.target.classes:
            raise InputError("Intervals are for regression. Classes have probabilities instead.")
        intervals = self.extras.get("intervals")
        if not isinstance(intervals, Intervals):
            raise InputError(
                "This model has no intervals: it is of format 1, or was fitted without held-out rows. "
                "Train it again with cross-validation."
            )
        return intervals(self.schema.matrix(X) if intervals.columns else None, outputs[:, 0], level)

    def outputs(self, X: Any, unseen: dict[str, Counter[str]] | None = None) -> np.ndarray:
        """(rows, outputs): a value, the second of two classes' probability, or that of every class.

        Categories that training did not see are put in `unseen`, or without it are warned of.
        """
        predictor, supplied = self.predictor, None
        if predictor.external or predictor.given:
            from secateur.shipping.supplied import supplied_predictions

            supplied = supplied_predictions(predictor, self.schema, self.target, X)
        if supplied is not None and not predictor.fits:
            matrix = np.empty((len(supplied), 0))
        else:
            matrix = self.schema.matrix(X)
            for column, counts in self.schema.unseen(X, matrix).items():
                if unseen is None:
                    warnings.warn(unseen_note(column, counts), stacklevel=3)
                else:
                    unseen[column] = counts
        outputs = predictor(matrix, supplied)
        if np.count_nonzero(np.isfinite(outputs)) < outputs.size:
            offset = getattr(getattr(X, "frame", None), "attrs", {}).get("offset", 0)
            row = offset + np.flatnonzero(~np.isfinite(outputs).all(axis=1))[0] + 1
            raise InputError(
                f"Row {row:,} has no prediction: a member's is missing, or a member cannot take a gap or an "
                "extreme value that the row has."
            )
        # Weights sum to 1 only to within rounding.
        return np.minimum(outputs, 1.0, out=outputs) if self.target.classes else outputs
