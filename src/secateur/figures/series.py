"""Rows of findings as marks."""

from typing import Any

import numpy as np

from secateur.evaluation.findings import Rows
from secateur.figures import scales
from secateur.figures.chart import Area, Line, Look, Mark, Numbers, Scale, Strip, StripPlot

BAND_OPACITY = 0.14
EMPTY = "(empty cell)"


def grouped(rows: Rows, by: str) -> dict[Any, Rows]:
    groups: dict[Any, Rows] = {}
    for row in rows:
        groups.setdefault(row[by], []).append(row)
    return groups


def column(rows: Rows, name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], dtype=float)


def curve(x: Numbers, rows: Rows, name: str, look: Look, label: str) -> list[Mark]:
    """Means, in a band of one standard deviation over folds where there are several."""
    order = np.argsort(x, kind="stable")
    x, mean, sd = np.asarray(x)[order], column(rows, name)[order], column(rows, f"{name}_sd")[order]
    line = Line(x, mean, look, label)
    if not np.isfinite(sd).all():
        return [line]
    return [line, band(x, mean - sd, mean + sd, look.colour, "± sd over folds")]


def band(
    x: Numbers, low: Numbers, high: Numbers, colour: str, label: str, opacity: float = BAND_OPACITY
) -> Area:
    return Area(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]]), colour, label, opacity)


def level(x: Scale, y: float, colour: str, label: str = "") -> Line:
    """A dashed line across a plot."""
    return Line([x.low, x.high], [y, y], Look(colour, line="dashed"), label)


def bar(length: float, colour: str, label: str = "", foot: float = 0.18, top: float = 0.82) -> Area:
    """From zero along a strip."""
    return Area([0, length, length, 0], [foot, foot, top, top], colour, label)


def dot(x: float, look: Look, label: str = "") -> Line:
    """In the middle of a strip."""
    return Line([x], [0.5], Look(look.colour, look.marker or "o", "none"), label)


def whisker(low: float, high: float, colour: str, label: str = "") -> Line:
    """Along the middle of a strip."""
    return Line([low, high], [0.5, 0.5], Look(colour), label)


def strip_plot(title: str, label: str, strips: list[Strip]) -> StripPlot:
    """With an axis that spans the strips' marks."""
    return StripPlot(title, scales.across(label, (mark for strip in strips for mark in strip.marks)), strips)
