"""Deal rows into folds: at random, by group, in time order, as given, or around a test set."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from secateur.errors import InputError
from secateur.split.copies import merge_groups
from secateur.split.folds import FINAL, PARTS, Folds, Split, forward, leave_one_out

# Copies may join groups until this many times fewer are left.
MAX_MERGING = 3
# Up to this share of copies, every other row stays in the fold that scikit-learn gives it. With more, moving
# them would unbalance the folds, so the originals are dealt alone.
FEW_COPIES = 0.05


@dataclass(frozen=True)
class Dealer:
    """The rule that divides rows. `y` is NaN on unlabelled rows; `groups` and `copies` are integer codes.

    Rows of one group stay together. So do copies, which are dealt as the one row that they stand for.
    """

    y: np.ndarray
    stratify: bool
    seed: int
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    copies: np.ndarray | None = None

    @cached_property
    def together(self) -> np.ndarray | None:
        """A code per row, equal for rows that are not independent. None if all are."""
        if self.groups is None or self.copies is None:
            return self.copies if self.groups is None else self.groups
        merged = merge_groups(self.groups, self.copies)
        # Rows that many groups share chain them all into one. Those are common rows, not copies.
        chained = len(np.unique(merged)) < len(np.unique(self.groups)) / MAX_MERGING
        return self.groups if chained else merged

    def deal(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Give each of `rows` a number below `count`. Too few rows, groups or times leave numbers unused."""
        labelled = ~np.isnan(self.y[rows])
        if self.time is not None:
            known = np.sort(self.time[rows][labelled] if labelled.any() else self.time[rows])
            edges = np.unique(known[np.arange(1, count) * len(known) // count])
            return np.searchsorted(edges[edges > known[0]], self.time[rows], side="right")
        if self.groups is not None:
            return self._deal_groups(self.together[rows], labelled, count)  # type: ignore[index]
        if self.copies is not None:
            return self._deal_copies(rows, self.copies[rows], labelled, count)
        dealt = np.random.default_rng(self.seed).permutation(len(rows)) % count
        dealt[labelled] = self._deal_labelled(self.y[rows][labelled], count)
        return dealt

    def _deal_copies(
        self, rows: np.ndarray, copies: np.ndarray, labelled: np.ndarray, count: int
    ) -> np.ndarray:
        # The first labelled row of each set of copies is its original, which the others follow.
        labelled_first = np.argsort(~labelled, kind="stable")
        distinct, first = np.unique(copies[labelled_first], return_index=True)
        originals = np.sort(labelled_first[first])
        by_copy = np.empty(len(distinct), int)
        plain = replace(self, copies=None)
        if len(originals) >= (1 - FEW_COPIES) * len(rows):
            dealt = plain.deal(rows, count)[originals]
        else:
            dealt = plain.deal(rows[originals], count)
        by_copy[np.searchsorted(distinct, copies[originals])] = dealt
        return by_copy[np.searchsorted(distinct, copies)]

    def _deal_labelled(self, y: np.ndarray, count: int) -> np.ndarray:
        dealt = np.arange(len(y))
        if len(y) < count:
            return dealt
        from sklearn.model_selection import KFold, StratifiedKFold

        stratify = self.stratify and np.bincount(y.astype(int)).max() >= count
        splitter = (StratifiedKFold if stratify else KFold)(count, shuffle=True, random_state=self.seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            for number, (_, held) in enumerate(splitter.split(y, y)):
                dealt[held] = number
        return dealt

    def _deal_groups(self, groups: np.ndarray, labelled: np.ndarray, count: int) -> np.ndarray:
        # Largest groups first, in a snake order, so that folds get about as many labelled rows each.
        codes = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(codes, weights=labelled)
        order = np.lexsort((np.random.default_rng(self.seed).random(len(sizes)), -sizes))
        turn = np.argsort(order) % (2 * count)
        return np.minimum(turn, 2 * count - 1 - turn)[codes]

    def blocks(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Like `deal`, but every block must get a labelled row."""
        dealt = self.deal(rows, count)
        if len(np.unique(dealt[~np.isnan(self.y[rows])])) < count:
            unit = "different rows" if self.groups is None else "groups"
            unit = unit if self.time is None else "distinct times"
            raise InputError(f"Too few labelled {unit} to fill {count} blocks of rows. Use fewer folds.")
        return dealt

    def parts(self, block: np.ndarray) -> np.ndarray:
        part = np.zeros_like(block)
        for number in np.unique(block):
            rows = np.flatnonzero(block == number)
            part[rows] = self.deal(rows, PARTS)
        return part


def cross_validation(dealer: Dealer, count: int) -> Folds:
    rows = np.arange(len(dealer.y))
    if dealer.time is None:
        return given_folds(dealer, dealer.blocks(rows, count))
    # Two extra blocks: the first outer fold needs one to train on and one to choose settings on.
    block, blocks = dealer.blocks(rows, count + 2), tuple(range(count + 2))
    outer = [Split(str(i - 2), blocks[:i], (i,), forward(blocks[:i])) for i in blocks[2:]]
    return Folds(block, dealer.parts(block), tuple(outer), Split(FINAL, blocks, (), forward(blocks)), True)


def given_folds(dealer: Dealer, fold: np.ndarray) -> Folds:
    """Outer folds numbered from 0. They serve as inner folds too, if there are three or more."""
    count = int(fold.max()) + 1
    block, width = fold, 1
    if count == 2:
        block, width = fold * PARTS, PARTS
        for number in range(count):
            rows = np.flatnonzero(fold == number)
            block[rows] += dealer.blocks(rows, PARTS)
    blocks = tuple(range(count * width))
    outer = []
    for number in range(count):
        test = blocks[number * width : (number + 1) * width]
        train = tuple(other for other in blocks if other not in test)
        outer.append(Split(str(number), train, test, leave_one_out(train)))
    return Folds(block, dealer.parts(block), tuple(outer), Split(FINAL, blocks, (), leave_one_out(blocks)))


def given_test(dealer: Dealer, is_test: np.ndarray, count: int) -> Folds:
    """One outer fold. The shipped model stays off the test rows too."""
    block = np.full(len(is_test), count)
    block[~is_test] = dealer.blocks(np.flatnonzero(~is_test), count)
    train = tuple(range(count))
    inner = leave_one_out(train) if dealer.time is None else forward(train)
    return _single(dealer, block, Split("0", train, (count,), inner))


def holdout(dealer: Dealer, sizes: list[int]) -> Folds:
    """Shuffled training, tuning and test sets of the given sizes."""
    if sum(sizes) != len(dealer.y):
        raise InputError(f"The holdout sizes add up to {sum(sizes):,}, but there are {len(dealer.y):,} rows.")
    block = np.random.default_rng(dealer.seed).permutation(np.repeat(np.arange(3), sizes))
    if dealer.copies is not None:
        # Copies stand side by side in a shuffled line, which is then cut to the sizes.
        places = np.random.default_rng(dealer.seed).permutation(dealer.copies.max() + 1)[dealer.copies]
        block[np.argsort(places, kind="stable")] = np.repeat(np.arange(3), sizes)
    return _single(dealer, block, Split("0", (0, 1), (2,), forward((0, 1))))


def _single(dealer: Dealer, block: np.ndarray, split: Split) -> Folds:
    final = replace(split, name=FINAL, test=())
    return Folds(block, dealer.parts(block), (split,), final, dealer.time is not None)
