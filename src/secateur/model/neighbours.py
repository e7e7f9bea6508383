"""Nearest neighbours: one search for the largest k serves every smaller k, with either weighting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.features import is_sparse
from secateur.model.neighbour_search import nearest_points, tile_order
from secateur.model.part import Flags1, Floats1, Floats2, Ints1, prepared
from secateur.model.points import DIFFERENCES, SQUARES, Points
from secateur.model.shape import Shape
from secateur.model.tiles import TILE


@dataclass(frozen=True, eq=False)
class Neighbours(Shape):
    """Member m gives the mean target of the `sizes[m]` nearest points, each counted by its weight.

    If `by_distance[m]`, a weight is also divided by the distance, or by `floor` where that is more. A
    distance to the `power` (1 or 2) is the sum over the columns, plus the point's offset. Earlier points win
    ties.
    """

    points: Points
    offsets: Floats1
    targets: Floats2
    weights: Floats1
    sizes: Ints1
    by_distance: Flags1
    power: int
    floor: float

    @classmethod
    def of(cls, X: Any, offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, **rest: Any) -> Self:
        """Put the points in an order that is quick to search."""
        order = np.arange(X.shape[0]) if is_sparse(X) else tile_order(X)
        return cls(Points.of(X[order]), offsets[order], targets[order], weights[order], **rest)

    @property
    def members(self) -> int:
        return len(self.sizes)

    @property
    def outputs(self) -> int:
        return self.targets.shape[1]

    @property
    def work(self) -> np.ndarray:
        return self.sizes

    @property
    def training_rows(self) -> int:
        return len(self.points)

    def check(self, inputs: int) -> None:
        self.points.check(inputs)
        self.require(self.members and self.power in (DIFFERENCES, SQUARES), "a member, and a power of 1 or 2")
        self.require_shape((len(self.points),), self.offsets, self.weights)
        self.require(len(self.targets) == len(self.points), "a target for each point")
        self.require(self.offsets >= 0, "no negative offset")
        self.require_shape(self.sizes.shape, self.by_distance)
        self.require_indices(self.sizes, len(self.points) + 1, least=1)

    def only(self, members: Sequence[int]) -> Self:
        return replace(self, sizes=self.sizes[list(members)], by_distance=self.by_distance[list(members)])

    @prepared
    def _padded_offsets(self) -> np.ndarray:
        return np.append(self.offsets, np.full(-len(self.offsets) % TILE, np.nan))

    @prepared
    def _largest(self) -> int:
        return int(self.sizes.max())

    def scores(self, X: Any) -> np.ndarray:
        sums, nearest = nearest_points(X, self.points, self._padded_offsets, self.power, self._largest)
        distances = np.sqrt(sums, out=sums) if self.power == SQUARES else sums
        means = np.zeros((self.members, X.shape[0], self.outputs))
        _vote(distances, nearest, self.targets, self.weights, self.sizes, self.by_distance, self.floor, means)
        return means


@kernel
def _vote(
    distances: np.ndarray,
    nearest: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    by_distance: np.ndarray,
    floor: float,
    means: np.ndarray,
) -> None:
    for member in range(len(sizes)):
        for row in range(len(nearest)):
            total = 0.0
            for rank in range(sizes[member]):
                point, distance = nearest[row, rank], distances[row, rank]
                vote = weights[point] / max(distance, floor) if by_distance[member] else weights[point]
                # A row with a gap is near nothing.
                total += vote if distance < np.inf else np.nan
                for output in range(targets.shape[1]):
                    means[member, row, output] += vote * targets[point, output]
            for output in range(targets.shape[1]):
                means[member, row, output] /= total
