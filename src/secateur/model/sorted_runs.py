"""Many sorted lists in one array: list j is `values[starts[j] : starts[j + 1]]`."""

from collections.abc import Sequence

import numpy as np

from secateur.jit import kernel
from secateur.model.part import Part

# In a list of up to so many values, counting is quicker than halving.
COUNTED = 12


def join_runs(runs: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The starts and the values."""
    return np.cumsum([0, *map(len, runs)]), np.concatenate([np.zeros(0), *runs])


def joined_starts(starts: Sequence[np.ndarray]) -> np.ndarray:
    """Those of several arrays of lists, laid end to end."""
    return np.cumsum(np.concatenate([[0], *map(np.diff, starts)]))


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


@kernel(inline=True)
def each_last_up_to(values: np.ndarray, start: int, stop: int, xs: np.ndarray, places: np.ndarray) -> None:
    """`last_up_to` of many numbers in step, which takes no branches. `places` is uint64."""
    size = np.uint64(stop - start)
    for row in range(len(xs)):
        places[row] = start
    if size <= COUNTED:
        for at in range(start + 1, stop):
            value = values[at]
            for row in range(len(xs)):
                places[row] += np.uint64(value <= xs[row])
        return
    while size > 1:
        half = size >> np.uint64(1)
        for row in range(len(xs)):
            places[row] += half * np.uint64(values[places[row] + half] <= xs[row])
        size -= half


@kernel
def last_up_to_in_each(values: np.ndarray, starts: np.ndarray, xs: np.ndarray) -> np.ndarray:
    """`last_up_to` of one number for each list. The lists take turns, so their waits for memory overlap."""
    places, sizes, longest = np.empty(len(xs), np.uint64), np.empty(len(xs), np.uint64), 0
    for j in range(len(xs)):
        places[j], sizes[j] = starts[j], starts[j + 1] - starts[j]
        longest = max(longest, starts[j + 1] - starts[j])
    while longest > 1:
        for j in range(len(xs)):
            half = sizes[j] >> np.uint64(1)
            places[j] += half * np.uint64(values[places[j] + half] <= xs[j])
            sizes[j] -= half
        longest -= longest >> 1
    return places
