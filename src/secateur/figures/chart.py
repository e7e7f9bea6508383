"""What a chart shows, apart from how it is drawn: `drawing` makes files of it, and the report makes HTML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

Numbers = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Look:
    """`marker` is one of Matplotlib's codes, or empty."""

    colour: str
    marker: str = ""
    line: Literal["solid", "dashed", "none"] = "solid"


@dataclass(frozen=True)
class Line:
    """Points in order. A NaN breaks the line. A mark with a `label` is in the legend."""

    x: Numbers
    y: Numbers
    look: Look
    label: str = ""


@dataclass(frozen=True)
class Area:
    """A filled polygon."""

    x: Numbers
    y: Numbers
    colour: str
    label: str = ""
    opacity: float = 1.0


Mark = Line | Area


@dataclass(frozen=True)
class Scale:
    """An axis, always linear in the marks' numbers: a log axis is given logs. `ticks` label its places."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]

    def share(self, values: Numbers | float) -> np.ndarray:
        """How far along the axis the values lie, from 0 to 1."""
        return (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)


UNIT = Scale("", 0, 1, {})


@dataclass(frozen=True)
class Plot:
    title: str
    x: Scale
    y: Scale
    marks: Sequence[Mark]


@dataclass(frozen=True)
class Strip:
    """One named row. Its marks have y from 0 at its foot to 1 at its top. `note` follows them."""

    name: str
    marks: Sequence[Mark]
    note: str = ""
    shaded: bool = False


@dataclass(frozen=True)
class StripPlot:
    """Named rows over one axis. Names wrap, so they can be as long as users' are."""

    title: str
    x: Scale
    strips: Sequence[Strip]

    @property
    def marks(self) -> list[Mark]:
        return [mark for strip in self.strips for mark in strip.marks]


@dataclass(frozen=True)
class Tile:
    text: str
    colour: str


@dataclass(frozen=True)
class TileMap:
    """`tiles` has a list for each of `rows`. `down` and `across`, if given, head the rows and columns."""

    title: str
    down: str
    across: str
    rows: Sequence[str]
    columns: Sequence[str]
    tiles: Sequence[Sequence[Tile]]


Panel = Plot | StripPlot | TileMap
Chart = list[Panel]


def legend(chart: Chart) -> dict[str, list[Mark]]:
    """Each label, with a sample of its first mark on `UNIT` scales."""
    marks = [mark for panel in chart if not isinstance(panel, TileMap) for mark in panel.marks]
    entries: dict[str, list[Mark]] = {}
    for mark in marks:
        if mark.label and mark.label not in entries:
            entries[mark.label] = _sample(mark)
    return entries


def _sample(mark: Mark) -> list[Mark]:
    if isinstance(mark, Area):
        return [replace(mark, x=[0, 1, 1, 0], y=[0.2, 0.2, 0.8, 0.8])]
    return [
        Line([0, 1], [0.5, 0.5], replace(mark.look, marker="")),
        Line([0.5], [0.5], replace(mark.look, line="none")),
    ]
