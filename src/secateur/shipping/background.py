"""Give a model the background that its reasons need, and read it back."""

from dataclasses import replace
from typing import Any

import numpy as np

from secateur.explain.subject import Subject
from secateur.explain.synthesis import summarised_rows, synthesise
from secateur.model.background import BACKGROUND, Background, TableBackground
from secateur.model.features import is_sparse
from secateur.shipping.model import Model

# A column of text with more different values than this, and than half its rows, is prose or ids.
FEW_VALUES = 20


def with_background(model: Model, X: Any) -> Model:
    """X is the schema's matrix of the training rows, followed by any external models' predictions."""
    # A sparse row is compared with a row of zeros.
    if is_sparse(X) or not model.schema.names:
        return model
    subject = Subject.of(model.predictor, model.schema, len(model.target.classes))
    background = Background(subject.places, synthesise(subject.columns, X))
    return replace(model, extras={**model.extras, BACKGROUND: background})


def with_table_background(model: Model, table: Any, weight: np.ndarray) -> Model:
    """The same for a model that `reads_cells`, from the training table as the user gave it."""
    from secateur.shipping.subjects import input_frame, reads_cells, subject_of

    if not (reads_cells(model) and model.schema.inputs):
        return model
    rows, weight = np.unique(summarised_rows(weight), return_counts=True)
    frame = input_frame(model.schema, table).iloc[rows]
    if not all(map(_can_be_saved, (column for _, column in frame.items()))):
        return model
    subject, (codes,) = subject_of(model, frame)
    cells = {}
    for column, made in zip(subject.columns, synthesise(subject.columns, codes, weight).T, strict=True):
        levels = [str(level) for level in column.levels] if column.kind == "date" else column.levels
        # Such cells would be the very words or names of training rows.
        private = column.kind == "category" and len(levels) > max(FEW_VALUES, len(frame) / 2)
        if private and isinstance(levels[0], str) and frame[column.name].dtype != "category":
            levels = [""] * len(levels)
        cells[column.name] = [None if np.isnan(code) else levels[int(code)] for code in made]
    dtypes = {name: str(column.dtype) for name, column in frame.items()}
    return replace(model, extras={**model.extras, BACKGROUND: TableBackground(cells, dtypes)})


def _can_be_saved(column: Any) -> bool:
    plain = str | int | float
    return column.dtype.kind in "fiubM" or all(isinstance(cell, plain) for cell in column.dropna().tolist())
