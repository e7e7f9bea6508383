"""Minimise w'Qw - c'w on the simplex, for a positive semidefinite Q.

With g = 2Qw - c, convexity gives f(w) - f(optimum) <= g'w - min(g). That gap is the stopping rule.
"""

import numpy as np

TOLERANCE = 1e-12
# Keeps the step's system regular when members are affinely dependent. The step then runs along the flat
# direction until a weight reaches zero. An exact line search follows, so the optimum is not moved.
DAMPING = 1e-13
# From this many members on, they enter and leave in batches: one at a time would cost a solve each.
BATCH_FROM = 4


def solve(Q: np.ndarray, c: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """Primal active-set method. `start` is a point of the simplex; the default is the best vertex."""
    diagonal = Q.diagonal()
    weights = np.eye(1, len(c), int(np.argmin(diagonal - c)))[0] if start is None else start.copy()
    # The weights are `settled` once they are the best for their members. Only then may another enter.
    settled, leaping = start is None, True
    for _ in range(100 + 20 * len(c)):
        support = weights.nonzero()[0]
        gradient = 2 * (Q @ weights) - c
        slope = gradient - gradient @ weights
        entering = slope.argmin()
        size = max(diagonal[support].max(), abs(c[support]).max(), diagonal[entering], 1e-300)
        if -slope[entering] <= TOLERANCE * size:
            break

        if leaping and len(support) >= BATCH_FROM:
            leap = _leap(Q, weights, slope, size)
            move = leap - weights
            leaping = slope @ move + move @ Q @ move < 0
            if leaping:
                weights, settled = leap, True
                continue

        if settled and weights[entering] == 0:
            support = np.append(support, entering)
        stepped = _step(Q[support[:, None], support], weights[support], slope[support], size)
        if stepped is not None:
            weights[support], settled = stepped
            # A large support is too slow to change one by one, so a leap is worth another try.
            leaping = leaping or (settled and len(support) > 8 * BATCH_FROM)
        elif settled:
            break
        else:
            settled = True
    return weights


def _step(
    block: np.ndarray, weights: np.ndarray, slope: np.ndarray, size: float
) -> tuple[np.ndarray, bool] | None:
    """Follow Newton's step to its lowest point (True) or until a weight is 0 (False). None if it climbs."""
    step = _newton_step(block, slope, 0, size)
    descent, curvature = slope @ step, step @ block @ step
    shrinking = (step < 0).nonzero()[0]
    if descent >= 0 or not len(shrinking):
        return None
    room = weights[shrinking] / -step[shrinking]
    blocking = room.argmin()
    arrives = 2 * curvature * room[blocking] > -descent
    if arrives:
        moved = weights + step * (-descent / (2 * curvature))
    else:
        moved = weights + step * room[blocking]
        moved[shrinking[blocking]] = 0
    np.maximum(moved, 0, out=moved)
    return moved / moved.sum(), arrives


def bordered(block: np.ndarray, size: float) -> np.ndarray:
    """The optimality system [[Q / size, 1], [1', 0]] of the members in `block`."""
    count = len(block)
    system = np.ones((count + 1, count + 1))
    np.divide(block, size, out=system[:count, :count])
    system.flat[:: count + 2] += DAMPING
    system[count, count] = 0
    return system


def _newton_step(block: np.ndarray, slope: np.ndarray, total: float, size: float) -> np.ndarray:
    """The best step that sums to `total`, whatever the signs that it leads to."""
    return np.linalg.solve(bordered(block, size), np.append(slope / (-2 * size), total))[:-1]


def _leap(Q: np.ndarray, weights: np.ndarray, slope: np.ndarray, size: float) -> np.ndarray:
    """Admit the steepest outsiders together, then drop all that turn negative until none does."""
    inside = weights > 0
    steepest = np.where(inside, 0, slope).argsort()[: inside.sum() // 2]
    inside[steepest[slope[steepest] < -TOLERANCE * size]] = True
    leap = weights.copy()
    while True:
        free = inside.nonzero()[0]
        rows = Q[free]
        moved = slope[free] + 2 * (rows @ (leap - weights))
        trial = leap[free] + _newton_step(rows[:, free], moved, 1 - leap.sum(), size)
        if trial.min() >= 0:
            leap[free] = trial / trial.sum()
            return leap
        inside[free[trial < 0]] = False
        leap[~inside] = 0
