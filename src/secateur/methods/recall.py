"""Let a new row that equals training rows learn from their targets, as far as such rows have agreed.

Copies share a fold, so the blend is chosen for rows unlike any that it has seen, and does not memorise. But
where many rows have copies, many new rows will too. Such a row gets (sum + doubt * blend) / (count + doubt),
from the sum and the count of its copies' targets.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.model.recall import MODULUS, Recall, fingerprints
from secateur.scoring.uncertainty import MARGIN
from secateur.split.assignment import FEW_COPIES
from secateur.split.view import TrainingView

DOUBTS = np.geomspace(1 / 64, 16, 11)
FEWEST_SETS = 20
# A column's usual spread is told apart in about so many steps. An irrational number of them puts no round
# value halfway between two.
RESOLUTION = np.pi * 1e6


@dataclass(frozen=True)
class Repeats:
    """The sets of equal rows, among those at `places` in a view's held rows.

    `prints` are each set's fingerprints, by `scales` and `factors`. `sets` gives each row's set.
    """

    scales: np.ndarray
    factors: np.ndarray
    prints: np.ndarray
    places: np.ndarray
    sets: np.ndarray
    targets: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, view: TrainingView) -> Self | None:
        """None unless many rows have copies, and the folds hid those from each other."""
        if view.group is None or view.ordered or not isinstance(view.X, np.ndarray):
            return None
        places = np.flatnonzero(view.labels(view.held_rows).weight)
        rows = view.held_rows[places]
        groups, sizes = np.unique(view.group[rows], return_inverse=True, return_counts=True)[1:]
        if len(sizes) > (1 - FEW_COPIES) * len(rows) or np.count_nonzero(sizes > 1) < FEWEST_SETS:
            return None
        X, labels, columns = view.X[rows], view.labels(rows), view.X.shape[1]
        scales = RESOLUTION / np.array([_spread(column) for column in X.T])
        factors = np.random.default_rng(0).integers(1, 2**52 / MODULUS / columns, (columns, 2)).astype(float)
        prints = fingerprints(X, scales, factors)
        _, first, sets = np.unique(prints[:, 0], return_index=True, return_inverse=True)
        # A group of unequal rows is the user's own. Its rows agree for other reasons than being equal.
        if len(np.unique(groups * len(first) + sets)) > len(sizes):
            return None
        weight = labels.weight / labels.weight.mean()
        return cls(scales, factors, prints[first], places, sets, labels.targets, weight)

    def recall(self, blended: np.ndarray) -> Recall | None:
        """For a blend's predictions of the held rows. None unless a row's copies clearly tell more of it."""
        weighted = self.weight[:, None] * self.targets
        counts = np.bincount(self.sets, self.weight)[:, None]
        sums = np.column_stack([np.bincount(self.sets, output) for output in weighted.T])
        doubt = self._doubt(
            blended[self.places], sums[self.sets] - weighted, counts[self.sets] - self.weight[:, None]
        )
        if doubt is None:
            return None
        known, kept = sums / (counts + doubt), doubt / (counts[:, 0] + doubt)
        return Recall(self.scales, self.factors, self.prints[:, 0], self.prints[:, 1], known, kept)

    def _doubt(self, blended: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> float | None:
        """The one that best predicts each row from the `sums` and `counts` of its set's other rows."""
        repeated = np.bincount(self.sets) > 1

        def losses(predictions: np.ndarray) -> np.ndarray:
            errors = np.square(predictions - self.targets).sum(axis=1)
            return np.bincount(self.sets, self.weight * errors)[repeated]

        gains = losses(blended) - [losses((sums + doubt * blended) / (counts + doubt)) for doubt in DOUBTS]
        best = gains.sum(axis=1).argmax()
        proven = gains[best].mean() > MARGIN * gains[best].std() / np.sqrt(repeated.sum())
        return float(DOUBTS[best]) if proven else None


def _spread(values: np.ndarray) -> float:
    """Between the quartiles of the distinct values, so that neither a common nor a wild one sets it."""
    distinct = np.unique(values[np.isfinite(values)])
    low, high = np.quantile(distinct, [0.25, 0.75]) if len(distinct) > 1 else (0, np.abs(distinct).sum() or 1)
    return float(max(high - low, 1e-300))
