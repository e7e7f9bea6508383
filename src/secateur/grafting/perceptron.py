"""The paper's proposed future work: re-optimise with a perceptron. It does not reach the L1 optimum."""

import numpy as np

from secateur.grafting.calibration import calibrate
from secateur.grafting.problem import Point, ProductLasso
from secateur.jit import kernel

_EPOCHS = 3
_ROWS = 1024
# An update moves a typical row's score by about this much.
_RATE = 0.5


def perceptron(problem: ProductLasso, point: Point, tol: float, rough: bool = False) -> Point:
    """Run an averaged margin perceptron from the point, and keep the result if the objective is lower.

    Its scores are rescaled to log odds, because the gradient test needs probabilities.
    """
    if not len(point.keys):
        return point
    terms, loss, rows = problem.terms(point.keys), problem.loss, problem.columns.rows
    mean, square = terms.moments(loss.weights)
    spread = np.sqrt(np.maximum(square - mean**2, 1e-12 * square)) + 1e-100
    weights = np.append(point.weights * spread, point.intercept + point.weights @ mean)
    rates, total = loss.weights * rows * _RATE / len(weights), np.zeros(len(weights))
    random = np.random.default_rng(0)
    for _ in range(1 if rough else _EPOCHS):
        for some in np.array_split(random.permutation(rows), -(-rows // _ROWS)):
            values = np.ones((len(some), len(weights)))
            values[:, :-1] = (terms.values(some) - mean) / spread
            _present(values, loss.y[some], rates[some], weights, total)
    direction = total[:-1] / spread
    if not direction.any():
        return point
    direction /= np.abs(direction).sum()
    slope, intercept = calibrate(problem, terms.combine(direction), problem.lam)
    return min(point, problem.point(point.keys, slope * direction, intercept), key=problem.objective)


@kernel
def _present(
    values: np.ndarray, y: np.ndarray, rates: np.ndarray, weights: np.ndarray, total: np.ndarray
) -> None:
    for i in range(len(values)):
        row, score = values[i], 0.0
        for j in range(len(row)):
            score += weights[j] * row[j]
        by = y[i] * rates[i] if y[i] * score < 1 else 0.0
        for j in range(len(row)):
            weights[j] += by * row[j]
            total[j] += weights[j]
