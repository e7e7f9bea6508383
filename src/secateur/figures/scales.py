"""Axes that span given values, with few and short enough ticks to be read on a phone."""

import math
from collections.abc import Iterable
from datetime import MAXYEAR, datetime

import numpy as np
from matplotlib.ticker import MaxNLocator

from secateur.figures.chart import Mark, Numbers, Scale

MARGIN = 0.04
# The letters that fit along a narrow axis, counting two between labels.
LETTERS = 36
YEAR = 365.2425
SUFFIXES = {1e9: "bn", 1e6: "m", 1e3: "k"}


def linear(label: str, values: Numbers, whole: bool = False, percent: bool = False) -> Scale:
    """`whole` keeps ticks to whole numbers. `percent` labels shares as percentages."""
    low, high = _span(values)
    for bins in (5, 4, 3, 2):
        locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
        places = [place for place in map(float, locator.tick_values(low, high)) if low <= place <= high]
        texts = [f"{text}%" for text in _texts(100 * np.array(places))] if percent else _texts(places)
        if sum(len(text) + 2 for text in texts) <= LETTERS:
            break
    return Scale(label, low, high, dict(zip(places, texts, strict=True)))


def across(label: str, marks: Iterable[Mark], *also: float, whole: bool = False) -> Scale:
    """Spanning the marks' x."""
    return linear(label, np.concatenate([also, *(mark.x for mark in marks)]), whole)


def upward(label: str, marks: Iterable[Mark], *also: float, whole: bool = False) -> Scale:
    """Spanning the marks' y."""
    return linear(label, np.concatenate([also, *(mark.y for mark in marks)]), whole)


def labelled(label: str, ticks: dict[float, str]) -> Scale:
    """Spanning the places of `ticks`, and showing as many of their texts as there is room for."""
    low, high = _span(list(ticks))
    shown: dict[float, str] = {}
    free_below = math.inf
    for place in sorted(ticks, reverse=True):
        half = (len(ticks[place]) + 2) / 2 * (high - low) / LETTERS
        if place + half <= free_below:
            shown[place], free_below = ticks[place], place - half
    return Scale(label, low, high, shown)


def logarithmic(label: str, values: Iterable[float]) -> Scale:
    """For marks at the natural logs of the values, which are also its ticks."""
    return labelled(label, {math.log(value): short(value) for value in values})


def dates(label: str, days: Numbers) -> Scale:
    """For marks at `day_number`s. Ticks keep away from the ends, where a whole date has no room."""
    first, last = min(days), max(days)
    low, high = _span(days) if last > first else (first - 1, last + 1)
    if last - first > 3 * YEAR:
        years = linear("", [1 + low / YEAR, 1 + high / YEAR], whole=True).ticks
        texts = {
            day_number(datetime(int(year), 1, 1)): f"{year:.0f}" for year in years if 1 <= year <= MAXYEAR
        }
    else:
        places = np.floor(first + (last - first) * np.array([0.2, 0.8]) + 0.5)
        texts = {float(day): datetime.fromordinal(int(day)).date().isoformat() for day in places}
    return Scale(label, low, high, {day: text for day, text in texts.items() if low <= day <= high})


def day_number(moment: datetime) -> float:
    return moment.toordinal() + (moment.hour + moment.minute / 60) / 24


def short(value: float) -> str:
    """Three digits, for a label."""
    for unit, suffix in SUFFIXES.items():
        if max(unit, 1e4) <= abs(value) < 1e12:
            return f"{value / unit:.3g}{suffix}" if abs(value) < 999 * unit else f"{value / unit:.0f}{suffix}"
    return f"{value:.0f}" if 100 <= abs(value) < 1e4 else f"{value:z.3g}"


def rounded(value: float, largest: float) -> str:
    """In the unit and with the decimals that give `largest` two digits, so that numbers line up."""
    unit = next((unit for unit in SUFFIXES if largest >= unit), 1)
    decimals = max(0, 1 - math.floor(math.log10(largest / unit)))
    return f"{value / unit:z.{decimals}f}{SUFFIXES.get(unit, '')}"


def _span(values: Numbers) -> tuple[float, float]:
    finite = np.asarray(values, dtype=float)[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    equal = math.isclose(low, high, rel_tol=1e-9)
    margin = 0.1 * (abs(high) or 1) if equal else MARGIN * (high - low)
    return low - margin, high + margin


def _texts(places: Numbers) -> list[str]:
    """Evenly spaced round numbers, in one unit and with the decimals that tell them apart."""
    largest = max(map(abs, places), default=0)
    step = places[1] - places[0] if len(places) > 1 else largest or 1
    if largest >= 1e12 or 0 < largest < 1e-4:
        return [f"{place:z.10g}" for place in places]
    unit = next((unit for unit in SUFFIXES if largest >= max(unit, 1e4) and step > unit / 11), 1)
    decimals = max(0, -math.floor(math.log10(step / unit) + 1e-6))
    return [f"{place / unit:z.{decimals}f}{SUFFIXES.get(unit, '') if place else ''}" for place in places]
