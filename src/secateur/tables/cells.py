"""Cells as text or numbers. A spelling with two readings is settled by evidence, or refused."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from secateur.errors import InputError
from secateur.tables.spellings import NOT_A_VALUE

MOSTLY = 0.8  # From this share of numbers or dates on, the other cells are mistakes and not categories.

_GAP = r" '\x{a0}\x{202f}\x{2009}\x{2019}"
_NUMBER = r"^[+-]?((\d+|{grouped})({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?$"
_WITH_POINT = _NUMBER.format(mark=r"\.", grouped=rf"[1-9]\d?\d?([,{_GAP}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}")
_WITH_COMMA = _NUMBER.format(mark=",", grouped=rf"[1-9]\d?\d?([.{_GAP}]\d{{3}})+")
_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?,? \+?)?(?P<minus>-?)(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?\pZ?(?P<half>[aApP][mM])?$"
)


@dataclass(frozen=True)
class Parsed:
    """A column read as numbers, or as dates in seconds since 1970."""

    values: np.ndarray  # NaN where a cell is missing or stray
    stray: np.ndarray  # True where a cell holds something else
    convention: Any = None  # the decimal mark, or whether the day comes first, if that is known
    doubt: str = ""  # why `values` cannot be trusted, if a cell has two readings

    @property
    def share(self) -> float:
        """The part of the filled cells that could be read."""
        read = int(np.count_nonzero(~np.isnan(self.values)))
        return read / max(1, read + int(np.count_nonzero(self.stray)))

    def require(self, series: pd.Series, kind: str, advice: str = "") -> np.ndarray:
        """Return the values, or raise an InputError that names the first cell at fault."""
        if self.stray.any():
            raise InputError(
                f"{locate(series, self.stray)}, which is not a {kind}. Correct or empty such cells "
                f"({np.count_nonzero(self.stray):,} found){advice}."
            )
        if self.doubt:
            raise InputError(self.doubt)
        if (infinite := np.isinf(self.values)).any():
            raise InputError(f"{locate(series, infinite)}, which is infinite. Correct or empty such cells.")
        return self.values


def locate(series: pd.Series, faulty: np.ndarray) -> str:
    """Begin a message about the first faulty cell."""
    position = int(faulty.argmax())
    column = "The column" if series.name is None else f"Column {series.name!r}"
    cell = series.iloc[position]
    content = "no value" if pd.isna(cell) is True else repr(str(cell)[:60])
    return f"{column} has {content} in {_row_name(series.attrs, position)}"


def _row_name(hints: Mapping[Any, Any], position: int) -> str:
    """Rows count from 1, below the header of their own file."""
    for file, rows in hints.get("parts", []):
        if position < rows:
            return f"row {position + 1:,} of {file}"
        position -= rows
    return f"row {position + 1 + hints.get('offset', 0):,}"


def as_text(series: pd.Series) -> pa.ChunkedArray:
    """Return any column as Arrow strings, null where it is missing."""
    # astype alone would decode bytes, and spell the category 1 as 1.0 in a column with gaps.
    if series.dtype == "category":
        codes = series.cat.codes.to_numpy()
        return as_text(pd.Series(series.cat.categories)).take(pa.array(codes, mask=codes < 0))
    if series.dtype == object:
        series = series.map(str, na_action="ignore")
    text = pa.array(series.astype("str"), pa.large_string())
    return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])


def distinct(text: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct cells, trimmed, and each row's position among them. A missing cell is ''."""
    coded = text.fill_null("").combine_chunks().dictionary_encode()
    return pc.utf8_trim_whitespace(coded.dictionary), coded.indices.to_numpy()


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def is_void(text: pa.Array) -> np.ndarray:
    return pc.is_in(pc.utf8_lower(text), pa.array(NOT_A_VALUE)).to_numpy(zero_copy_only=False)


def _cast(text: pa.ChunkedArray) -> np.ndarray | None:
    try:
        text[:50].cast(pa.float64())  # Arrow visits every cell before it reports a failure.
        return text.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def first_known(*choices: Any) -> Any:
    return next((choice for choice in choices if choice is not None), None)


def sole_convention(evidence: dict[Any, np.ndarray]) -> Any:
    """Return the one convention that has evidence, or None."""
    shown = [convention for convention, cells in evidence.items() if cells.any()]
    return shown[0] if len(shown) == 1 else None


def _decimal_evidence(text: pa.Array) -> tuple[np.ndarray, np.ndarray, str | None]:
    point, comma = matches(text, _WITH_POINT), matches(text, _WITH_COMMA)
    return point, comma, sole_convention({".": point & ~comma, ",": comma & ~point})


def shown_decimal(text: pa.Array) -> str | None:
    """Return the decimal mark that these cells show, or None if they do not say."""
    return _decimal_evidence(text)[2]


