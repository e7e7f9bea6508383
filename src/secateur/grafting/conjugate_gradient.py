"""The paper's solver: nonlinear conjugate gradient (Polak-Ribiere), kept within the weights' signs."""

import numpy as np

from secateur.grafting.problem import Lasso, Point

_MOST_STEPS = 2000
_WINDOW = 10


def conjugate_gradient(problem: Lasso, point: Point, tol: float, rough: bool = False) -> Point:
    """Optimise the point's weights. With `rough`, take only a few steps."""
    terms = problem.terms(point.keys)
    # Centring and scaling the terms is the preconditioner; the intercept follows the centring.
    mass = float(point.loss.curvature.sum())
    mean, square = terms.moments(point.loss.curvature / mass)
    stiffness = mass * np.maximum(square - mean**2, 1e-12 * square) + 1e-100
    direction = before = np.zeros(len(point.keys))
    objectives = [problem.objective(point)]
    for _ in range(_WINDOW if rough else _MOST_STEPS):
        weights, total = point.weights, float(point.loss.residual.sum())
        slopes = problem.slopes(weights, terms.correlate(point.loss.residual) - total * mean)
        norm = float(before @ (before / stiffness))
        beta = max(float(slopes @ ((slopes - before) / stiffness)) / norm, 0) if norm else 0
        direction, before = beta * direction - slopes / stiffness, slopes
        direction[(weights == 0) & (direction * slopes >= 0)] = 0
        if direction @ slopes >= 0:
            direction = -slopes / stiffness
        shift = -total / mass - float(mean @ direction)
        change = terms.combine(direction) + shift
        descent = total**2 / mass - float(direction @ slopes)
        bend = float(point.loss.curvature @ change**2)
        if not (descent > 0 and bend > 0):
            break
        # Go to the minimum of the quadratic model along this line, or to where a weight reaches zero.
        reach = np.divide(
            -weights, direction, out=np.full(len(weights), np.inf), where=weights * direction < 0
        )
        length = min(descent / bend, float(reach.min(initial=np.inf)))
        step = np.where(reach <= length, -weights, length * direction)
        point, taken = problem.descend(point, step, length * shift, length * change, length * descent)
        objectives.append(problem.objective(point))
        stalled = (
            len(objectives) > _WINDOW and objectives[-_WINDOW - 1] - objectives[-1] <= tol * objectives[-1]
        )
        if stalled or not taken:
            break
    return point
