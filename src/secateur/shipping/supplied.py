"""Predictions of members that read the table itself: other tools' columns, and users' estimators."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.model.ensemble import Ensemble
from secateur.model.features import is_sparse
from secateur.tables.frames import as_table, has_names
from secateur.tables.predictions import check_probabilities, model_values
from secateur.tables.schema import Column, Schema
from secateur.tables.table import Table
from secateur.tables.target import Target


def supplied_predictions(predictor: Ensemble, schema: Schema, target: Target, X: Any) -> np.ndarray:
    """(rows, members, outputs), of the external and then the given members."""
    parts = []
    if models := predictor.external:
        if not has_names(X):
            raise InputError(f"This model needs a table with the predictions of {', '.join(models)}.")
        parts.append(model_values(as_table(X).frame, models, target))
        scale, first = predictor.blend.scale, sum(len(fit.names) for fit in predictor.fits)
        check_probabilities(parts[0], list(models), target, scale.scores[first:] if scale else None)
    if predictor.given:
        table = _as_in_training(X, schema)
        parts += [member.predict(table).transpose(1, 0, 2) for member in predictor.given]
    return np.concatenate(parts, axis=1)


def _as_in_training(X: Any, schema: Schema) -> Any:
    """The table with the columns that the estimators were fitted on, in their order."""
    if schema.names:
        matrix = schema.matrix(X)
        return matrix if is_sparse(matrix) or schema.unnamed else pd.DataFrame(matrix, columns=schema.inputs)
    if not schema.inputs:
        # They were fitted on texts or on dicts.
        if isinstance(X, Table):
            return X.frame.iloc[:, 0] if X.frame.shape[1] == 1 else X.frame.to_dict("records")
        return [X] if isinstance(X, Mapping | str) else X
    if not has_names(X):
        return X
    frame = as_table(X).frame
    if not schema.unnamed or schema.inputs[0] in frame:
        wanted = Schema([Column(name, "number") for name in schema.inputs], schema.inputs)
        frame = frame[wanted.find(list(frame.columns))].set_axis(schema.inputs, axis=1)
    return frame.to_numpy() if schema.unnamed else frame.infer_objects()
