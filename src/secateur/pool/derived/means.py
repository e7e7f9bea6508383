"""The mean target and the count of each category, and of each combination of categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from secateur.model.lookups import BASE, FIRST_LEVEL, MAX_CROSSED, Lookups, digits_of
from secateur.model.sorted_runs import join_runs
from secateur.pool.derived.extension import Extension, leading_targets
from secateur.pool.sample import Sample

FOLDS, CLASSES = 10, 4
# A mean is drawn towards the overall one as if by so many more rows.
PRIOR_ROWS = 4.0
# With so few values a mean only puts them in order, and leaving rows out would only add noise.
FEW_LEVELS = 32


@dataclass(frozen=True)
class MeansTable:
    """`values` has the mean targets of each key, then its count. `own` is for the training rows."""

    columns: tuple[int, ...]
    keys: np.ndarray
    values: np.ndarray
    own: np.ndarray


class Tabulator:
    def __init__(self, sample: Sample) -> None:
        self.X, self.targets = sample.X, leading_targets(sample, CLASSES)
        self.weight = np.ones(len(sample.y)) if sample.weight is None else sample.weight
        self.fold = np.random.default_rng(sample.seed).permutation(len(sample.y)) % FOLDS
        self._coded: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def levels(self, column: int) -> np.ndarray:
        return self._code(column)[0]

    def table(self, columns: tuple[int, ...]) -> MeansTable:
        key = np.zeros(len(self.X))
        for column in columns:
            key = key * BASE + self._code(column)[1]
        keys, group = np.unique(key, return_inverse=True)
        plain = len(columns) == 1 and len(keys) <= FEW_LEVELS
        means, own = self._means(group, leave_out=not plain)
        counts = np.bincount(group)
        # A new row does not count itself, so neither does a training row.
        return MeansTable(
            columns,
            keys,
            np.column_stack([means, counts]),
            np.column_stack([own, counts[group] - (not plain)]),
        )

    def acts_as_codes(self, column: int) -> bool:
        """Whether a number's exact value says much more than its size, as a shop's number does."""
        distinct, group, counts = np.unique(self.X[:, column], return_inverse=True, return_counts=True)
        if not FEW_LEVELS < len(distinct) < len(group) / 2:
            return False
        by_size = (np.cumsum(counts) * FEW_LEVELS // (len(group) + 1))[group]
        rest = self.targets - self._means(by_size, leave_out=True)[1]
        means, own = self._means(group, leave_out=True, targets=rest)
        means = np.pad(means, [(1, 1), (0, 0)])
        # A code's rows agree with each other, and more than twice as well as with those of the next values.
        gains = (rest * own).sum(axis=1), (rest * (own - means[group] - means[group + 2])).sum(axis=1)
        return all(gain.mean() > 3 * gain.std() / np.sqrt(len(gain)) for gain in gains)

    def extension(self, tables: Sequence[MeansTable]) -> Extension:
        columns = sorted({column for table in tables for column in table.columns})
        crossed = np.full((len(tables), MAX_CROSSED), -1)
        for places, table in zip(crossed, tables, strict=True):
            places[: len(table.columns)] = np.searchsorted(columns, table.columns)
        block = Lookups(
            np.array(columns),
            *join_runs([self.levels(column) for column in columns]),
            crossed,
            *join_runs([table.keys for table in tables]),
            np.concatenate([table.values for table in tables]),
        )
        return Extension(block, np.hstack([table.own for table in tables]))

    def _code(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """A column's levels and its digits."""
        if column not in self._coded:
            values = self.X[:, column]
            levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            levels = np.sort(levels[np.argsort(-counts, kind="stable")[: BASE - FIRST_LEVEL]])
            self._coded[column] = levels, digits_of(values, levels)
        return self._coded[column]

    def _means(
        self, group: np.ndarray, leave_out: bool, targets: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each group's mean targets, and each row's, which may leave out the rows of its fold."""
        targets = self.targets if targets is None else targets
        cell, cells = group * FOLDS + self.fold, (group.max() + 1) * FOLDS
        terms = [self.weight, *(self.weight * target for target in targets.T)]
        by_fold = np.array([np.bincount(cell, term, cells) for term in terms])
        by_fold = by_fold.reshape(-1, FOLDS)
        sums = (by_fold @ np.ones(FOLDS)).reshape(len(terms), -1)
        # The other folds are added up. Taking a row's own fold from the total would leave a rounding error
        # that depends on its target, and trees do find that.
        others = (by_fold @ (1 - np.eye(FOLDS))).reshape(len(terms), -1)
        return _shrunk(sums), _shrunk(others.take(cell, axis=1) if leave_out else sums.take(group, axis=1))


def _shrunk(sums: np.ndarray) -> np.ndarray:
    """From weights and weighted sums to (groups, outputs) means, rounded so that equal ones stay equal."""
    return (sums[1:] / (sums[0] + PRIOR_ROWS)).T.round(9)
