"""The full reader: any table, with cells in any spelling, as a schema's matrix."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.tables import libsvm
from secateur.tables.categories import category_codes
from secateur.tables.cells import as_text, distinct, numbers, parse_numbers
from secateur.tables.dates import date_parts, parse_dates
from secateur.tables.frames import as_table, has_names
from secateur.tables.schema import Column, Schema
from secateur.tables.spellings import MISSING
from secateur.tables.table import Table, feature_names
from secateur.tables.words import code_words


def full_matrix(schema: Schema, data: Any) -> Any:
    if schema.sparse_width is not None:
        return _sparse_matrix(schema, as_table(data))
    frame = _frame(schema, data)
    same_dialect = frame.attrs.get("separator", schema.separator) == schema.separator
    matrix = np.empty((len(frame), len(schema.sources)), order="F")
    at = 0
    for column, name in zip(schema.columns, schema.find(frame.columns), strict=True):
        for values in _encode(column, frame[name], same_dialect):
            matrix[:, at] = values
            at += 1
    return matrix


def spelt_cells(schema: Schema, data: Any, rows: Mapping[str, np.ndarray]) -> dict[str, list[str]]:
    """Return the given rows of some of the schema's columns, as text."""
    frame = _frame(schema, data)
    found = dict(zip((column.name for column in schema.columns), schema.find(frame.columns), strict=True))
    return {name: as_text(frame[found[name]].iloc[at]).to_pylist() for name, at in rows.items()}


def _encode(column: Column, series: pd.Series, same_dialect: bool) -> Iterable[np.ndarray]:
    if column.kind == "category":
        return [category_codes(series, column.vocabulary)]
    if column.kind == "text":
        cells, rows = distinct(as_text(series))
        texts = ("" if cell.lower() in MISSING else cell for cell in cells.to_pylist())
        coded = (code_words(text, column.word_codes, column.width) for text in texts)
        return np.fromiter(coded, (np.float64, (column.width,)), len(cells))[rows].T
    if column.kind == "number":
        parsed = parse_numbers(series, column.convention if same_dialect else None)
        return [parsed.require(series, "number")]
    return date_parts(parse_dates(series, column.convention).require(series, "date"), column.levels)


def _frame(schema: Schema, data: Any) -> pd.DataFrame:
    """Return the data under names that the schema knows."""
    table = as_table(data)
    if schema.first_index is not None and "first_index" in table.frame.attrs:
        # A LIBSVM file leaves out its zeros, even whole columns of them.
        indices = [int(c.name[1:]) for c in schema.columns if c.name != libsvm.LABEL]
        width = max(indices, default=0) + 1
        features = libsvm.indexed_features(table, 0, width).toarray()
        frame = pd.DataFrame(features, columns=feature_names(0, width))
        return frame.assign(**{libsvm.LABEL: table.frame[libsvm.LABEL]})
    frame = table.frame if table.sparse is None else pd.DataFrame(table.sparse.toarray())
    # A model that was trained on a bare array can only go by position.
    foreign = schema.unnamed and schema.columns[0].name not in frame and frame.shape[1] == len(schema.inputs)
    if has_names(data) and not foreign:
        return frame
    _require_width(frame.shape[1], len(schema.inputs))
    return frame.set_axis(schema.inputs, axis=1)


def _sparse_matrix(schema: Schema, table: Table) -> Any:
    if table.sparse is None and "first_index" not in table.frame.attrs:
        frame = table.frame.drop(columns=[libsvm.LABEL, libsvm.QUERY], errors="ignore")
        _require_width(frame.shape[1], schema.sparse_width)
        frame = frame[schema.names] if set(frame.columns) == set(schema.names) else frame
        table = Table(pd.DataFrame(), np.column_stack([numbers(column) for _, column in frame.items()]))
    features = libsvm.indexed_features(table, schema.first_index or 0, schema.sparse_width)
    if (faulty := ~np.isfinite(features.data)).any():
        entry = faulty.argmax()
        row = np.searchsorted(features.indptr, entry, side="right")
        raise InputError(
            f"Row {row:,} has a missing or infinite value in {schema.names[features.indices[entry]]!r}, "
            "which sparse data cannot hold."
        )
    return features


def _require_width(found: int, expected: int | None) -> None:
    if found != expected:
        raise InputError(f"The data have {found:,} features, but the model was trained on {expected:,}.")
