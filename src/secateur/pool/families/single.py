"""Any scikit-learn-compatible class, one fit per member."""

from typing import Any

import numpy as np

from secateur.pool.sample import Sample, build, fit_weighted, outputs
from secateur.pool.spec import Recipe


def fit(recipe: Recipe, sample: Sample) -> Any:
    return fit_weighted(build(recipe, sample), sample.X, sample.y, sample.weight, sample.seed)


def predict(recipe: Recipe, state: Any, X: Any, classes: int) -> list[tuple[np.ndarray, float]]:
    return [(outputs(state, X, classes), 1.0)]
