"""The settings of the stages that name stored items by their keys."""

from dataclasses import dataclass

from secateur.methods.settings import BagDraw
from secateur.scoring.metrics import Goal


@dataclass(frozen=True)
class KeyedBags:
    """Bag number b of the draw is stored under `keys[b]`."""

    draw: BagDraw
    keys: list[str]


@dataclass(frozen=True)
class BagsSettings:
    series: list[KeyedBags]


@dataclass(frozen=True)
class AveragesSettings:
    goal: Goal
    series: list[KeyedBags]
    counts: list[int]


@dataclass(frozen=True)
class ReportSettings:
    """`variants` hold each result's data set and varied settings. `config` is shown as it is."""

    names: list[str]
    variants: list[dict[str, object]]
    config: dict[str, object]


@dataclass(frozen=True)
class FigureSettings:
    title: str
    formats: list[str]
    dpi: int
    width: float
    font_size: float
