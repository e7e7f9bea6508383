"""The parts of dates that come as ISO text, in UTC."""

import re

import numpy as np

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.tables.spellings import NOT_A_VALUE

ISO_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?"
DAY = 86_400
# Days in 400 years, and from 1 March of the year 0 to 1970.
ERA, EPOCH = 146_097, 719_468


def date_parts(text: Tensor, parts: list[str]) -> Tensor:
    """(rows, parts), with NaN for a missing date."""
    missing = text.op("RegexFullMatch", pattern=any_of(NOT_A_VALUE))
    # Any other text must stop the run, as it does here where it is cast to a number.
    text = text.op("RegexFullMatch", pattern=ISO_DATE).op("Where", text, "not an ISO date-01-01")
    microseconds = (_seconds(missing.op("Where", "1970-01-01", text)) * 1e6).op("Round")
    days = _quotient(microseconds, DAY * 1e6)
    month, day = _month_and_day(days)
    known = {
        "days": microseconds / (DAY * 1e6),
        "month": month,
        "day": day,
        "weekday": days + 3 - 7 * _quotient(days + 3, 7),
        "hour": _quotient(microseconds, 3600e6) - 24 * days,
    }
    return missing.with_axis(1).where(np.nan, concatenate(known[part].with_axis(1) for part in parts))


def any_of(marks: frozenset[str]) -> str:
    """A pattern for these words, in any case and with any padding."""
    return rf"(?i)\s*({'|'.join(map(re.escape, sorted(marks)))})\s*"


def _pieces(text: Tensor, mark: str, *defaults: str) -> list[Tensor]:
    """The text up to a mark, and as many further pieces as there are defaults for absent ones."""
    padded = text.op("StringConcat", mark + mark.join(defaults))
    pieces, _ = text.graph.outputs(2, "StringSplit", padded, delimiter=mark)
    # With no rows there would be no columns to take.
    pieces = concatenate([pieces, text.each_row(np.array(["0", *defaults]))])
    return [pieces.take(place) for place in range(len(defaults) + 1)]


def _clock(text: Tensor) -> Tensor:
    hours, minutes, seconds = (piece.doubles() for piece in _pieces(text, ":", "0", "0"))
    return hours * 3600 + minutes * 60 + seconds


def _seconds(text: Tensor) -> Tensor:
    text, _ = _pieces(text, "Z", "0")
    text, ahead = _pieces(text, "+", "0")
    year, month, rest, behind = _pieces(text, "-", "0", "0", "0")
    rest, after_t = _pieces(rest, "T", "0")
    day, after_space = _pieces(rest, " ", "0")
    time = _clock(after_t) + _clock(after_space) - _clock(ahead) + _clock(behind)
    return _days(year.doubles(), month.doubles(), day.doubles()) * DAY + time


def _quotient(number: Tensor, divisor: float) -> Tensor:
    return (number / divisor).op("Floor")


def _days(year: Tensor, month: Tensor, day: Tensor) -> Tensor:
    """Years are counted from March, which puts a leap day last. Five months from there take 153 days."""
    early = (month < 3).doubles()
    year, month = year - early, month - 3 + 12 * early
    leap_days = _quotient(year, 4) - _quotient(year, 100) + _quotient(year, 400)
    return 365 * year + leap_days + _quotient(153 * month + 2, 5) + day - (1 + EPOCH)


def _month_and_day(days: Tensor) -> tuple[Tensor, Tensor]:
    """Undo `_days`."""
    of_era = days + EPOCH - ERA * _quotient(days + EPOCH, ERA)
    leap_days = _quotient(of_era, 1460) - _quotient(of_era, 36_524) + _quotient(of_era, ERA - 1)
    year = _quotient(of_era - leap_days, 365)
    of_year = of_era - (365 * year + _quotient(year, 4) - _quotient(year, 100))
    month = _quotient(5 * of_year + 2, 153)
    return month + (month < 10).where(3, -9), of_year - _quotient(153 * month + 2, 5) + 1
