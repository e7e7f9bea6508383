"""The columns as the search sees them: each cut into a few bins.

A column gives one axis for its numbers or common levels, one more if it has gaps, and one for its
levels' target means if it is a long list of categories.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from secateur.grafting.factors import Quantity
from secateur.grafting.hinges.knots import place_knots
from secateur.grafting.hinges.level_means import cross_fitted_means, level_means
from secateur.grafting.hinges.rows import DistinctRows

# A set of bins is the bits of one signed 64-bit number.
MOST_BINS = 63
# No term rests on fewer rows than this, or than a fifth of a tiny table.
LEAST_ROWS = 12
# A category with more levels than this also gets target means, for this many classes at most.
_LONG_LIST = 30
_MEAN_CLASSES = 8


@dataclass(frozen=True)
class Axis:
    """Bin b of a number starts at knots[b]. Bin b of a category is levels[b], and the last is all else.

    An axis with neither has the bins "present" and "missing".
    """

    column: int
    quantity: Quantity | None = None
    knots: np.ndarray = field(default_factory=lambda: np.empty(0))
    levels: tuple[int, ...] = ()

    @property
    def bins(self) -> int:
        return len(self.knots) or max(len(self.levels) + 1, 2)

    @property
    def supervised(self) -> bool:
        return self.quantity is not None and bool(self.quantity.means)

    def scaled(self, numbers: np.ndarray) -> np.ndarray:
        """Move numbers to where single precision holds them."""
        assert self.quantity is not None
        low, high = self.knots[0], self.knots[-1]
        return (np.clip(numbers, low, high) / 2 - self.quantity.fill / 2) / (high / 2 - low / 2)

    def bin_of(self, numbers: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.knots[1:], numbers, side="right")


@dataclass(frozen=True)
class Binned:
    """bins, numbers: (axes, rows) each row's bin, and its scaled number. knots: (axes, bins), scaled."""

    bins: np.ndarray
    numbers: np.ndarray
    knots: np.ndarray

    def take(self, rows: np.ndarray) -> "Binned":
        return Binned(self.bins.take(rows, axis=1), self.numbers.take(rows, axis=1), self.knots)


def least_rows(counts: np.ndarray) -> float:
    return min(LEAST_ROWS, float(counts.sum()) / 5)


def find_axes(rows: DistinctRows, categorical: Collection[int], classes: int) -> list[Axis]:
    least, axes = least_rows(rows.counts), []
    intervals = _resolution(*rows.X.shape)
    for column, cells in enumerate(rows.X.T):
        gaps = np.isnan(cells)
        if gaps.all():
            continue
        if column in categorical:
            axes += _category_axes(rows, column, classes, intervals)
        else:
            knots, fill = place_knots(cells[~gaps], rows.counts[~gaps], intervals)
            if len(knots) > 1:
                quantity = Quantity(
                    column, float(np.clip(fill, knots[0], knots[-1])), *knots[[0, -1]].tolist()
                )
                axes.append(Axis(column, quantity, knots))
        if min(rows.counts @ gaps, rows.counts @ ~gaps) >= least:
            axes.append(Axis(column))
    return axes


def bin_rows(rows: DistinctRows, axes: list[Axis]) -> Binned:
    """Axes of target means are left empty, for `with_means`."""
    shape = (len(axes), len(rows.y))
    binned = Binned(np.zeros(shape, np.uint8), np.zeros(shape, np.float32), np.zeros((len(axes), MOST_BINS)))
    for at, axis in enumerate(axes):
        cells = rows.X[:, axis.column]
        if axis.quantity is not None:
            binned.knots[at, : axis.bins] = axis.scaled(axis.knots)
            if not axis.supervised:
                numbers = np.where(np.isnan(cells), axis.quantity.fill, cells)
                binned.bins[at], binned.numbers[at] = axis.bin_of(numbers), axis.scaled(numbers)
        elif axis.levels:
            codes = _codes(cells)
            lookup = np.full(codes.max() + 2, len(axis.levels))
            lookup[list(axis.levels)] = np.arange(len(axis.levels))
            binned.bins[at] = lookup[codes]
        else:
            binned.bins[at] = np.isnan(cells)
    return binned


def with_means(binned: Binned, rows: DistinctRows, axes: list[Axis], counts: np.ndarray) -> Binned:
    """Fill in the target means from the rows of positive count. No row sees its own label."""
    if not any(axis.supervised for axis in axes):
        return binned
    binned = replace(binned, bins=binned.bins.copy(), numbers=binned.numbers.copy())
    for at, axis in enumerate(axes):
        if axis.quantity is not None and axis.supervised:
            target = _target(rows, axis.quantity.of_class)
            means = cross_fitted_means(_codes(rows.X[:, axis.column]), target, counts, rows.natural)
            binned.bins[at], binned.numbers[at] = axis.bin_of(means), axis.scaled(means)
    return binned


def relearnt(axis: Axis, rows: DistinctRows, counts: np.ndarray) -> Axis:
    """The axis with the target means, if it has any, that these counts of the rows give to new rows."""
    if axis.quantity is None or not axis.supervised:
        return axis
    exact = level_means(_codes(rows.X[:, axis.column]), _target(rows, axis.quantity.of_class), counts)
    *means, overall = _rounded(exact, axis.knots).clip(axis.knots[0], axis.knots[-1]).tolist()
    return replace(axis, quantity=replace(axis.quantity, fill=overall, means=tuple(means)))


def _rounded(means: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Three digits across the means' range are as many as they deserve, and keep their list short."""
    return means.round(2 - int(np.floor(np.log10(knots[-1] - knots[0]))))


def _resolution(rows: int, columns: int) -> int:
    """More rows can place a knot more finely, and many columns leave less time for each."""
    wanted = 28 if rows < 2500 else 40 if rows < 10_000 else 60
    return min(wanted, 60 if columns <= 30 else 32 if columns <= 200 else 16)


def _codes(cells: np.ndarray) -> np.ndarray:
    return np.where(cells >= 0, cells, -1).astype(np.intp)


def _target(rows: DistinctRows, of_class: int | None) -> np.ndarray:
    return rows.y if of_class is None else (rows.y == of_class).astype(np.float64)


def _category_axes(rows: DistinctRows, column: int, classes: int, intervals: int) -> list[Axis]:
    codes = _codes(rows.X[:, column])
    sizes = np.bincount(codes + 1, rows.counts)[1:]
    common = np.argsort(-sizes, kind="stable")[: MOST_BINS - 1]
    common = np.sort(common[sizes[common] >= least_rows(rows.counts) / 2])
    axes = [Axis(column, levels=tuple(common.tolist()))] if len(common) else []
    if np.count_nonzero(sizes) <= _LONG_LIST:
        return axes
    targets: list[int | None] = [1 if classes else None]
    if classes > 2:
        targets = np.argsort(-np.bincount(rows.y, rows.counts), kind="stable")[:_MEAN_CLASSES].tolist()
    for of_class in targets:
        target = _target(rows, of_class)
        knots, _ = place_knots(
            cross_fitted_means(codes, target, rows.counts, rows.natural), rows.counts, min(intervals, 16)
        )
        if knots[-1] - knots[0] > 1e-6 * target.std():
            knots = np.unique(_rounded(knots, knots))
            quantity = Quantity(column, 0.0, float(knots[0]), float(knots[-1]), (0.0,), of_class)
            axes.append(relearnt(Axis(column, quantity, knots), rows, rows.counts))
    return axes
