"""Grafting as a member of the pool."""

from typing import Any

import numpy as np

from secateur.estimators.grafting import GraftingClassifier, GraftingRegressor
from secateur.grafting.formula import Formula
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe


def fit(recipe: Recipe, sample: Sample) -> Any:
    model = (GraftingClassifier if sample.classes else GraftingRegressor)(**recipe.params)
    model.set_params(random_state=recipe.params.get("random_state", sample.seed))
    return model.fit(sample.X, sample.y, sample_weight=sample.weight).formula_.to_json()


def predict(recipe: Recipe, state: Any, X: Any, classes: int) -> list[tuple[np.ndarray, float]]:
    return [(Formula.from_json(state).predict(X), 1.0)]
