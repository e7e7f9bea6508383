"""The best single model, cross-validated on the same folds as the blend that it is compared with."""

import numpy as np

from secateur.selection.baselines import best_single
from secateur.selection.selector import Selector


def best_single_held_out(selector: Selector) -> np.ndarray:
    """Predictions for the rows of `selector.validate`, each by the model that was best on other folds."""
    problem = selector.problem
    values = problem.predictions.members(np.flatnonzero(problem.predictions.usable))
    held = []
    for train, rows in selector.pairs():
        known = np.flatnonzero(np.isin(problem.fold, train))
        held.append(values[rows, best_single(values[known], problem.labels[known], selector.metric)])
    return np.concatenate(held)
