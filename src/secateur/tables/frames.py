"""Data that are already in memory, in whatever container, as a Table."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from secateur.errors import InputError
from secateur.tables.plain import holds_columns
from secateur.tables.table import Table, array_names, require_distinct


def has_names(data: Any) -> bool:
    """Tell whether the data name their columns, unlike an array, a list of lists or a sparse matrix."""
    if isinstance(data, Table | pd.DataFrame | Mapping) or hasattr(data, "__arrow_c_stream__"):
        return not isinstance(data, pd.Series)
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(row, Mapping) for row in data)
    return isinstance(data, np.ndarray) and data.dtype.names is not None


def as_table(data: Any) -> Table:
    """Columns without names are called x0, x1 and so on. A pandas frame keeps its index."""
    if isinstance(data, Table):
        return data
    if hasattr(data, "tocsr"):
        return Table(pd.DataFrame(), data.tocsr())
    if has_names(data):
        frame = _named_frame(data)
        names = [str(name) for name in frame.columns]
        require_distinct(names)
        return Table(frame.set_axis(names, axis=1))
    array = data if isinstance(data, np.ndarray) else np.asarray(data, dtype=object)
    if array.ndim != 2:
        raise InputError(f"Expected a table of rows and columns, not an array of shape {array.shape}.")
    kind = object if array.dtype == object else None
    return Table(pd.DataFrame(array, columns=array_names(array.shape[1]), dtype=kind, copy=False))


def _named_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data)
    if hasattr(data, "__arrow_c_stream__"):
        try:
            table = pa.table(data)
        except pa.ArrowException as error:
            raise InputError(f"Expected a table of rows and columns ({error}).") from error
        return arrow_frame(table)
    if isinstance(data, Mapping) and holds_columns(data):
        return _column_frame(data)
    rows = [data] if isinstance(data, Mapping) else data
    names = dict.fromkeys(chain.from_iterable(rows))
    return _column_frame({name: [row.get(name) for row in rows] for name in names})


def _column_frame(columns: Mapping[Any, Any]) -> pd.DataFrame:
    first = next(iter(columns), None)
    for name, cells in columns.items():
        if len(cells) != len(columns[first]):
            raise InputError(
                f"Column {name!r} has {len(cells):,} values, but {first!r} has {len(columns[first]):,}."
            )
        if getattr(cells, "ndim", 1) != 1:
            raise InputError(f"Column {name!r} must be one column, not an array of shape {cells.shape}.")
    series = {name: _series(cells) for name, cells in columns.items()}
    # Rows are paired by position, unless every column labels them.
    if not all(isinstance(cells, pd.Series | Mapping) for cells in columns.values()):
        series = {name: column.reset_index(drop=True) for name, column in series.items()}
    return pd.DataFrame(series)


def _series(cells: Any) -> pd.Series:
    if isinstance(cells, pd.Series):
        return cells
    if hasattr(cells, "__arrow_c_stream__") or hasattr(cells, "__arrow_c_array__"):
        return arrow_frame(pa.table({"cells": pa.chunked_array(cells)}))["cells"]
    # Objects keep each cell's own type, where pandas would turn the code 1 beside a gap into 1.0.
    typed = getattr(cells, "dtype", object) != object  # noqa: E721
    return pd.Series(cells, dtype=None if typed else object)


def arrow_frame(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """Convert Arrow's columns, apart from an unnamed index that pandas stored among them."""
    require_distinct(table.schema.names)
    table = table.select([name for name in table.schema.names if not name.startswith("__index_level_")])
    for at, kind in enumerate(table.schema.types):
        # Arrow cannot hand pandas every kind of dictionary that polars makes.
        if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
            plain = pa.dictionary(pa.int32(), pa.large_string())
            table = table.set_column(at, table.schema.names[at], table.column(at).cast(plain))
    return table.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=_keep_whole)


def _keep_whole(kind: pa.DataType) -> Any:
    """A gap would otherwise turn long ids into rounded floats, and only in some batches."""
    if pa.types.is_integer(kind):
        return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
    return pd.BooleanDtype() if pa.types.is_boolean(kind) else None
