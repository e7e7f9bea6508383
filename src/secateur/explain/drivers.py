"""What a run says of its model's columns."""

from dataclasses import dataclass

from secateur.explain.effects import EffectPoint
from secateur.explain.importance import ColumnImportance


@dataclass(frozen=True)
class Drivers:
    """`importance` is by `metric`, on so many held-out `rows`. `effects` has the curves of the top columns.

    If `refitted`, the importance is that of the shipped design fitted without those rows.
    """

    importance: list[ColumnImportance]
    effects: list[EffectPoint]
    metric: str
    rows: int
    refitted: bool
