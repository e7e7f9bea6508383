"""Cells as dates. An order of day and month is settled by evidence, or refused."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from secateur.errors import InputError
from secateur.tables.cells import (
    Parsed,
    as_text,
    distinct,
    first_known,
    is_void,
    locate,
    matches,
    parse_numbers,
    sole_convention,
)

_TIME = r"([T ,]+\d{1,2}:\d\d.*)?$"
_YEAR_FIRST = r"^\d{4}([-/.]\d\d?[-/.]\d\d?|-(0[1-9]|1[012]))" + _TIME
_YEAR_LAST = r"^(\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d)" + _TIME
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NAMED = rf"(?i)^([a-z]+,? )?(\d\d?\w*\.?[- ]{_MONTH}|{_MONTH} \d\d?\w*),?[- ](\d\d|\d{{4}})" + _TIME

DATE_PARTS = {
    "days": lambda moments: (moments.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D"),
    "month": lambda moments: moments.month,
    "day": lambda moments: moments.day,
    "weekday": lambda moments: moments.day_of_week,
    "hour": lambda moments: moments.hour,
}


def shown_day_first(text: pa.Array) -> bool | None:
    """Return whether these cells show that the day comes first, or None if they do not say."""
    dates = text.filter(matches(text, _YEAR_LAST))
    day = r"(1[3-9]|[23]\d)\D"
    return sole_convention({True: matches(dates, "^" + day), False: matches(dates, r"^\d+\D" + day)})


def parse_dates(series: pd.Series, usual: bool | None = None) -> Parsed:
    """Read dates, in UTC. 01/02/2024 follows the option, else the column, else the file, else `usual`."""
    if series.dtype.kind == "M":
        return Parsed(_seconds(series), np.zeros(len(series), bool))
    hints = series.attrs
    cells, rows = distinct(as_text(series))
    year_last = matches(cells, _YEAR_LAST)
    expected = first_known(hints.get("day_first"), hints.get("seen_day_first"), usual)
    day_first = first_known(hints.get("day_first"), shown_day_first(cells), expected)
    if day_first is None and matches(cells, r"^\d\d?\.\d\d?\.").any():
        day_first = True  # No country writes the month first with dots.
    doubt = ""
    # A later batch that overturns the order shows that the earlier ones were misread.
    overturned = hints.get("offset") and expected not in (None, day_first)
    if year_last.any() and (day_first is None or overturned):
        doubt = (
            f"{locate(series, year_last[rows])}, and it is unclear whether the day or the month comes "
            "first. Set the option day_first to true or false, or write dates as 2024-01-31."
        )

    # Moving the year to the front fixes the order, which pandas' dayfirst takes only as a hint.
    # Nanoseconds in one cell would make pandas refuse every year after 2262.
    iso = pc.replace_substring_regex(cells, r"(:\d\d\.\d{6})\d+", r"\1")
    if year_last.any():
        for years, century in ((r"69|[7-9]\d", "19"), (r"\d\d", "20")):
            iso = pc.replace_substring_regex(iso, rf"^(\d\d?[-/.]\d\d?[-/.])({years})\b", rf"\1{century}\2")
        order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
        iso = pc.replace_substring_regex(iso, r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", order)
    text = iso.to_pandas()
    values = np.full(len(cells), np.nan)
    numeric = year_last | matches(cells, _YEAR_FIRST)
    values[numeric] = _seconds(text[numeric], "ISO8601")
    worded = matches(cells, _NAMED) | (numeric & np.isnan(values) & matches(cells, r"(?i)(m|utc|gmt)$"))
    values[worded] = _seconds(text[worded], "mixed")
    return Parsed(values[rows], (np.isnan(values) & ~is_void(cells))[rows], day_first, doubt)


def _seconds(series: pd.Series, format: str | None = None) -> np.ndarray:
    moments = pd.to_datetime(series, format=format, utc=True, errors="coerce").dt.tz_localize(None)
    return (moments.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def date_parts(seconds: np.ndarray, parts: Iterable[str]) -> list[np.ndarray]:
    moments = pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"))
    return [np.asarray(DATE_PARTS[part](moments), np.float64) for part in parts]


def ordering(series: pd.Series) -> np.ndarray:
    """Return floats that sort as a column's dates or numbers do. Every row needs one."""
    parsed, kind = parse_numbers(series), "number or a date"
    if parsed.share < 0.5:
        parsed = parse_dates(series)
    values = parsed.require(series, kind)
    if (empty := np.isnan(values)).any():
        raise InputError(f"{locate(series, empty)}, but every row needs a date or a number to be ordered.")
    return values
