"""The background of a method's model: made-up rows like its training rows, for its reasons."""

from typing import Any

import numpy as np

from secateur.explain.subject import with_external
from secateur.explain.synthesis import summarised_rows
from secateur.methods.contract import Design
from secateur.pool.learners import ExternalLearner
from secateur.shipping.background import with_background
from secateur.shipping.model import Model
from secateur.split.view import TrainingView


def add_background(model: Model, design: Design, view: TrainingView) -> Model:
    rows, weight = view.sample()
    counted = np.flatnonzero(predictable(design, rows))
    rows = rows[counted[summarised_rows(weight[counted])]]
    return with_background(model, model_matrix(design, view, rows))


def model_matrix(design: Design, view: TrainingView, rows: np.ndarray) -> Any:
    """Some rows of the schema's matrix, followed by the predictions of the design's external members."""
    values = [learner.values[rows] for learner in _external(design)]
    return with_external(view.X[rows], np.stack(values, axis=1)) if values else view.X[rows]


def predictable(design: Design, rows: np.ndarray) -> np.ndarray:
    """Whether each row has a prediction from every external member."""
    known = np.ones(len(rows), dtype=bool)
    for learner in _external(design):
        known &= np.isfinite(learner.values[rows]).all(axis=1)
    return known


def _external(design: Design) -> list[ExternalLearner]:
    learners = (member.learner for member in getattr(design, "members", ()))
    return [learner for learner in learners if isinstance(learner, ExternalLearner)]
