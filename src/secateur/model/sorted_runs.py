"""Many sorted lists in one array: list j is `values[starts[j] : starts[j + 1]]`."""

from collections.abc import Sequence

import numpy as np

from secateur.jit import kernel
from secateur.model.part import Part


def join_runs(runs: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The starts and the values."""
    return np.cumsum([0, *map(len, runs)]), np.concatenate([np.zeros(0), *runs])


def check_runs(part: Part, starts: np.ndarray, values: np.ndarray, count: int) -> None:
    part.require_shape((count + 1,), starts)
    part.require(starts[0] == 0 and starts[-1] == len(values), "all its values in lists")
    part.require(np.diff(starts) > 0, "a value in each list")
    rising = values[1:] > values[:-1]
    rising[starts[1:-1] - 1] = True
    part.require(rising, "lists in rising order")


@kernel(inline=True)
def last_up_to(values: np.ndarray, start: int, stop: int, x: float) -> np.uint64:
    """The place of a list's last value that is at most x, or of its first if there is none."""
    place, size = np.uint64(start), np.uint64(stop - start)
    while size > 1:
        half = size >> np.uint64(1)
        place += half * np.uint64(values[place + half] <= x)
        size -= half
    return place
