"""What reading and splitting a data set take from the config."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SplitSettings:
    """`reading` holds the keywords of `read_table`, and `columns` names the column of each role."""

    reading: dict[str, Any]
    columns: dict[str, Any]
    target_last: bool
    holdout: list[int] | None
    folds: int
    seed: int
    label_rate: float
