"""The pool's nearest neighbours.

Each training row sits at its own small height in one more dimension. That breaks ties in distance the same
way for every k, so a member predicts the same whoever shares its search.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.given import Foreign
from secateur.model.neighbours import Neighbours
from secateur.model.shape import Separate, Shape
from secateur.pool.plain.instances import distance_power, neighbour_members

HEIGHT = 1e-4


def voters_shape(
    params: Mapping[str, Any],
    variants: Sequence[Mapping[str, Any]],
    X: Any,
    heights: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> Shape:
    members = neighbour_members(variants, len(heights))
    if power := distance_power(params):
        return Neighbours.of(X, heights**power, targets, weights, power=power, floor=HEIGHT, **members)
    points, classes = _with_column(X, heights), targets.shape[1] if targets.shape[1] > 1 else 0
    voters = [
        MetricVoters(dict(params), points, targets, weights, int(size), bool(by_distance))
        for size, by_distance in zip(*members.values(), strict=True)
    ]
    return Separate(tuple(Foreign(each, classes) for each in voters))


class MetricVoters:
    """Neighbours by a distance that only scikit-learn knows. Both predictions are the mean of the targets."""

    def __init__(
        self, params: dict[str, Any], points: Any, targets: Any, weights: Any, size: int, by_distance: bool
    ) -> None:
        self.params, self._fit_X, self.targets, self.weights = params, points, targets, weights
        self.size, self.by_distance = size, by_distance

    def predict(self, X: Any) -> np.ndarray:
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(**{"algorithm": "brute", **self.params}).fit(self._fit_X)
        distances, nearest = index.kneighbors(_with_column(X, np.zeros(X.shape[0])), self.size)
        votes = self.weights[nearest] / (np.maximum(distances, HEIGHT) if self.by_distance else 1)
        return np.einsum("rk,rko->ro", votes, self.targets[nearest]) / votes.sum(axis=1)[:, None]

    predict_proba = predict


def _with_column(X: Any, column: np.ndarray) -> Any:
    if is_sparse(X):
        from scipy import sparse

        return sparse.hstack([X, column[:, None]], format="csr")
    return np.column_stack([X, column])
