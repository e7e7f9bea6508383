"""Proximal Newton on the working set: exact gradients, and a Hessian from a sample of the rows."""

import numpy as np

from secateur.grafting.columns import Terms
from secateur.grafting.problem import Lasso, Point
from secateur.grafting.quadratic import minimise
from secateur.jit import kernel

_ROWS_PER_TERM = 16
LEAST_ROWS = 2000
_MOST_STEPS = 200
# Once a step promises less than this share of the objective, the Hessian is updated instead of rebuilt.
_NEAR = 1e-2


def newton(problem: Lasso, point: Point, tol: float, rough: bool = False) -> Point:
    """Optimise the point's weights. With `rough`, stop after one full step.

    When progress is slow the effort doubles: more rows in the Hessian, and then double precision.
    """
    terms, lam = problem.terms(point.keys), problem.lam
    gradient = problem.gradient(terms, point)
    effort, previous, stale = 1, np.inf, True
    for _ in range(_MOST_STEPS):
        if stale:
            hessian, mean, mass = sampled_hessian(terms, point, problem.reach, effort, problem.single)
            hessian.flat[:: len(hessian) + 1] += problem.ridge
        # The intercept is eliminated: for any step d, its best shift is -(total / mass + mean'd).
        total = float(point.loss.residual.sum())
        step = minimise(hessian, gradient - total * mean, point.weights, lam, 0.03) - point.weights
        shift = -(total / mass + float(mean @ step))
        penalty = lam * float((np.abs(point.weights + step) - np.abs(point.weights)).sum())
        promised = -(float(gradient @ step) + total * shift + penalty)
        objective = problem.objective(point)
        # A poor Hessian can promise too little, so the gradient must be nearly right as well.
        settled = promised <= tol * objective and problem.violation(point, gradient) <= problem.allowance(tol)
        if settled or (promised <= 1e-15 * objective and effort > 1):
            break
        point, length = problem.descend(point, step, shift, terms.combine(step) + shift, promised)
        if (rough and length == 1) or (length == 0 and effort > 16):
            break
        before, gradient = gradient - total * mean, problem.gradient(terms, point)
        near = promised < _NEAR * objective
        slow = near and (length < 1 or promised > 0.5 * previous or promised <= 1e-15 * objective)
        misled = length < 0.5 and _rows_wanted(point, effort) < 4 * len(problem.reach)
        if (slow and stale) or misled or length == 0:
            effort = min(2 * effort, 1 << 20)
        stale, previous = slow or not near, promised
        if not stale:
            _learn(hessian, step, gradient - point.loss.residual.sum() * mean - before)
    return point


def _rows_wanted(point: Point, effort: int) -> int:
    return effort * max(_ROWS_PER_TERM * len(point.keys), LEAST_ROWS)


def sampled_hessian(
    terms: Terms, point: Point, reach: np.ndarray, effort: int, single: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the Hessian of the centred terms, their curvature-weighted means, and the total curvature."""
    count = len(point.keys)
    rows, weights = _sample(point.loss.curvature, reach, _rows_wanted(point, effort))
    single = single and effort < 4 and len(rows) * count**2 > 1e7
    mass = float(weights.sum())
    gram = terms.gram(rows, weights / mass, np.float32 if single else np.float64)
    mean, squares = gram[0, 1:].copy(), gram.diagonal()[1:] * mass
    hessian = _centred(gram, mass)
    # Damping keeps rounding from steering dependent terms, and is lifted when progress is slow.
    damping = (2e-6 if single else 1e-7 if effort < 4 else 1e-13) * squares
    if not squares.all():
        # A term that the sample missed takes its curvature from all the rows.
        damping += np.where(squares == 0, terms.moments(point.loss.curvature)[1] + 1e-100, 0)
    hessian.flat[:: count + 1] = np.abs(hessian.diagonal()) + damping
    return hessian, mean, mass


@kernel
def _centred(gram: np.ndarray, mass: float) -> np.ndarray:
    """From the inner products of the constant and the terms to mass * the terms' covariance."""
    mean = gram[0, 1:]
    out = np.empty((len(mean), len(mean)))
    for i in range(len(mean)):
        row = gram[i + 1, 1:]
        for j in range(len(mean)):
            out[i, j] = mass * (row[j] - mean[i] * mean[j])
    return out


@kernel
def _learn(hessian: np.ndarray, step: np.ndarray, change: np.ndarray) -> None:
    """The BFGS update: make the Hessian agree with the change in gradient that a step brought."""
    guess, seen, expected = np.zeros(len(step)), 0.0, 0.0
    for i in range(len(step)):
        for j in range(len(step)):
            guess[i] += hessian[i, j] * step[j]
        seen += step[i] * change[i]
        expected += step[i] * guess[i]
    if 0 < 0.1 * expected < seen:
        for i in range(len(step)):
            up, down = change[i] / seen, guess[i] / expected
            for j in range(len(step)):
                hessian[i, j] += up * change[j] - down * guess[j]


@kernel
def _sample(curvature: np.ndarray, reach: np.ndarray, wanted: int) -> tuple[np.ndarray, np.ndarray]:
    """Pick about `wanted` rows, with chances in proportion to their part in the Hessian, and weight them."""
    count = len(curvature)
    if count <= LEAST_ROWS:
        return np.arange(count), curvature.copy()
    rate, mass = 0.0, 0.0
    for i in range(count):
        rate += curvature[i] * reach[i]
        mass += curvature[i]
    rate, floor = wanted / rate, 0.0
    if wanted >= count:
        # All rows could be taken, but those that the formula is sure of add next to nothing.
        floor = wanted / mass / 2
    else:
        # Chances stop at 1, so the rate rises to make up the number.
        for _ in range(3):
            expected = 0.0
            for i in range(count):
                chance = rate * curvature[i] * reach[i]
                expected += chance if chance < 1 else 1.0
            rate *= wanted / expected
    rows, weights, taken = np.empty(count, np.int64), np.empty(count), 0
    for i in range(count):
        # Multiples of the golden ratio cover [0, 1) evenly and need no seed.
        draw = i * 0.6180339887498949
        rows[taken] = i
        taken += draw - np.floor(draw) < curvature[i] * max(rate * reach[i], floor)
    for place in range(taken):
        i = rows[place]
        weights[place] = max(curvature[i], 1 / max(rate * reach[i], floor))
    return rows[:taken], weights[:taken]
