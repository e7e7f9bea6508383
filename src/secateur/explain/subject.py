"""What is explained: a function of a matrix, and the user's columns behind that matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from secateur.explain.usage import read_columns
from secateur.model.ensemble import Ensemble
from secateur.model.features import is_sparse
from secateur.model.fit import output_width
from secateur.model.part import prepared
from secateur.tables.schema import Schema


@dataclass(frozen=True)
class InputColumn:
    """A user's column, which fills these `places` of the matrix.

    `kind` is number, date, category or text. If there are `levels`, the cells are positions among them.
    """

    name: str
    kind: str
    places: range
    levels: Sequence[Any] = ()

    def cells(self, X: Any) -> np.ndarray:
        """(rows, places)."""
        own = X[:, self.places.start : self.places.stop]
        return own.toarray() if is_sparse(X) else own

    def replaced(self, X: Any, cells: np.ndarray) -> Any:
        """A copy of X with other cells in this column."""
        if not is_sparse(X):
            X = X.copy()
            X[:, self.places] = cells
            return X
        rows = np.arange(X.shape[0])
        where = rows, np.full_like(rows, self.places.start)
        old, new = (type(X)((each[:, 0], where), shape=X.shape) for each in (self.cells(X), cells))
        return X - old + new


@dataclass(frozen=True)
class Subject:
    """`predict` gives (rows, outputs). It reads `columns`, of all the user's `names`."""

    names: list[str]
    columns: list[InputColumn]
    predict: Callable[[Any], np.ndarray]

    @classmethod
    def of(cls, predictor: Ensemble, schema: Schema, classes: int) -> Self:
        """Other tools' models count as columns. Their predictions follow the schema's in the matrix."""
        width, outputs = len(schema.names), output_width(classes)
        read = read_columns(predictor, width)
        columns = [column for column in _schema_columns(schema) if read[column.places].any()]
        for number, name in enumerate(predictor.external):
            start = width + number * outputs
            columns.append(InputColumn(name, "number", range(start, start + outputs)))

        def predict(X: Any) -> np.ndarray:
            if not predictor.external:
                return predictor(X)
            supplied = X[:, width:].toarray() if is_sparse(X) else X[:, width:]
            return predictor(X[:, :width], supplied.reshape(X.shape[0], -1, outputs))

        return cls([*(schema.inputs or schema.names), *predictor.external], columns, predict)

    @prepared
    def places(self) -> np.ndarray:
        """The matrix columns that it reads, in rising order."""
        return np.array([place for column in self.columns for place in column.places], dtype=int)

    @prepared
    def owners(self) -> np.ndarray:
        """For each of `places`, the position of its column among `columns`."""
        return np.arange(len(self.columns)).repeat([len(column.places) for column in self.columns])


def with_external(X: Any, values: np.ndarray) -> Any:
    """A schema's matrix, followed by other tools' (rows, models, outputs) predictions."""
    values = values.reshape(len(values), values.shape[1] * values.shape[2])
    if not is_sparse(X):
        return np.hstack([X, values])
    from scipy import sparse

    return sparse.hstack([X, values], format="csr")


def differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Cell by cell, where two gaps are equal."""
    return (first != second) & ((first == first) | (second == second))


def _schema_columns(schema: Schema) -> list[InputColumn]:
    if schema.sparse_width is not None:
        return [InputColumn(name, "number", range(at, at + 1)) for at, name in enumerate(schema.names)]
    columns, start = [], 0
    for column in schema.columns:
        places = range(start, start + len(column.names))
        levels = () if column.kind == "date" else column.levels
        columns.append(InputColumn(column.name, column.kind, places, levels))
        start = places.stop
    return columns