def parse_numbers(series: pd.Series, usual: str | None = None) -> Parsed:
    """Read numbers. 1,234 follows the option, else the column, else the file, else the `usual` mark."""
    values, text = _typed_numbers(series)
    if text is None:
        return Parsed(values, np.zeros(len(series), bool))
    parsed = _spelt_numbers(text, usual)
    if values is None:
        return parsed
    return replace(parsed, values=np.where(np.isnan(values), parsed.values, values))


def _typed_numbers(series: pd.Series) -> tuple[Any, pd.Series | None]:
    """Split a column into the numbers that need no reading and the other cells. Either may be None.

    Durations and times of day are numbers of seconds.
    """
    if series.dtype == "category":
        series = series.astype(object)
    if series.dtype.kind in "biuf":
        return series.to_numpy(np.float64, na_value=np.nan), None
    if series.dtype.kind == "m":
        return series.dt.total_seconds().to_numpy(np.float64, na_value=np.nan), None
    if series.dtype.kind == "M" or (kind := pd.api.types.infer_dtype(series)) == "string":
        return None, series
    if kind in ("floating", "integer", "mixed-integer-float", "decimal"):
        with suppress(OverflowError):
            return series.astype(object).to_numpy(np.float64, na_value=np.nan), None
    values = np.array([_typed_number(cell) for cell in series], np.float64)
    return values, series.astype(object).where(np.isnan(values))


def _typed_number(cell: Any) -> float:
    if isinstance(cell, timedelta | np.timedelta64):
        return pd.Timedelta(cell).total_seconds()
    if isinstance(cell, time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    try:
        return float(cell) if isinstance(cell, Real | Decimal | np.bool_) else np.nan
    except OverflowError:
        return np.inf


def _spelt_numbers(series: pd.Series, usual: str | None) -> Parsed:
    none = np.zeros(len(series), bool)
    hints = series.attrs
    text = as_text(series)
    expected = first_known(hints.get("decimal"), hints.get("seen_decimal"), usual)
    # Semicolons are the sign of countries where 1.234 is over a thousand.
    points_are_plain = expected == "." or (expected is None and hints.get("separator") != ";")
    if points_are_plain and (values := _cast(text)) is not None:
        return Parsed(values, none, expected)
    if expected == "," and not pc.any(pc.match_substring(text, ".")).as_py():
        values = _cast(pc.replace_substring(text, ",", "."))
        if values is not None:
            return Parsed(values, none, expected)

    cells, rows = distinct(text)
    bare = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    percent = matches(bare, r"^[^eE]*%$")
    bare = pc.replace_substring_regex(bare, r"^([(+-]?)\p{Sc}\pZ?|\pZ?[%\p{Sc}]$", r"\1")
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1")  # Accountants write -5 as (5).
    point, comma, shown = _decimal_evidence(bare)
    mark = first_known(hints.get("decimal"), shown, expected)
    doubt = ""
    unsure = point & comma & matches(bare, "," if points_are_plain else "[.,]")
    if mark is None and unsure.any():
        doubt = (
            f"{locate(series, unsure[rows])}, where the mark could set off decimals or thousands. "
            "Set the option decimal to '.' or ','."
        )
    comma &= ~point | (mark == ",")
    plain = pc.if_else(
        comma,
        pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", "."),
        pc.replace_substring(bare, ",", ""),
    )
    plain = pc.replace_substring_regex(plain, f"[{_GAP}]", "")
    if percent.any():
        plain = pc.if_else(percent, pc.replace_substring_regex(plain, "(.)$", r"\1e-2"), plain)
    readable = point | comma | matches(bare, r"(?i)^[+-]?inf(inity)?$")
    values = np.full(len(cells), np.nan)
    values[readable] = plain.filter(readable).cast(pa.float64()).to_numpy()
    if (clock := matches(cells, _CLOCK)).any():
        values[clock] = _clock_seconds(cells.filter(clock))
    readable |= clock
    return Parsed(values[rows], (~readable & ~is_void(cells))[rows], mark, doubt)


def _clock_seconds(cells: pa.Array) -> np.ndarray:
    """Read times of day and durations, as a sheet or a data frame saves them in a text file."""
    parts = pc.extract_regex(cells, _CLOCK)
    days, hours, minutes, seconds = (
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()).to_numpy()
        for name in ("days", "hours", "minutes", "seconds")
    )
    half = parts.field("half")
    hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[pP]"), hours)
    sign = np.where(matches(parts.field("minus"), "-"), -1, 1)
    return 86_400 * days + sign * (3600 * hours + 60 * minutes + seconds)


def numbers(series: pd.Series) -> np.ndarray:
    """Return a column as floats, NaN where it is empty. Text and infinities are an InputError."""
    return parse_numbers(series).require(series, "number").copy()  # Arrow and pandas lend read-only views.
