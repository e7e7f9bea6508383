"""What training leaves of one member."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Record:
    """`failed` would fail again, but a `fault` may pass. A `slow` fault is a fit that ran out of time.

    `late` missed the pool's time limit, and `unsuited` is for another kind of table.
    `predictions` is (rows of all fits, outputs), and `microseconds` the time to predict a row.
    """

    status: Literal["trained", "failed", "fault", "late", "unsuited"]
    reason: str = ""
    predictions: np.ndarray | None = None
    microseconds: float = 0.0
    slow: bool = False
