"""Where a number may bend: at round values near its quantiles."""

import numpy as np

from secateur.jit import kernel

# This many rows lie at or beyond each end knot, so that no single cell sets a column's range.
_END_ROWS = 3
# A knot may move this share of the way to the next quantile, to reach a round value.
_LEEWAY = 0.35
# A value this many times farther out than is typical is a code, such as 1e300, however often it occurs.
_WILD = 1e9


def place_knots(values: np.ndarray, counts: np.ndarray, intervals: int) -> tuple[np.ndarray, float]:
    """Return up to `intervals` + 1 rising knots, and the median. Row i stands for counts[i] rows."""
    distinct, which = np.unique(values, return_inverse=True)
    mass = np.bincount(which, counts)
    distances = np.abs(distinct / 2 - distinct[len(distinct) // 2] / 2)
    if (typical := np.median(distances[distances > 0]) if len(distinct) > 4 else 0) > 0:
        distinct, mass = (each[distances / _WILD <= typical] for each in (distinct, mass))
    below = np.cumsum(mass)
    median = distinct[np.searchsorted(below, below[-1] / 2)]
    spare = min(_END_ROWS, 1 + below[-1] // 100)
    first, last = np.searchsorted(below, [min(spare, below[-1]), below[-1] - spare + 1e-6]).clip(
        max=len(mass) - 1
    )
    if last <= first:
        return np.array([median]), float(median)
    distinct, mass = distinct[first : last + 1], mass[first : last + 1]
    if len(distinct) <= intervals + 1:
        return distinct, float(median)
    # A common value needs only one knot, and the knots that it would waste go elsewhere.
    level = mass
    for _ in range(3):
        level = np.minimum(mass, 2 * level.sum() / intervals)
    shares = np.cumsum(level) / level.sum()

    def quantile(places: np.ndarray) -> np.ndarray:
        """Closer together in the tails, where values lie far apart."""
        even = np.clip(places / intervals, 0, 1)
        warped = 0.4 * even + 0.6 * (1 - np.cos(np.pi * even)) / 2
        return distinct[np.searchsorted(shares, warped).clip(max=len(distinct) - 1)]

    places = np.arange(intervals + 1.0)
    lows, highs = quantile(places - _LEEWAY), quantile(places + _LEEWAY)
    # The ends hardly move, and only outwards.
    lows[0], highs[0] = distinct[0] - 0.1 * (highs[0] - distinct[0]), distinct[0]
    lows[-1], highs[-1] = distinct[-1], distinct[-1] + 0.1 * (distinct[-1] - lows[-1])
    if level[0] < mass[0]:
        # The step from a common least value, such as zero, to anything more.
        lows[0], lows[1], highs[1] = distinct[0], (distinct[0] + distinct[1]) / 2, distinct[1]
    knots = np.unique(_roundest(lows, highs))
    middle = below[-1] * np.array([0.48, 0.52]) - below[first] + mass[0]
    near = distinct[np.searchsorted(np.cumsum(mass), middle).clip(max=len(distinct) - 1)]
    return knots, float(_roundest(near[:1], near[1:])[0])


@kernel
def _roundest(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """In each range, the number with the fewest digits, where a last digit of 5 counts as half of one."""
    out = highs.copy()
    for i in range(len(out)):
        low, high = lows[i], highs[i]
        if low <= 0 <= high:
            out[i] = 0.0
            continue
        top = int(np.floor(np.log10(max(abs(low), abs(high)))))
        for attempt in range(30):
            exponent, unit = top - (attempt + 1) // 2, 5.0 if attempt % 2 else 1.0
            # Dividing by a power of ten gives the nearest float to the decimal; multiplying by 0.1 does not.
            up, down = 10.0 ** max(exponent, 0), 10.0 ** max(-exponent, 0)
            value = np.rint((low / 2 + high / 2) * down / (unit * up)) * unit * up / down
            if low <= value <= high:
                out[i] = value
                break
    return out
