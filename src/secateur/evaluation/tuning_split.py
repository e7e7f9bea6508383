"""Grafting's view of a split: rows to fit on, rows to tune on, and features for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.evaluation.outcome import Outcome, training_labels
from secateur.scoring.metrics import narrow, resolve_metric
from secateur.split.dataset import Dataset
from secateur.split.folds import Split
from secateur.split.preprocessing import Preprocessor


@dataclass
class TuningSplit:
    """The tuning set is the split's last inner fold, so it keeps to groups and to time order."""

    dataset: Dataset
    split: Split
    metric: str = "auto"
    scaling: str = "none"

    def __post_init__(self) -> None:
        dataset, folds = self.dataset, self.dataset.folds
        self.metric = resolve_metric(self.metric, dataset.classes)
        self.fit_rows, self.tune_rows = (
            dataset.labelled(folds.rows(blocks)) for blocks in self.split.inner[-1]
        )
        self.preprocessor = Preprocessor.fit(dataset.X[self.fit_rows], dataset.categorical, self.scaling)
        self.X, self.X_tune, self.X_test = (
            self.preprocessor.transform(dataset.X[rows])
            for rows in (self.fit_rows, self.tune_rows, folds.rows(self.split.test))
        )
        self.fit, self.tune = (
            training_labels(dataset, self.fit_rows),
            training_labels(dataset, self.tune_rows),
        )

    def loss(self, predictions: np.ndarray) -> float:
        """Of a column per class, or of values, on the tuning rows."""
        return self.tune.loss(self.metric, narrow(predictions))

    def outcome(self, method: str, predict: Any, **fields: Any) -> Outcome:
        tuned = narrow(predict(self.X_tune))
        test = narrow(predict(self.X_test)) if self.split.test else tuned[:0]
        decision = self.tune.decision(self.metric, tuned)
        return Outcome(self.split.name, method, test, decision, validation=(self.tune_rows, tuned), **fields)
