"""The online Bayes point machine (Harrington, Herbrich, Kivinen, Platt and Williamson, 2003).

Many perceptrons each see a random share of one stream of rows. The mean of their weight vectors
estimates the centre of the version space.
"""

from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.calibration import calibrate
from secateur.grafting.fit import gather
from secateur.grafting.formula import Formula, output_count
from secateur.grafting.settings import Settings, require_count, require_positive
from secateur.grafting.task import prepare
from secateur.jit import kernel

_ROWS = 1024


def fit_bayes_point(
    X: Any,
    y: Any,
    classes: int,
    sample_weight: Any = None,
    machines: int = 100,
    share: float = 0.1,
    epochs: int | None = None,
    seed: int = 0,
) -> Formula:
    """Return a linear formula from `machines` perceptrons, each shown a row with probability `share`.

    X is (rows, columns) and y (rows,) class codes. By default the rows are streamed often enough to show
    20,000 of them, but at most 10 times. A logistic curve on the training rows gives the probabilities.
    """
    if classes == 0:
        raise InputError("The Bayes point machine is for classification.")
    require_count("machines", machines)
    require_count("seed", seed, least=0)
    require_positive("share", share)
    if share > 1:
        raise InputError(f"share is a probability, so it cannot be {share!r}.")
    task = prepare(X, y, classes, Settings(degree=1), sample_weight)
    rows, outputs = task.columns.rows, []
    epochs = min(-(-20_000 // rows), 10) if epochs is None else epochs
    require_count("epochs", epochs)
    keys = task.candidates.keys([(int(j),) for j in np.flatnonzero(task.candidates.usable)])
    for output in range(output_count(classes)):
        # The penalty keeps the probabilities short of 0 and 1 on separable rows.
        problem = task.problem(output, 0.5 / rows)
        point, terms = problem.origin(), problem.terms(keys)
        weights, random = np.zeros((len(keys) + 1, machines)), np.random.default_rng([seed, output])
        for _ in range(epochs):
            for some in np.array_split(random.permutation(rows), -(-rows // _ROWS)):
                values = np.ones((len(some), len(weights)))
                values[:, :-1] = terms.values(some)
                rates = (random.random((len(some), machines)) < share) * task.weights[some, None]
                _present(values, problem.loss.y[some], rates, weights)
        direction = weights[:-1].mean(axis=1)
        margins = terms.combine(direction)
        if np.ptp(margins) and np.ptp(problem.loss.y):
            slope, intercept = calibrate(problem, margins / margins.std(), problem.lam)
            point = problem.point(keys, direction * slope / margins.std(), intercept).pruned()
        outputs.append((point.keys, point.weights, point.intercept))
    return gather(task, outputs)


@kernel
def _present(values: np.ndarray, y: np.ndarray, rates: np.ndarray, weights: np.ndarray) -> None:
    """Update (columns, machines) weights on each machine's mistakes, at (rows, machines) rates."""
    by = np.empty(weights.shape[1])
    for i in range(len(values)):
        filled = np.flatnonzero(values[i])
        by[:] = 0.0
        for j in filled:
            for m in range(len(by)):
                by[m] += values[i, j] * weights[j, m]
        for m in range(len(by)):
            by[m] = y[i] * rates[i, m] if y[i] * by[m] <= 0 else 0.0
        for j in filled:
            for m in range(len(by)):
                weights[j, m] += values[i, j] * by[m]
