"""The rounds of boosting."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from secateur.errors import InputError
from secateur.model.symmetric import MAX_DEPTH, SymmetricTrees
from secateur.pool.boosting.binning import BinnedColumns
from secateur.pool.boosting.growing import TOGETHER, add_values, grow, leaves_of, newton_step
from secateur.pool.objective import Objective, Watch, watched_and_trained
from secateur.pool.sample import Sample

# A split is sought among at most so many rows and columns. Leaf values use every row.
SEARCHED_ROWS, SEARCHED_COLUMNS = 20_000, 64
# With more classes, splits are sought on so many random mixtures of their gradients.
MIXTURES = 3
PATIENCE, WATCH_EVERY = 40, 5
# The leaves of all the trees hold at most so many values, which bounds the rounds for many classes.
MAX_VALUES = 4_000_000


@dataclass(frozen=True)
class BoostingSettings:
    """The shares are of the rows and columns searched for a split. `noise` blurs the gains of columns."""

    rounds: int = 1000
    depth: int = 6
    learning_rate: float = 0.06
    l2: float = 3.0
    row_share: float = 0.6
    column_share: float = 0.3
    noise: float = 1.0
    loss: str = "squared"
    random_state: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.depth <= MAX_DEPTH:
            raise InputError(f"depth must be from 1 to {MAX_DEPTH}.")
        if min(self.rounds, self.learning_rate, self.l2) <= 0:
            raise InputError("rounds, learning_rate and l2 must be above 0.")
        if not (0 < self.row_share <= 1 and 0 < self.column_share <= 1):
            raise InputError("row_share and column_share must be above 0 and at most 1.")


def boost(
    sample: Sample, settings: BoostingSettings, stop_early: bool = True
) -> tuple[SymmetricTrees, np.ndarray]:
    """The trees as one member, and the gain of each column. `sample.X` is dense, and may have gaps."""
    rng, whole = (
        np.random.default_rng([sample.seed, settings.random_state]),
        Objective.of(sample, settings.loss),
    )
    watched, trained = watched_and_trained(len(sample.y), rng)
    if not stop_early:
        watched, trained = watched[:0], np.concatenate([watched, trained])
    binned = BinnedColumns.of(sample.X, int(np.clip(len(trained) // 32, 64, 256)))
    bins, watched_bins = binned.bins.take(trained, axis=1), binned.bins.take(watched, axis=1)
    objective, watch = whole.take(trained), Watch(whole.take(watched), PATIENCE)
    base = whole.start
    scores, watched_scores = (
        base[:, None].repeat(len(rows), 1).astype(np.float32) for rows in (trained, watched)
    )

    rounds = min(settings.rounds, max(MAX_VALUES // (len(base) << settings.depth), 1))
    columns, last_bins = np.zeros((2, rounds, settings.depth), np.int64)
    values = np.zeros((rounds, 1 << settings.depth, len(base)), np.float32)
    search = _SplitSearch(bins, binned.sizes, settings, rng)
    for tree in range(rounds):
        gradient, curvature = objective.derivatives(scores)
        search.grow(gradient, curvature, columns[tree], last_bins[tree])
        leaf = leaves_of(bins, columns[tree], last_bins[tree])
        newton_step(
            leaf, gradient, curvature, float(settings.learning_rate), float(settings.l2), values[tree]
        )
        add_values(leaf, values[tree], scores)
        if len(watched):
            add_values(leaves_of(watched_bins, columns[tree], last_bins[tree]), values[tree], watched_scores)
            if tree % WATCH_EVERY == 0 and watch.exhausted(tree, watched_scores):
                break

    thresholds, leaves = binned.thresholds(columns, last_bins), values.reshape(-1, len(base))
    trees = SymmetricTrees(columns, thresholds, leaves, base, np.array([tree + 1]), link=whole.link)
    return trees.only([0]), search.gains


class _SplitSearch:
    """Draws the rows, columns and luck of each tree. Rows come shuffled, so any run of them is a sample."""

    def __init__(
        self, bins: np.ndarray, sizes: np.ndarray, settings: BoostingSettings, rng: np.random.Generator
    ) -> None:
        self.bins, self.sizes, self.settings, self.rng = bins, sizes, settings, rng
        self.gains = np.zeros(len(sizes))
        self.rows = min(ceil(settings.row_share * bins.shape[1]), SEARCHED_ROWS)
        varied = np.flatnonzero(sizes > 1) if sizes.max() > 1 else np.arange(1)
        self.candidates = np.tile(varied, (settings.depth, 1))
        count = min(ceil(settings.column_share * len(varied)), SEARCHED_COLUMNS)
        self.places = np.arange(ceil(count / TOGETHER) * TOGETHER) % (
            count if count < TOGETHER else len(varied)
        )
        # The gain of a useless split spreads with the root of the number of leaves.
        self.spread = settings.noise * np.sqrt(2.0 ** np.arange(settings.depth))[:, None]

    def grow(
        self, gradient: np.ndarray, curvature: np.ndarray, columns: np.ndarray, last_bins: np.ndarray
    ) -> None:
        # Runs that would hang over an end are moved in, so that the rows at the ends get their turn.
        spare = self.bins.shape[1] - self.rows
        first = min(max(int(self.rng.integers(-self.rows // 2, spare + self.rows // 2 + 1)), 0), spare)
        gradient, curvature = gradient[:, first : first + self.rows], curvature[:, first : first + self.rows]
        if len(gradient) > MIXTURES:
            mixing = self.rng.standard_normal((MIXTURES, len(gradient)), np.float32)
            gradient, curvature = mixing @ gradient, mixing**2 @ curvature
        pairs = np.empty((*gradient.shape, 2), np.float32)
        pairs[..., 0], pairs[..., 1] = gradient, curvature
        offered = self.rng.permuted(self.candidates, axis=1).take(self.places, axis=1)
        unit = np.vdot(gradient, gradient) / (curvature.sum() + self.settings.l2)
        luck = self.rng.standard_normal(offered.shape) * (unit * self.spread)
        l2 = float(self.settings.l2)
        grow(self.bins, self.sizes, pairs, first, offered, luck, l2, columns, last_bins, self.gains)
