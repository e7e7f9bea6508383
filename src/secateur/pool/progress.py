"""How a run's time is shared out, and how much of it is left."""

import math
from typing import Any

from secateur.errors import InputError
from secateur.pool.families import FAMILIES

# The rest of a time limit is for weighting the members, refitting the chosen ones, and reporting.
POOL_SHARE = 0.5
# The graph, the curves and the grafting branch fit into that rest if the limit has so many seconds, and so
# many more for each megabyte of the table as text.
AMPLE_SECONDS, AMPLE_PER_MEGABYTE = 30, 25


def pool_seconds(time_limit: float | None) -> float:
    """The part of a whole run's limit in which the pool trains."""
    if time_limit is not None and not time_limit > 0:
        raise InputError("time_limit must be a number of seconds above 0.")
    return math.inf if time_limit is None else POOL_SHARE * time_limit


def is_tight(time_limit: float | None, megabytes: float) -> bool:
    """Whether a run must keep to what its model needs. Sizes decide and not clocks, so that runs repeat."""
    return time_limit is not None and time_limit < AMPLE_SECONDS + AMPLE_PER_MEGABYTE * megabytes


def expected_cost(trained: Any) -> float:
    """Of a recipe or a learner, in units that only compare them."""
    return FAMILIES[trained.family].cost if trained.family in FAMILIES else 1.0


def progress_line(share: float, spent: float, allowed: float = math.inf) -> str:
    """`share` of the pool took `spent` seconds, and the limit has `allowed` more."""
    left = max(min(spent * (1 - share) / share, allowed), 0)
    wait = f"{left / 60:.0f} min" if left >= 90 else f"{left:.0f} s"
    return f"Trained {share:.0%} of the pool" + (f"; about {wait} left." if share < 1 else ".")
