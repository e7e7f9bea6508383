"""A chart laid out on a sheet. Lengths are in ems, so that a layout holds at any width and font size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from secateur.figures import lettering
from secateur.figures.chart import (
    UNIT,
    Area,
    Chart,
    Look,
    Mark,
    Panel,
    Plot,
    Scale,
    StripPlot,
    TileMap,
    legend,
)
from secateur.figures.sheet import LINE_HEIGHT, Sheet

MARGIN, GAP = 0.7, 1.6
PANEL_WIDTH, PLOT_HEIGHT, STRIP_HEIGHT, KEY_WIDTH = 22, 13, 1.7, 1.8
HEAD_HEIGHT, ROW_NAMES_SHARE = 10, 0.3
# Bold letters are this much wider.
BOLD = 1.15
GRID, AXIS, SHADE = Look("#E4E4E4"), Look("#555555"), "#FFF3C4"


@dataclass(frozen=True)
class Frame:
    left: float
    right: float
    top: float
    foot: float = 0.0

    @property
    def width(self) -> float:
        return self.right - self.left


def draw(chart: Chart, title: str, inches: float, dpi: int = 72) -> Sheet:
    """Panels go two abreast if they fit."""
    sheet = Sheet(inches, dpi)
    page = Frame(MARGIN, sheet.width - MARGIN, MARGIN)
    foot = _heading(sheet, page, title)
    abreast = 2 if len(chart) > 1 and page.width >= 2 * max(map(_least_width, chart)) + GAP else 1
    width = (page.width - GAP * (abreast - 1)) / abreast
    for first in range(0, len(chart), abreast):
        lefts = (page.left + (width + GAP) * place for place in range(abreast))
        frames = [Frame(left, left + width, foot) for left in lefts]
        feet = [_panel(sheet, *pair) for pair in zip(frames, chart[first:], strict=False)]
        foot = max(feet) + GAP / 2
    sheet.cut(_legend(sheet, replace(page, top=foot), legend(chart)) + MARGIN)
    return sheet


def _least_width(panel: Panel) -> float:
    if not isinstance(panel, TileMap):
        return PANEL_WIDTH
    widest = max(lettering.width(tile.text) for row in panel.tiles for tile in row)
    return max(PANEL_WIDTH, (widest * len(panel.columns) + 1) / (1 - ROW_NAMES_SHARE))


def _panel(sheet: Sheet, frame: Frame, panel: Panel) -> float:
    """Like each function below, it draws down from the frame's top and returns where it ended."""
    frame = replace(frame, top=_heading(sheet, frame, panel.title))
    if isinstance(panel, Plot):
        return _plot(sheet, frame, panel)
    return _strips(sheet, frame, panel) if isinstance(panel, StripPlot) else _tiles(sheet, frame, panel)


def _heading(sheet: Sheet, frame: Frame, title: str) -> float:
    if not title:
        return frame.top
    return sheet.write(frame.left, frame.top, lettering.wrap(title, frame.width / BOLD), bold=True) + 0.3


def _plot(sheet: Sheet, frame: Frame, plot: Plot) -> float:
    top = sheet.write(frame.left, frame.top, lettering.wrap(plot.y.label, frame.width)) + 0.6
    left = frame.left + max(map(lettering.width, plot.y.ticks.values()), default=0) + 0.5
    inside = Frame(left, frame.right - _overhang(plot.x), top, top + PLOT_HEIGHT)
    heights = inside.foot - PLOT_HEIGHT * plot.y.share(list(plot.y.ticks))
    for y, text in zip(heights, plot.y.ticks.values(), strict=True):
        sheet.write(left - 0.5, y - LINE_HEIGHT / 2, [text], "right")
    sheet.line([left, inside.right, np.nan] * len(heights), np.repeat(heights, 3), GRID, 0.8)
    for mark in plot.marks:
        _mark(sheet, inside, mark, plot.x, plot.y)
    return _axis(sheet, frame, inside, plot.x)


def _strips(sheet: Sheet, frame: Frame, plot: StripPlot) -> float:
    names = [lettering.wrap(strip.name, min(0.55 * frame.width, frame.width - 10)) for strip in plot.strips]
    left = frame.left + max(lettering.width(line) for lines in names for line in lines) + 0.7
    notes = max(lettering.width(strip.note) for strip in plot.strips)
    heights = [STRIP_HEIGHT + (len(lines) - 1) * LINE_HEIGHT for lines in names]
    edges = frame.top + np.cumsum([0, *heights])
    inside = Frame(left, frame.right - max(notes + 0.5, _overhang(plot.x)), frame.top, edges[-1])
    for strip, top, foot in zip(plot.strips, edges, edges[1:], strict=False):
        if strip.shaded:
            sheet.box(frame.left, top, frame.right, foot, SHADE)
    places = left + inside.width * plot.x.share(list(plot.x.ticks))
    sheet.line(np.repeat(places, 3), [inside.top, inside.foot, np.nan] * len(places), GRID, 0.8)
    for strip, lines, middle in zip(plot.strips, names, (edges[:-1] + edges[1:]) / 2, strict=True):
        sheet.write(left - 0.7, middle - len(lines) * LINE_HEIGHT / 2, lines, "right")
        if strip.note:
            sheet.write(frame.right, middle - LINE_HEIGHT / 2, [strip.note], "right")
        row = replace(inside, top=middle - STRIP_HEIGHT / 2, foot=middle + STRIP_HEIGHT / 2)
        for mark in strip.marks:
            _mark(sheet, row, mark, plot.x, UNIT)
    return _axis(sheet, frame, inside, plot.x)


