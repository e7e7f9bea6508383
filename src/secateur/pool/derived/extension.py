"""Derived columns, and the means of telling which are useful."""

from dataclasses import dataclass, replace

import numpy as np

from secateur.model.features import Block
from secateur.pool.boosting.rounds import BoostingSettings, boost
from secateur.pool.sample import Sample

PILOT = BoostingSettings(rounds=80, depth=5, learning_rate=0.15, column_share=0.3, row_share=0.7)
PILOT_ROWS = 12_000


@dataclass(frozen=True)
class Extension:
    """A block, and the (rows, width) values that the training rows get in its place."""

    block: Block
    values: np.ndarray


def written(block: Block, X: np.ndarray) -> np.ndarray:
    out = np.empty((len(X), block.width), order="F")
    block.write(np.asfortranarray(X, np.float64), out)
    return out


def pilot_rows(sample: Sample) -> np.ndarray:
    return np.sort(np.random.default_rng(sample.seed).permutation(len(sample.y))[:PILOT_ROWS])


def pilot_gains(sample: Sample, X: np.ndarray) -> np.ndarray:
    """What a short run of boosting gains from each column of X, which holds the `pilot_rows`."""
    return boost(replace(sample.take(pilot_rows(sample)), X=X), PILOT, stop_early=False)[1]


def leading_targets(sample: Sample, most: int) -> np.ndarray:
    """(rows, outputs) centred targets. Of many classes, only the commonest are kept."""
    targets = sample.targets
    means = np.average(targets, axis=0, weights=sample.weight)
    kept = np.sort(np.argsort(-means, kind="stable")[:most])
    return targets[:, kept] - means[kept]
