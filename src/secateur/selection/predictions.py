"""A pool's predictions as the solver reads them: in blocks of rows, never copied whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

# Cells in a block: large enough for BLAS to run at speed, small enough to stay in the processor's cache.
BLOCK_CELLS = 1 << 21
LARGEST_SINGLE = 1e14
# A model that strays this many times the targets' range from them could only get a weight too small to
# matter, and would swamp the solver's tolerances.
WILD = 1e4


@dataclass(frozen=True)
class Predictions:
    """`values` is (rows, models, outputs), float32 or float64, and may be memory-mapped.

    Model m means (values - low[m]) / span[m], which puts votes and hard labels on the scale of
    probabilities. Models that are not `usable` have missing or wild values, or are copies.
    `scores` marks those that give logits or other scores in place of probabilities.
    """

    values: np.ndarray
    low: np.ndarray
    span: np.ndarray
    usable: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Predictions":
        """From finite probabilities or values."""
        models = values.shape[1]
        return cls(values, np.zeros(models), np.ones(models), np.ones(models, bool), np.zeros(models, bool))

    def __getitem__(self, rows: np.ndarray | slice) -> "Predictions":
        return replace(self, values=self.values[rows])

    @property
    def block_rows(self) -> int:
        return max(1, BLOCK_CELLS // (self.values.shape[1] * self.values.shape[2]))

    @property
    def shifted(self) -> bool:
        return bool(self.low.any() or (self.span != 1).any())

    @property
    def ranks(self) -> np.ndarray:
        """The `scores` that are ranks, which their span turns into shares of the rows."""
        return self.scores & (self.span != 1)

    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each model's smallest and largest value, or NaN if it has a gap."""
        starts = range(0, len(self.values), self.block_rows)
        blocks = (self.values[start : start + self.block_rows] for start in starts)
        lows, highs = zip(*((block.min(axis=0), block.max(axis=0)) for block in blocks), strict=True)
        return np.min(lows, axis=(0, 2)), np.max(highs, axis=(0, 2))

    def members(self, models: Any, rows: np.ndarray | None = None) -> np.ndarray:
        """(rows, len(models), outputs), as a copy in float64."""
        values = self.values[:, models] if rows is None else self.values[rows[:, None], models]
        values = values.astype(float, copy=False)
        return (values - self.low[models, None]) / self.span[models, None] if self.shifted else values

    def mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> "Predictions":
        """A copy, with each (rows, models, outputs) block changed."""
        values, models = np.empty(self.values.shape, self.values.dtype), np.arange(len(self.usable))
        for start in range(0, len(values), self.block_rows):
            rows = slice(start, start + self.block_rows)
            with np.errstate(invalid="ignore"):
                values[rows] = change(self[rows].members(models))
        return replace(Predictions.of(values), usable=self.usable.copy())

    def moments(self, share: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means by the rows' `share`: (models, outputs) of p, and (models,) of p'p and of p'target."""
        values = self.members(np.arange(len(self.usable))) if self.shifted else self.values
        if not self.usable.all():
            values = np.where(self.usable[:, None], values, 0)
        share, targets = share.astype(values.dtype), targets.astype(values.dtype)
        flat = values.reshape(len(values), -1)
        means, squares = (share @ each for each in (flat, np.square(flat)))
        products = np.einsum("rmo,ro->m", values, share[:, None] * targets)
        shape = values.shape[1:]
        return means.reshape(shape).astype(float), squares.reshape(shape).sum(axis=1, dtype=float), products

    def project(self, factors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(models, k): sums of predictions times `factors`, which is (all rows, outputs, k), over `rows`."""
        total, sums = np.zeros((factors.shape[2], self.values.shape[1])), np.zeros(factors.shape[2])
        for block, values in self._blocks(rows):
            flat = factors[block].reshape(len(values), -1)
            with np.errstate(invalid="ignore"):
                total += flat.T.astype(values.dtype, copy=False) @ values
            sums += flat.sum(axis=0)
        return np.where(self.usable, (total - sums[:, None] * self.low) / self.span, 0).T

    def residuals(self, targets: np.ndarray, weight: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of sqrt(weight) (prediction - target), each (rows x outputs, models)."""
        for block, values in self._blocks(rows):
            if self.shifted:
                values = (values - self.low) / self.span
            residual = values - targets[block].reshape(-1, 1).astype(values.dtype)
            residual[:, ~self.usable] = 0
            if (weight[block] != 1).any():
                residual *= np.sqrt(weight[block], dtype=values.dtype).repeat(targets.shape[1])[:, None]
            yield residual

    def tamed(self, targets: np.ndarray) -> "Predictions":
        """For values: without the wild models, and in float64 if float32 could not sum their squares."""
        smallest, largest = self.extremes()
        beyond = np.where(self.usable, np.maximum(targets.min() - smallest, largest - targets.max()), np.inf)
        usable = beyond <= WILD * max(np.ptp(targets), beyond.min(), 1e-300)
        size = max(abs(targets).max(), np.abs([smallest, largest])[:, self.usable].max())
        values = self.values.astype(float, copy=False) if size > LARGEST_SINGLE else self.values
        return replace(self, values=values, usable=usable)

    def _blocks(self, rows: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        """Runs of `rows`, each with its (rows x outputs, models) values. Adjacent rows are not copied."""
        for start in range(0, len(rows), self.block_rows):
            block: Any = rows[start : start + self.block_rows]
            if block[-1] - block[0] == len(block) - 1:
                block = slice(block[0], block[-1] + 1)
            yield block, self.values[block].transpose(0, 2, 1).reshape(-1, self.values.shape[1])
