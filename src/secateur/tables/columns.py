"""The type of each feature column, decided once in training, and the matrix of numbers that follows."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.tables import libsvm
from secateur.tables.categories import category_codes, count_categories
from secateur.tables.cells import (
    BLANKS,
    MISSING_WORDS,
    MOSTLY,
    locate,
    numbers,
    ordering,
    parse_dates,
    parse_numbers,
)
from secateur.tables.table import Table, find_column, listing, match_column, require_distinct

__all__ = ["Column", "Schema", "find_column", "numbers", "ordering"]

MAX_CATEGORIES = 255
MISSING = BLANKS | MISSING_WORDS
DATE_PARTS = {
    "days": lambda moments: (moments.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D"),
    "month": lambda moments: moments.month,
    "day": lambda moments: moments.day,
    "weekday": lambda moments: moments.day_of_week,
    "hour": lambda moments: moments.hour,
}


@dataclass(frozen=True)
class Column:
    """One input column. `levels` holds a category's vocabulary, or the parts of a date that are used."""

    name: str
    kind: str  # number, date or category
    levels: list[str] = field(default_factory=list)
    convention: Any = None  # the decimal mark, or whether the day comes first

    @property
    def names(self) -> list[str]:
        return [f"{self.name} ({part})" for part in self.levels] if self.kind == "date" else [self.name]

    def encode(self, series: pd.Series, same_dialect: bool) -> list[np.ndarray]:
        if self.kind == "category":
            return [category_codes(series, self.levels, MISSING)]
        if self.kind == "number":
            parsed = parse_numbers(series, self.convention if same_dialect else None)
            return [parsed.require(series, "number")]
        return _date_parts(parse_dates(series, self.convention).require(series, "date"), self.levels)


@dataclass(frozen=True)
class Schema:
    """How to turn a table's features into numbers. It never looks at labels."""

    columns: list[Column]
    inputs: list[str]  # Every feature column in training, dropped or not: the order of a bare array.
    separator: str | None = None
    sparse_width: int | None = None
    first_index: int | None = None
    notes: list[str] = field(default_factory=list, compare=False)

    @classmethod
    def infer(cls, table: Any, exclude: Iterable[Any] = (), categorical: Iterable[Any] = ()) -> Self:
        """Type the columns of a Table, DataFrame, array or sparse matrix, apart from those in `exclude`."""
        table = _as_table(table)
        frame, hints = table.frame, table.frame.attrs
        if table.sparse is not None:
            return cls([], [], sparse_width=table.sparse.shape[1], first_index=hints.get("first_index", 1))
        excluded = {find_column(str(name), frame.columns) for name in exclude}
        declared = {find_column(str(name), frame.columns) for name in categorical}
        declared.update(hints.get("categorical", []))
        inputs = [name for name in frame.columns if name not in excluded]
        notes: list[str] = []
        found = {name: _infer_column(frame[name], name in declared, notes) for name in inputs}
        columns = [column for column in found.values() if isinstance(column, Column)]
        for reason in sorted({reason for reason in found.values() if isinstance(reason, str)}):
            notes.append(f"Left out as {reason}: {listing(name for name in found if found[name] == reason)}.")
        if not columns:
            raise InputError(" ".join([f"No feature column varies over the {len(frame):,} rows.", *notes]))
        for kind, plural in (("category", "categories"), ("date", "dates")):
            if names := [column.name for column in columns if column.kind == kind]:
                notes.append(f"Read as {plural}: {listing(names)}.")
        return cls(columns, inputs, hints.get("separator"), None, hints.get("first_index"), notes)

    @property
    def names(self) -> list[str]:
        """The names of the matrix's columns."""
        if self.sparse_width is not None:
            return libsvm.feature_names(self.first_index or 0, self.sparse_width)
        return [name for column in self.columns for name in column.names]

    @property
    def sources(self) -> list[Column]:
        """The input column behind each column of a dense matrix."""
        return [column for column in self.columns for _ in column.names]

    @property
    def categories(self) -> dict[int, list[str]]:
        """The vocabulary of each matrix column that holds codes."""
        return {at: column.levels for at, column in enumerate(self.sources) if column.kind == "category"}

    def matrix(self, table: Any) -> Any:
        """Return rows x `names` as float64, or as CSR if training was sparse. Missing values are NaN."""
        if self.sparse_width is not None:
            return self._sparse_matrix(table)
        frame = self._frame(table)
        present = list(frame.columns)
        # A column that has its exact name cannot also stand in for one that differs in case.
        spare = sorted(set(present) - set(self.inputs))
        found = [match_column(c.name, [c.name] if c.name in frame else spare) for c in self.columns]
        if absent := [c.name for c, name in zip(self.columns, found, strict=True) if name is None]:
            raise InputError(
                f"The data lack columns that the model needs: {listing(absent, 20)}. "
                f"They have {listing(present)}."
            )
        same_dialect = frame.attrs.get("separator", self.separator) == self.separator
        encoded = np.empty((len(frame), len(self.sources)), order="F")
        at = 0
        for column, name in zip(self.columns, found, strict=True):
            for values in column.encode(frame[name], same_dialect):
                encoded[:, at] = values
                at += 1
        return encoded

    def _frame(self, data: Any) -> pd.DataFrame:
        table = _as_table(data)
        if self.first_index is not None and "first_index" in table.frame.attrs:
            width = max(int(column.name[1:]) for column in self.columns) + 1
            features = libsvm.indexed_features(table, 0, width).toarray()
            return pd.DataFrame(features, columns=libsvm.feature_names(0, width))
        frame = table.frame if table.sparse is None else pd.DataFrame(table.sparse.toarray())
        unnamed = self.inputs == _array_names(len(self.inputs)) and self.columns[0].name not in frame
        if isinstance(data, Table | pd.DataFrame) and not (unnamed and frame.shape[1] == len(self.inputs)):
            return frame
        _require_width(frame.shape[1], len(self.inputs))
        return frame.set_axis(self.inputs, axis=1)

    def _sparse_matrix(self, data: Any) -> Any:
        table = _as_table(data)
        if table.sparse is None and "first_index" not in table.frame.attrs:
            frame = table.frame.drop(columns=libsvm.LABEL, errors="ignore")
            _require_width(frame.shape[1], self.sparse_width)
            frame = frame[self.names] if set(frame.columns) == set(self.names) else frame
            table = Table(pd.DataFrame(), np.column_stack([numbers(column) for _, column in frame.items()]))
        features = libsvm.indexed_features(table, self.first_index or 0, self.sparse_width)
        if (faulty := ~np.isfinite(features.data)).any():
            row = np.searchsorted(features.indptr, faulty.argmax(), side="right")
            raise InputError(f"Row {row:,} has a missing or infinite value, which sparse data cannot hold.")
        return features

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(**{**saved, "columns": [Column(**column) for column in saved["columns"]]})


