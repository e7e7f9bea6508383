"""What `Model.explain`, `Model.importance` and `Model.effects` return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.explain.effects import EffectPoint, effect_curves, has_curve
from secateur.explain.importance import MAX_COLUMNS, ColumnImportance, Trial, column_importance
from secateur.explain.shapley import Explainer, order_count
from secateur.explain.subject import Subject
from secateur.explain.synthesis import synthesise
from secateur.model.background import BACKGROUND, Background, TableBackground
from secateur.model.features import is_sparse
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Goal
from secateur.shipping.model import Model
from secateur.shipping.subjects import subject_of
from secateur.tables.frames import as_table, has_names
from secateur.tables.table import find_column, match_column

BASE = "base"
# 4 GB of reasons.
MAX_CELLS = 500_000_000
PART_ROWS, PART_CELLS = 100, 10_000_000


@dataclass(frozen=True)
class Reasons:
    """A table that is ready to be explained, a part at a time. `outputs` has each row's output."""

    explainer: Explainer
    matrix: Any
    outputs: np.ndarray
    ids: pd.DataFrame

    @classmethod
    def of(cls, model: Model, X: Any, background: Any = None, ids: bool = False) -> "Reasons":
        # This also reports a fault in the table as predicting does.
        predicted = model.outputs(X)
        several = predicted.shape[1] > 1
        outputs = model.decision.classify(predicted) if several else np.zeros(len(predicted), dtype=int)
        source = as_table(X).frame if has_names(X) else pd.DataFrame()
        found = {match_column(name, list(source.columns)): name for name in model.ids if ids}
        carried = source[[spelt for spelt in found if spelt]].rename(columns=found)
        if len(carried) != len(outputs):
            carried = pd.DataFrame(index=pd.RangeIndex(len(outputs)))
        return cls(*_explainer(model, X, background), outputs, carried)

    def frame(self, rows: slice = slice(None)) -> pd.DataFrame:
        explainer, ids, names = self.explainer, self.ids.iloc[rows], self.explainer.subject.names
        if len(ids) * len(names) > MAX_CELLS:
            raise InputError(
                f"The reasons of {len(ids):,} rows by {len(names):,} columns would not fit in memory. "
                f"Explain {max(MAX_CELLS // len(names), 1):,} rows or fewer at a time."
            )
        place = {name: at for at, name in enumerate(names, 1)}
        read = np.array([place[column.name] for column in explainer.subject.columns], dtype=int)
        values = np.zeros((len(ids), 1 + len(names)))
        values[:, 0] = explainer.base[self.outputs[rows]]
        for own, row in zip(values, range(len(self.outputs))[rows], strict=True):
            own[read] = explainer.reasons(self.matrix[row : row + 1], self.outputs[row])
        if not np.isfinite(values).all():
            raise InputError("A member cannot predict rows that mix these cells with the background's.")
        headers = [BASE, *(_unclashed(name, "_input", place) for name in names)]
        frame = pd.DataFrame(values, ids.index, headers, copy=False)
        for at, (name, column) in enumerate(ids.items()):
            frame.insert(at, _unclashed(name, "_id", [*headers, *ids.columns]), column.array)
        return frame

    def parts(self) -> Iterator[slice]:
        """Runs of rows that are soon explained, and fit in memory."""
        step = min(max(PART_CELLS // len(self.explainer.subject.names), 1), PART_ROWS)
        return (slice(start, start + step) for start in range(0, len(self.outputs), step))


def _unclashed(name: str, suffix: str, taken: Any) -> str:
    """A user's column called `base` makes way for ours."""
    if name == BASE:
        while name in taken:
            name += suffix
    return name


def _explainer(model: Model, X: Any, given: Any) -> tuple[Explainer, Any]:
    """With X's matrix."""
    stored = model.extras.get(BACKGROUND)
    if given is None and isinstance(stored, TableBackground):
        given = {name: _series(cells, stored.dtypes[name]) for name, cells in stored.cells.items()}
    if given is not None:
        if not len(model.outputs(given, unseen={})):
            raise InputError("The background has no rows.")
        subject, (matrix, reference) = subject_of(model, X, given)
        cells = _summary(subject, reference)
    else:
        subject, (matrix,) = subject_of(model, X)
        cells = np.zeros((1, matrix.shape[1]))
        if isinstance(stored, Background):
            cells = cells.repeat(len(stored.cells), axis=0)
            cells[:, stored.places] = stored.cells
        elif not is_sparse(matrix):
            raise InputError(
                "This model holds no summary of its training table to compare rows with. (None of format 1 "
                "does.) Give the training table, or other usual rows, as the option background."
            )
        cells = cells[:, subject.places]
    return Explainer(subject, cells, matrix.shape[1], is_sparse(matrix)), matrix


def _series(cells: list[Any], dtype: str) -> pd.Series:
    # scikit-learn's imputers take NaN for a gap, and None for a value.
    return pd.Series([np.nan if cell is None else cell for cell in cells], dtype=dtype)


def _summary(subject: Subject, reference: Any) -> np.ndarray:
    """A few rows serve as they are. Many are summarised as a training table is, or if sparse are sampled."""
    rows, count = reference.shape[0], order_count(len(subject.columns))
    if is_sparse(reference):
        chosen = np.linspace(0, rows - 1, min(rows, count)).astype(int)
        return reference[chosen][:, subject.places].toarray()
    return reference[:, subject.places] if rows <= count else synthesise(subject.columns, reference)


def importance_frame(
    model: Model, X: Any, y: Any, metric: str, miss_cost: float | None, sample_weight: Any
) -> pd.DataFrame:
    rows, codes = len(model.outputs(X)), model.target.encode(y)
    weight = np.ones(rows) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if not codes.shape == weight.shape == (rows,):
        raise InputError(f"X has {rows:,} rows, so y and any sample_weight need as many values.")
    labels = Labels.of(codes, weight, len(model.target.classes))
    if not (np.isfinite(weight) & (weight >= 0)).all() or np.count_nonzero(labels.weight) < 2:
        raise InputError("Importance needs two or more labelled rows, and weights of 0 or more.")
    subject, (matrix,) = subject_of(model, X)
    trial = Trial(subject, matrix, labels, np.arange(rows))
    found, _ = column_importance([trial], Goal(metric, miss_cost).resolve(labels), model.decision)
    return _frame(found, ColumnImportance)


def effects_frame(model: Model, X: Any, names: Sequence[str] | str | None) -> pd.DataFrame:
    if not (rows := len(model.outputs(X))):
        raise InputError("Effects need rows to average over, and the table has none.")
    subject, (matrix,) = subject_of(model, X)
    columns = [column for column in subject.columns if has_curve(column)]
    if names is not None:
        drawn = {column.name: column for column in columns}
        wanted = [find_column(name, subject.names) for name in ([names] if isinstance(names, str) else names)]
        if absent := [name for name in wanted if name not in drawn]:
            raise InputError(f"Column {absent[0]!r} has no curve: it is text, or the model does not use it.")
        columns = [drawn[name] for name in wanted]
    elif len(columns) > MAX_COLUMNS:
        raise InputError(f"The model uses {len(columns):,} columns. Name those whose effects you want.")
    return _frame(effect_curves(subject, columns, matrix, np.ones(rows), model.target.classes), EffectPoint)


def _frame(records: list[Any], kind: type) -> pd.DataFrame:
    return pd.DataFrame(map(vars, records), columns=[field.name for field in fields(kind)])
