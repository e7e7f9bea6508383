"""Forests: the first n trees of a larger forest are the forest of n trees."""

from typing import Any

import numpy as np
from scipy import sparse

from secateur.pool.sample import Sample, build
from secateur.pool.spec import Recipe


def fit(recipe: Recipe, sample: Sample) -> Any:
    largest = max(variant["n_estimators"] for variant in recipe.variants)
    forest = build(recipe, sample, n_estimators=largest).fit(sample.X, sample.y, sample_weight=sample.weight)
    return [tree.tree_ for tree in forest.estimators_]


def predict(recipe: Recipe, state: Any, X: Any, classes: int) -> list[tuple[np.ndarray, float]]:
    sizes = [variant["n_estimators"] for variant in recipe.variants]
    X = X.astype(np.float32) if sparse.issparse(X) else np.ascontiguousarray(X, dtype=np.float32)
    total = np.zeros((X.shape[0], max(classes, 1)))
    means = {}
    for count, tree in enumerate(state, start=1):
        total += tree.value[:, 0].take(tree.apply(X), axis=0)
        if count in sizes:
            means[count] = total / count
    return [(means[size], size / len(state)) for size in sizes]