def _array_names(width: int) -> list[str]:
    return [f"x{at}" for at in range(width)]


def _require_width(found: int, expected: int | None) -> None:
    if found != expected:
        raise InputError(f"The data have {found:,} features, but the model was trained on {expected:,}.")


def _as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        names = [str(name) for name in data.columns]
        require_distinct(names)
        return Table(data.set_axis(names, axis=1))
    if hasattr(data, "tocsr"):
        return Table(pd.DataFrame(), data.tocsr())
    array = data if isinstance(data, np.ndarray) else np.asarray(data, dtype=object)
    if array.ndim != 2:
        raise InputError(f"Expected a table of rows and columns, not an array of shape {array.shape}.")
    return Table(pd.DataFrame(array, columns=_array_names(array.shape[1]), copy=False).infer_objects())


def _date_parts(seconds: np.ndarray, parts: Iterable[str]) -> list[np.ndarray]:
    moments = pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"))
    return [np.asarray(DATE_PARTS[part](moments), np.float64) for part in parts]


def _varies(values: np.ndarray) -> bool:
    """One value among gaps counts, since being filled in can be the signal."""
    gaps = np.isnan(values)
    return not gaps.all() and bool(gaps.any() or values.min() < values.max())


def _infer_column(series: pd.Series, declared: bool, notes: list[str]) -> Column | str:
    """Return the column's type, or the reason to leave it out."""
    name, useless = str(series.name), "constant or empty"
    # Booleans are categories so that they match the words true and false in a text file.
    if declared or series.dtype == "category" or series.dtype.kind == "b":
        return _infer_category(series, notes) or useless
    advice = ", or name the column in the option categorical"
    parsed = parse_numbers(series)
    if series.dtype.kind != "M" and (parsed.share >= MOSTLY or not parsed.stray.any()):
        values = parsed.require(series, "number", advice)
        return Column(name, "number", convention=parsed.convention) if _varies(values) else useless
    dates = parse_dates(series)
    if dates.share >= MOSTLY or not dates.stray.any():
        parts = _date_parts(dates.require(series, "date", advice), DATE_PARTS)
        used = [part for part, values in zip(DATE_PARTS, parts, strict=True) if _varies(values)]
        return Column(name, "date", used, dates.convention) if used else useless
    closer = max(parsed, dates, key=lambda reading: reading.share)
    if closer.share >= 0.3:
        kind = "numbers" if closer is parsed else "dates"
        notes.append(f"{locate(series, closer.stray)} among {kind}, so all its values count as categories.")
    return _infer_category(series, notes) or useless


def _infer_category(series: pd.Series, notes: list[str]) -> Column | str | None:
    counts, merged = count_categories(series, MISSING)
    if not counts or max(counts.values()) == len(series):
        return None
    levels = list(counts)
    if len(levels) > MAX_CATEGORIES:
        levels = [level for level, count in counts.most_common(MAX_CATEGORIES) if count > 1]
        if not levels:
            return "ids or free text, different in every row"
        notes.append(
            f"Column {series.name!r} has {len(counts):,} different values. "
            f"The {len(levels)} commonest are categories, and the rest count as unseen."
        )
    notes += merged
    return Column(str(series.name), "category", sorted(levels))
