"""The mean targets of the nearest rows, in the pair of numbers that acts most like a map."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from secateur.model.columns import Numbers
from secateur.model.features import Features
from secateur.model.neighbour_search import nearest_points
from secateur.model.neighbours import Neighbours
from secateur.model.nesting import Fed, Predicted
from secateur.model.points import SQUARES
from secateur.model.tiles import TILE
from secateur.pool.derived.combinations import spread_of
from secateur.pool.derived.extension import Extension, leading_targets
from secateur.pool.sample import Sample

SIZES, CLASSES = np.array([1, 3, 8, 24]), 3
PAIRED = 6
# At most so many rows are kept, and so many and so many judge a pair.
KEPT_ROWS, TRIAL_ROWS, TRIAL_QUERIES = 30_000, 6000, 800
# A number counts up to so many spreads from its median.
REACH = 2.0


def neighbour_means(sample: Sample, numbers: Sequence[int]) -> list[Extension]:
    """`numbers` come best first."""
    if len(numbers) < 2 or len(sample.y) <= 2 * SIZES[-1]:
        return []
    order = np.random.default_rng(sample.seed).permutation(len(sample.y))
    trial = sample.take(order[:TRIAL_ROWS])
    targets = leading_targets(trial, CLASSES)[:TRIAL_QUERIES]

    def error(pair: Sequence[int]) -> float:
        means = _search(trial, pair, np.arange(len(trial.y)), SIZES[2:3], TRIAL_QUERIES).values
        return float(((means - targets) ** 2).sum())

    pair = min(combinations(numbers[:PAIRED], 2), key=error)
    return [_search(sample, pair, order[:KEPT_ROWS], SIZES, len(sample.y))]


def _search(
    sample: Sample, columns: Sequence[int], kept: np.ndarray, sizes: np.ndarray, queries: int
) -> Extension:
    """Among the `kept` rows. The values are those of the first `queries` rows, each without itself."""
    features = _scaled(sample.X, list(columns))
    points, targets = np.ascontiguousarray(features(sample.X)), leading_targets(sample, CLASSES)
    weight = np.ones(len(points)) if sample.weight is None else sample.weight
    # Each point's own tiny offset breaks ties, and here also tells which row it is.
    offsets = 1e-9 * np.arange(len(kept)) / len(kept)
    options = {"sizes": sizes, "by_distance": np.zeros(len(sizes), bool), "power": SQUARES, "floor": 1.0}
    shape = Neighbours.of(points[kept], offsets, targets[kept], weight[kept], **options)
    padded = np.append(shape.offsets, np.full(-len(kept) % TILE, np.nan))
    row_of_point = kept[np.argsort(np.argsort(shape.offsets))]
    nearest = row_of_point[
        nearest_points(points[:queries], shape.points, padded, SQUARES, int(sizes[-1]) + 1)[1]
    ]
    others = np.argsort(nearest == np.arange(len(nearest))[:, None], axis=1, kind="stable")[:, :-1]
    nearest = np.take_along_axis(nearest, others, axis=1)
    votes = weight[nearest][..., None]
    means = (votes * targets[nearest]).cumsum(axis=1)[:, sizes - 1] / votes.cumsum(axis=1)[:, sizes - 1]
    return Extension(Predicted(Fed(features, shape)), means.reshape(len(means), -1))


def _scaled(X: np.ndarray, columns: list[int]) -> Features:
    medians = np.nan_to_num(np.nanmedian(X[:, columns], axis=0))
    spreads = np.array([spread_of(X[:, column]) for column in columns])
    low, high = medians - REACH * spreads, medians + REACH * spreads
    return Features(
        X.shape[1], (Numbers(np.array(columns), medians, medians, spreads, low, low, high, high),)
    )
