"""Which rows train and which test, in outer and inner folds.

Every row belongs to one block, and every training or test part is a set of blocks. A fit is named by
the blocks it trains on, so splits that need the same fit share it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Blocks = tuple[int, ...]
PARTS = 3
# The name of the split behind the shipped model, which has no test rows.
FINAL = "final"


@dataclass(frozen=True)
class Split:
    """An outer fold. `inner` holds (training, held-out) pairs made of `train`'s blocks alone."""

    name: str
    train: Blocks
    test: Blocks
    inner: tuple[tuple[Blocks, Blocks], ...]


@dataclass(frozen=True)
class Folds:
    """`part` divides each block again, by the same rule. `final` is the shipped model's split."""

    block: np.ndarray
    part: np.ndarray
    outer: tuple[Split, ...]
    final: Split
    ordered: bool = False

    @property
    def splits(self) -> tuple[Split, ...]:
        return (*self.outer, self.final)

    def rows(self, blocks: Blocks) -> np.ndarray:
        """Row numbers, block by block."""
        return np.concatenate([np.flatnonzero(self.block == block) for block in blocks] or [np.arange(0)])

    @cached_property
    def fits(self) -> dict[Blocks, Blocks]:
        """Each distinct training part, with the blocks that it must predict."""
        wanted: dict[Blocks, set[int]] = {}
        for split in self.splits:
            for train, held in (*split.inner, (split.train, split.test)):
                if held:
                    wanted.setdefault(train, set()).update(held)
        return {train: tuple(sorted(wanted[train])) for train in sorted(wanted)}

    def positions(self, pairs: tuple[tuple[Blocks, Blocks], ...]) -> np.ndarray:
        """Where the predictions of (training, held-out) pairs lie among those of all `fits`, end to end."""
        sizes = np.bincount(self.block)
        starts, total = {}, 0
        for train, held in self.fits.items():
            for block in held:
                starts[train, block], total = total, total + sizes[block]
        runs = [starts[train, block] + np.arange(sizes[block]) for train, held in pairs for block in held]
        return np.concatenate(runs or [np.arange(0)])

    def held_rows(self, split: Split) -> np.ndarray:
        """The training rows of a split that have out-of-fold predictions."""
        return np.concatenate([self.rows(held) for _, held in split.inner])

    def cells(self, rows: np.ndarray) -> np.ndarray:
        """A fold number per row, for cross-validation among `rows` that keeps groups and time order."""
        blocks = self.block[rows]
        enough = len(np.unique(blocks)) >= PARTS
        return np.unique(blocks if enough else blocks * PARTS + self.part[rows], return_inverse=True)[1]


def leave_one_out(blocks: Blocks) -> tuple[tuple[Blocks, Blocks], ...]:
    return tuple((tuple(other for other in blocks if other != held), (held,)) for held in blocks)


def forward(blocks: Blocks) -> tuple[tuple[Blocks, Blocks], ...]:
    return tuple((blocks[:index], (blocks[index],)) for index in range(1, len(blocks)))