def _tiles(sheet: Sheet, frame: Frame, panel: TileMap) -> float:
    names = [lettering.wrap(name, ROW_NAMES_SHARE * frame.width) for name in (panel.down, *panel.rows)]
    left = frame.left + max(lettering.width(line) for lines in names for line in lines) + 0.5
    width = min((frame.right - left) / len(panel.columns), 9)
    middles = left + width * (np.arange(len(panel.columns)) + 0.5)
    across = lettering.wrap(panel.across, frame.right - left) if panel.across else []
    top = sheet.write(middles.mean(), frame.top, across, "center")
    foot = _heads(sheet, top + LINE_HEIGHT * (len(names[0]) - 1), middles, panel.columns, width)
    sheet.write(left - 0.5, foot - LINE_HEIGHT * len(names[0]), names[0], "right")
    for lines, tiles in zip(names[1:], panel.tiles, strict=True):
        top, foot = foot + 0.1, foot + 0.7 + LINE_HEIGHT * len(lines)
        sheet.write(left - 0.5, top + 0.3, lines, "right")
        for middle, tile in zip(middles, tiles, strict=True):
            sheet.box(middle - width / 2, top, middle + width / 2 - 0.1, foot, tile.colour)
            if lettering.width(tile.text) <= width:
                sheet.write(middle, (top + foot - LINE_HEIGHT) / 2, [tile.text], "center")
    return foot


def _heads(sheet: Sheet, top: float, middles: np.ndarray, names: Sequence[str], width: float) -> float:
    """Column names, turned upright unless their words fit across."""
    room = width - 0.3
    if all(lettering.width(word) <= room for name in names for word in name.split()):
        heads = [lettering.wrap(name, room) for name in names]
        foot = top + 0.2 + LINE_HEIGHT * max(map(len, heads))
        for middle, lines in zip(middles, heads, strict=True):
            sheet.write(middle, foot - LINE_HEIGHT * len(lines), lines, "center")
        return foot
    heads = [lettering.wrap(name, HEAD_HEIGHT, max(1, int(width / LINE_HEIGHT))) for name in names]
    foot = top + 0.5 + max(1, *(lettering.width(line) for lines in heads for line in lines))
    for middle, lines in zip(middles, heads, strict=True):
        sheet.write_upward(middle, foot - 0.2, lines)
    return foot


def _axis(sheet: Sheet, frame: Frame, inside: Frame, scale: Scale) -> float:
    """A tick's text is left out where it would touch the last one."""
    sheet.line([inside.left, inside.right], [inside.foot] * 2, AXIS, 0.8)
    places, free_from = [], -np.inf
    for value, text in sorted(scale.ticks.items()):
        x, half = inside.left + inside.width * float(scale.share(value)), lettering.width(text) / 2
        if x - half >= free_from:
            sheet.write(x, inside.foot + 0.4, [text], "center")
            places.append(x)
            free_from = x + half + 0.4
    sheet.line(np.repeat(places, 3), [inside.foot, inside.foot + 0.3, np.nan] * len(places), AXIS, 0.8)
    lines = lettering.wrap(scale.label, frame.width)
    middle = min((inside.left + inside.right) / 2, frame.right - max(map(lettering.width, lines)) / 2)
    return sheet.write(middle, inside.foot + 0.6 + LINE_HEIGHT, lines, "center")


def _overhang(scale: Scale) -> float:
    """How far the last tick's text may reach past its axis."""
    return lettering.width(scale.ticks[max(scale.ticks)]) / 2 if scale.ticks else 0


def _mark(sheet: Sheet, frame: Frame, mark: Mark, x: Scale, y: Scale) -> None:
    across = frame.left + frame.width * x.share(mark.x)
    down = frame.foot - (frame.foot - frame.top) * y.share(mark.y)
    if isinstance(mark, Area):
        sheet.fill(across, down, mark.colour, mark.opacity)
    else:
        sheet.line(across, down, mark.look)


def _legend(sheet: Sheet, frame: Frame, entries: dict[str, list[Mark]]) -> float:
    x, top = frame.left, frame.top
    for label, swatch in entries.items():
        (text,) = lettering.wrap(label, frame.width - KEY_WIDTH - 0.5, most_lines=1)
        width = KEY_WIDTH + 0.5 + lettering.width(text)
        if x + width > frame.right:
            x, top = frame.left, top + STRIP_HEIGHT
        for mark in swatch:
            _mark(sheet, Frame(x, x + KEY_WIDTH, top, top + LINE_HEIGHT), mark, UNIT, UNIT)
        sheet.write(x + KEY_WIDTH + 0.5, top, [text])
        x += width + 1
    return top + LINE_HEIGHT if entries else top
