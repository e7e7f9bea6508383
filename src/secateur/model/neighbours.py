"""Nearest neighbours: one search for the largest k serves every smaller k, with either weighting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from secateur.jit import kernel
from secateur.model.features import is_sparse
from secateur.model.neighbour_search import nearest_points, search, tile_order
from secateur.model.part import Flags1, Floats1, Floats2, Ints1, RowStep, prepared
from secateur.model.points import DIFFERENCES, SQUARES, DensePoints, Points
from secateur.model.shape import Shape
from secateur.model.tiles import TILE, pack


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
        means = np.zeros((self.members, X.shape[0], self.outputs))
        _vote(
            sums,
            self.power,
            nearest,
            self.targets,
            self.weights,
            self.sizes,
            self.by_distance,
            self.floor,
            means,
        )
        return means

    @property
    def row_key(self) -> tuple[()] | None:
        return () if isinstance(self.points, DensePoints) else None

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        ends = np.cumsum([0, *(part.members * part.outputs for part in parts)]).tolist()
        searches = [
            (part, read, start, stop, part._row_arguments(read))
            for part, read, (start, stop) in zip(parts, places, pairwise(ends), strict=True)
        ]

        def step(cells: np.ndarray, out: np.ndarray) -> None:
            for part, read, start, stop, arguments in searches:
                if not _one_row(cells, *arguments, start, out):
                    out[0, start:stop] = part.scores(cells.take(read[None])).ravel()

        return step

    def _row_arguments(self, read: np.ndarray) -> tuple[Any, ...]:
        assert isinstance(self.points, DensePoints)
        tiles = self.points.packed
        return (
            *(
                read[tiles.numbers],
                read[tiles.flags],
                tiles.cells,
                self._padded_offsets,
                *tiles.boxes,
                self.power,
            ),
            *(self.targets, self.weights, self.sizes, self.by_distance, self.floor),
        )


@kernel
def _one_row(
    row: np.ndarray,
    numbers: np.ndarray,
    flags: np.ndarray,
    cells: np.ndarray,
    offsets: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    power: int,
    targets: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    by_distance: np.ndarray,
    floor: float,
    start: int,
    out: np.ndarray,
) -> bool:
    """The steps of `scores` in one call, written to `out` from `start`. False if a flag has another value."""
    packed = np.zeros((1, cells.shape[1]))
    if not pack(row.reshape(-1, 1), numbers, flags, packed, packed.view(np.int64)):
        return False
    sums, nearest = np.empty((1, sizes.max())), np.empty((1, sizes.max()), np.int32)
    search(packed, cells, offsets, lows, highs, len(numbers), power, sums, nearest)
    means = np.zeros((len(sizes), 1, targets.shape[1]))
    _vote(sums, power, nearest, targets, weights, sizes, by_distance, floor, means)
    for place, mean in enumerate(means.flat):
        out[0, start + place] = mean
    return True


@kernel
def _vote(
    sums: np.ndarray,
    power: int,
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
                point = nearest[row, rank]
                distance = np.sqrt(sums[row, rank]) if power == SQUARES else sums[row, rank]
                vote = weights[point] / max(distance, floor) if by_distance[member] else weights[point]
                # A row with a gap is near nothing.
                total += vote if distance < np.inf else np.nan
                for output in range(targets.shape[1]):
                    means[member, row, output] += vote * targets[point, output]
            for output in range(targets.shape[1]):
                means[member, row, output] /= total
