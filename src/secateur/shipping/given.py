"""A model from users' own fitted estimators. The usual ones become plain arrays, if the table is numeric."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.model.blend import Blend
from secateur.model.columns import Copies
from secateur.model.ensemble import Ensemble
from secateur.model.features import Features, is_sparse
from secateur.model.fit import Fit
from secateur.model.given import GivenEstimator
from secateur.pool.plain.estimators import CHECKED_ROWS, agree, shape_of, unwrap
from secateur.pool.plain.naming import NoShape, require
from secateur.scoring.decision import Decision
from secateur.shipping.model import Model
from secateur.tables.schema import Column, Schema
from secateur.tables.table import array_names
from secateur.tables.target import Target


def model_of(
    members: Sequence[GivenEstimator], X: Any, target: Target, blend: Blend, decision: Decision, method: str
) -> Model:
    """X is the training table, as the user gave it. The blend's weights are in the order of `members`."""
    schema, trials = _schema(X), []
    if schema.names:
        trials = [(table, schema.matrix(table)) for table in _trial_tables(X, schema)]
    fits = [_plain(member, trials) if trials else None for member in members]
    order = sorted(range(len(members)), key=lambda at: fits[at] is None)
    given = tuple(member for member, fit in zip(members, fits, strict=True) if fit is None)
    if len(given) == len(members):
        schema = Schema([], schema.inputs)
    predictor = Ensemble(tuple(filter(None, fits)), blend.reordered(order), given=given)
    return Model(method, schema, target, [], decision, predictor)


def _schema(X: Any) -> Schema:
    """Every column as a number, or no column unless all are numbers. `inputs` always has the names."""
    if is_sparse(X):
        return Schema([], [], sparse_width=X.shape[1], first_index=1)
    if hasattr(X, "iloc") and X.ndim == 2:
        names, kinds = [str(name) for name in X.columns], {dtype.kind for dtype in X.dtypes}
    elif isinstance(X, np.ndarray) and X.ndim == 2:
        names, kinds = array_names(X.shape[1]), {X.dtype.kind}
    elif hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
        names, kinds = list(getattr(X, "column_names", X.columns)), {np.asarray(X).dtype.kind}
    else:
        return Schema([], [])
    numeric = kinds <= set("fiub") and len(set(names)) == len(names)
    return Schema([Column(name, "number") for name in names] if numeric else [], names)


def _trial_tables(X: Any, schema: Schema) -> list[Any]:
    """Training rows, new rows that mix their cells, and rows with gaps."""
    random = np.random.default_rng(0)
    rows = random.choice(X.shape[0], min(CHECKED_ROWS, X.shape[0]), replace=False)
    if is_sparse(X):
        return [X.tocsr()[rows]]
    seen = (
        X.iloc[rows].to_numpy(float, na_value=np.nan)
        if hasattr(X, "iloc")
        else np.asarray(X)[rows].astype(float)
    )
    mixed = random.permuted(seen, axis=0)
    tables = [np.vstack([seen, mixed]), np.where(random.random(seen.shape) < 0.3, np.nan, mixed)]
    if isinstance(X, np.ndarray):
        return tables
    import pandas as pd

    return [
        pd.DataFrame(table, columns=X.columns if hasattr(X, "iloc") else schema.inputs) for table in tables
    ]


def _plain(member: GivenEstimator, trials: list[tuple[Any, Any]]) -> Fit | None:
    """The member as plain arrays, if it has a shape which predicts what the library does."""
    matrix = trials[0][1]
    features = Features(matrix.shape[1])
    if member.features is not None:
        features = replace(features, blocks=(Copies(member.features),))
    try:
        estimator, features = unwrap(member.estimator, features)
        require(features.source is None or not is_sparse(matrix))
        shape = shape_of(estimator, len(member.present))
        fit = Fit((member.name,), member.classes, features, shape, member.present)
    except (NoShape, ValueError):
        return None
    for number, (table, matrix) in enumerate(trials):
        with warnings.catch_warnings(action="ignore"):
            try:
                theirs = member.predict(table)
            except (ValueError, TypeError):
                if number == 0:
                    return None
                # It takes no gaps, so there is nothing to match.
                continue
        # XGBoost sums in float32, so values are compared in units of their own size.
        unit = 1.0 if member.classes else float(np.abs(theirs).max()) or 1.0
        if not agree(fit.predict(matrix) / unit, theirs / unit):
            return None
    return fit
