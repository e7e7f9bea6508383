"""A model and users' tables, in the form that `secateur.explain` works on: a function, and matrices."""

from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.explain.subject import InputColumn, Subject, with_external
from secateur.model.features import is_sparse
from secateur.shipping.model import Model
from secateur.tables.frames import as_table, has_names
from secateur.tables.predictions import model_values
from secateur.tables.schema import Column, Schema


def reads_cells(model: Model) -> bool:
    """Whether its members are users' estimators, which read the table as it is, and not a matrix."""
    return bool(model.predictor.given) and not model.schema.names


def subject_of(model: Model, *tables: Any) -> tuple[Subject, list[Any]]:
    """The subject, and the matrix of each table."""
    schema, external = model.schema, model.predictor.external
    if reads_cells(model) and not schema.inputs and is_sparse(tables[0]):
        schema = Schema([], [], sparse_width=tables[0].shape[1], first_index=1)
    elif reads_cells(model):
        return _coded(model, [input_frame(model.schema, table) for table in tables])
    matrices = [schema.matrix(table) for table in tables]
    if external:
        values = (model_values(as_table(table).frame, external, model.target) for table in tables)
        matrices = [with_external(*pair) for pair in zip(matrices, values, strict=True)]
    subject = Subject.of(model.predictor, schema, len(model.target.classes))
    return Subject(
        subject.names, subject.columns, model.outputs
    ) if model.predictor.given else subject, matrices


def input_frame(schema: Schema, table: Any) -> pd.DataFrame:
    """The columns that the users' estimators were fitted on, with their cells as they are."""
    if not schema.inputs:
        raise InputError("This model's estimators read texts or dicts, so it has no columns to explain by.")
    frame = as_table(table).frame
    if has_names(table) and (not schema.unnamed or schema.inputs[0] in frame):
        wanted = Schema([Column(name, "number") for name in schema.inputs], schema.inputs)
        frame = frame[wanted.find(list(frame.columns))]
    return frame.set_axis(schema.inputs, axis=1).infer_objects()


def _coded(model: Model, frames: list[pd.DataFrame]) -> tuple[Subject, list[Any]]:
    """A cell becomes its position among the column's values in all the frames, until it is predicted."""
    names, columns, values, codes = model.schema.inputs, [], [], []
    for at, name in enumerate(names):
        cells = _joined([frame[name] for frame in frames])
        own, levels = pd.factorize(cells, sort=cells.dtype.kind in "fiuM")
        kind = {"f": "number", "i": "number", "u": "number", "M": "date"}.get(cells.dtype.kind, "category")
        columns.append(InputColumn(name, kind, range(at, at + 1), levels.tolist()))
        # A gap's code is -1, so it finds the last value: the column's own kind of gap, if it has one.
        values.append(cells.array.take(np.roll(np.unique(own, return_index=True)[1], -int((own < 0).any()))))
        codes.append(np.where(own < 0, np.nan, own))

    def predict(X: np.ndarray) -> np.ndarray:
        places = np.nan_to_num(X, nan=-1).astype(int).T
        taken = (each.take(own) for each, own in zip(values, places, strict=True))
        return model.outputs(pd.DataFrame(dict(zip(names, taken, strict=True))))

    ends = np.cumsum([len(frame) for frame in frames])
    return Subject(names, columns, predict), np.split(np.column_stack(codes), ends[:-1])


def _joined(parts: list[pd.Series]) -> pd.Series:
    """pandas forgets that a column is categorical unless its parts have the same categories."""
    cells = pd.concat(parts, ignore_index=True)
    return cells.astype("category") if any(part.dtype == "category" for part in parts) else cells
