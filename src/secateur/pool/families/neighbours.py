"""k-NN: one query for the largest k gives every smaller k, with either weighting."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from secateur.errors import InputError, require_choice
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe

# Each training row sits at its own small height in one more dimension. That breaks ties in distance
# the same way for every k, so a member predicts the same whoever shares its query.
HEIGHT = 1e-4
# A k-d tree beats comparing all pairs only in few dimensions.
TREE_DIMENSIONS = 8


def fit(recipe: Recipe, sample: Sample) -> Any:
    for variant in recipe.variants:
        require_choice("weights", variant["weights"], ["uniform", "distance"])
        if variant["n_neighbors"] < 1:
            raise InputError("n_neighbors must be 1 or more.")
    rows = len(sample.y)
    return {
        "points": _with_column(sample.X, HEIGHT * np.sqrt(np.arange(1, rows + 1) / rows)),
        "targets": np.eye(sample.classes)[sample.y] if sample.classes else sample.y[:, None],
        "weight": np.ones(rows) if sample.weight is None else sample.weight,
    }


def predict(recipe: Recipe, state: Any, X: Any, classes: int) -> list[tuple[np.ndarray, float]]:
    points = state["points"]
    sizes = [min(variant["n_neighbors"], points.shape[0]) for variant in recipe.variants]
    few = points.shape[1] <= TREE_DIMENSIONS and not sparse.issparse(points)
    index = NearestNeighbors(**{"algorithm": "auto" if few else "brute", **recipe.params}).fit(points)
    distance, nearest = index.kneighbors(_with_column(X, np.zeros(X.shape[0])), max(sizes))
    targets, uniform = state["targets"][nearest], state["weight"][nearest]
    votes = {"uniform": uniform, "distance": uniform / np.maximum(distance, HEIGHT)}
    results = []
    for variant, size in zip(recipe.variants, sizes, strict=True):
        vote = votes[variant["weights"]][:, :size]
        results.append((np.einsum("rk,rkc->rc", vote, targets[:, :size]) / vote.sum(axis=1)[:, None], 1.0))
    return results


def _with_column(X: Any, column: np.ndarray) -> Any:
    if sparse.issparse(X):
        return sparse.hstack([X, column[:, None]], format="csr")
    return np.column_stack([X, column])
