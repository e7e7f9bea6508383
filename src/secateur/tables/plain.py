"""Dicts, lists and arrays of ordinary values as a schema's matrix, quickly and without pandas.

Nothing is guessed here. At the first value that needs more thought, `Unusual` sends all the data to the
full reader in `columns`, which also words the errors.
"""

import math
import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.tables.spellings import MISSING, NOT_A_VALUE
from secateur.tables.words import code_words

if TYPE_CHECKING:
    from secateur.tables.schema import Column, Schema

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_NUMBER_TYPES = (int, float, np.integer, np.floating, np.bool_)
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)

# From a cell to its number, or to a list of numbers where the cell fills several columns of the matrix.
CellReader = Callable[[Any], Any]


class Unusual(Exception):
    """The data are for the full reader."""


def holds_columns(data: Mapping[Any, Any]) -> bool:
    """Tell a dict with a column under each name from a dict that is one row."""
    for value in data.values():
        if isinstance(value, str | bytes) or not hasattr(value, "__len__"):
            return False
    return True


class PlainReader:
    """A schema's columns, each with the function that reads one of its cells."""

    def __init__(self, schema: "Schema") -> None:
        self.schema = schema
        self.readers = [(column.name, _cell_reader(column)) for column in schema.columns]
        self.spreads = any(column.kind not in ("number", "category") for column in schema.columns)
        position = {name: at for at, name in enumerate(schema.inputs)}
        self.positions = [position[column.name] for column in schema.columns]
        self.all_numbers = all(column.kind == "number" for column in schema.columns)

    def matrix(self, data: Any) -> np.ndarray:
        if self.schema.sparse_width is not None:
            raise Unusual
        if type(data) is list and len(data) == 1 and type(data[0]) is dict:
            return self._row(data[0])
        if type(data) is dict and not holds_columns(data):
            return self._row(data)
        if self.all_numbers and type(data) is np.ndarray and data.dtype.kind in "biuf":
            self._require_shape(data)
            return _finite(data[:, self.positions])
        cells = self.cells(data)
        rows = len(cells[self.readers[0][0]])
        matrix = np.empty((rows, len(self.schema.sources)), order="F")
        at = 0
        for column, (name, read) in zip(self.schema.columns, self.readers, strict=True):
            width = len(column.names)
            matrix[:, at : at + width] = _read_column(column, cells[name], read).reshape(rows, width)
            at += width
        return matrix

    def _row(self, row: dict[Any, Any]) -> np.ndarray:
        try:
            values = [read(row[name]) for name, read in self.readers]
        except KeyError:
            found = self._find(row)
            values = [read(row[name]) for name, (_, read) in zip(found, self.readers, strict=True)]
        if self.spreads:
            parts, values = values, []
            for part in parts:
                if type(part) is list:
                    values += part
                else:
                    values.append(part)
        return np.array([values], np.float64)

    def cells(self, data: Any) -> dict[str, Any]:
        """Return the cells of each of the schema's columns."""
        columns: list[Any]
        if type(data) is dict and not holds_columns(data):
            data = [data]
        if type(data) is dict:
            columns = [data[name] for name in self._find(data)]
            lengths = {len(column) for column in data.values()}
            if len(lengths) > 1 or any(type(column) not in (list, tuple, np.ndarray) for column in columns):
                raise Unusual
        elif type(data) is list and data and all(type(row) is dict for row in data):
            found = self._find(dict.fromkeys(chain.from_iterable(data)))
            columns = [[row.get(name) for row in data] for name in found]
        elif type(data) in (np.ndarray, list):
            array = data if type(data) is np.ndarray else np.asarray(data, object)
            self._require_shape(array)
            columns = [array[:, at] for at in self.positions]
        else:
            raise Unusual
        return {name: column for (name, _), column in zip(self.readers, columns, strict=True)}

    def _find(self, present: Mapping[Any, Any]) -> list[str]:
        by_position = self.schema.unnamed and self.readers[0][0] not in present
        if by_position or any(type(name) is not str for name in present):
            raise Unusual
        return self.schema.find(present)

    def _require_shape(self, array: np.ndarray) -> None:
        if array.ndim != 2 or array.shape[1] != len(self.schema.inputs):
            raise Unusual


