"""XGBoost: the first n rounds of a longer run are the booster of n rounds."""

from typing import Any

import numpy as np
import xgboost
from scipy.special import expit, softmax

from secateur.pool.sample import Sample, build
from secateur.pool.spec import Recipe

SUFFIX = "ubj"


def fit(recipe: Recipe, sample: Sample) -> Any:
    largest = max(variant["n_estimators"] for variant in recipe.variants)
    model = build(recipe, sample, n_estimators=largest, n_jobs=1)
    booster = model.fit(sample.X, sample.y, sample_weight=sample.weight).get_booster()
    booster.set_param({"nthread": 0})
    return booster


def predict(recipe: Recipe, state: Any, X: Any, classes: int) -> list[tuple[np.ndarray, float]]:
    sizes = [variant["n_estimators"] for variant in recipe.variants]
    results, margin, done = {}, None, 0
    for size in sorted(sizes):
        margin = state.inplace_predict(
            X, iteration_range=(done, size), predict_type="margin", base_margin=margin
        )
        scores, done = margin.astype(float).reshape(X.shape[0], -1), size
        if classes == 2:
            scores = expit(np.hstack([-scores, scores]))
        results[size] = softmax(scores, axis=1) if classes > 2 else scores
    return [(results[size], size / done) for size in sizes]


def dumps(state: Any) -> bytes:
    return bytes(state.save_raw("ubj"))


def loads(data: bytes) -> Any:
    return xgboost.Booster(model_file=bytearray(data))