def _read_column(column: "Column", cells: Any, read: CellReader) -> np.ndarray:
    if isinstance(cells, np.ndarray):
        if cells.ndim != 1:
            raise Unusual
        if cells.dtype.kind in "biuf":
            if column.kind == "number":
                return _finite(cells)
            values, rows = np.unique(cells, return_inverse=True)
            return np.array([read(value) for value in values], np.float64)[rows]
        if cells.dtype.kind == "M" and column.kind == "date":
            cells = cells.astype("datetime64[us]")
        elif cells.dtype.kind not in "OU":
            raise Unusual
        cells = cells.tolist()
    return np.array([read(cell) for cell in cells], np.float64)


def _finite(numbers: np.ndarray) -> np.ndarray:
    if np.isinf(numbers).any():
        raise Unusual
    return numbers.astype(np.float64, copy=False)


def _cell_reader(column: "Column") -> CellReader:
    if column.kind == "number":
        return _number_beside_commas if column.convention == "," else _number
    return {"category": _category_reader, "date": _date_reader, "text": _text_reader}[column.kind](column)


def _number(cell: Any) -> float:
    # The difference is NaN for an infinite number, as for a missing one.
    if type(cell) is float and cell - cell == 0:
        return cell
    if cell is None:
        return math.nan
    if isinstance(cell, str):
        if not _NUMBER.fullmatch(cell):
            return _void(cell)
    elif not isinstance(cell, _NUMBER_TYPES) or type(cell) is np.timedelta64:
        raise Unusual
    try:
        number = float(cell)
    except OverflowError:
        raise Unusual from None
    if math.isinf(number):
        raise Unusual
    return number


def _number_beside_commas(cell: Any) -> float:
    """Where training had decimal commas, a point in text may set off thousands."""
    if isinstance(cell, str) and "." in cell:
        raise Unusual
    return _number(cell)


def _void(cell: Any) -> float:
    """Return NaN for a cell that stands for no number or date."""
    if isinstance(cell, str):
        if cell.strip().lower() in NOT_A_VALUE:
            return math.nan
    elif cell is None or (isinstance(cell, float | np.floating) and math.isnan(cell)):
        return math.nan
    raise Unusual


def _category_reader(column: "Column") -> CellReader:
    exact, code = column.vocabulary.exact, column.vocabulary.code

    def read(cell: Any) -> float:
        if isinstance(cell, str):
            return exact[cell] if cell in exact else code(cell)
        if isinstance(cell, _NUMBER_TYPES) and cell == cell:
            return code(str(cell))
        return _void(cell)

    return read


def _text_reader(column: "Column") -> CellReader:
    codes, width = column.word_codes, column.width

    def read(cell: Any) -> list[float]:
        if isinstance(cell, str) and cell.strip().lower() not in MISSING:
            return code_words(cell, codes, width)
        return [_void(cell)] * width

    return read


def _date_reader(column: "Column") -> CellReader:
    def read(cell: Any) -> list[float]:
        try:
            if isinstance(cell, str) and _ISO_DATE.fullmatch(cell):
                cell = datetime.fromisoformat(cell)
            if not isinstance(cell, date):
                return [_void(cell)] * len(column.levels)
            parts = _date_parts(cell)
        except (ValueError, OverflowError):
            raise Unusual from None
        return [parts[part] for part in column.levels]

    return read


def _date_parts(day: date) -> dict[str, float]:
    if isinstance(day, datetime):
        moment = datetime.combine(day.date(), day.timetz())
        if moment.tzinfo is not None:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    else:
        moment = datetime(day.year, day.month, day.day)
    # The full reader holds a date as a float of seconds, so round as it does.
    seconds = float((moment - _EPOCH) // _MICROSECOND) / 1e6
    microseconds = round(seconds * 1e6)
    moment = _EPOCH + microseconds * _MICROSECOND
    return {
        "days": microseconds / 86_400e6,
        "month": moment.month,
        "day": moment.day,
        "weekday": moment.weekday(),
        "hour": moment.hour,
    }
