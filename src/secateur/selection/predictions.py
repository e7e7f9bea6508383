"""A pool's predictions as the solver reads them: in blocks of rows, never copied whole."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

# Cells in a block: large enough for BLAS to run at speed, small enough to stay in the processor's cache.
BLOCK_CELLS = 1 << 21


@dataclass(frozen=True)
class Predictions:
    """`values` is (rows, models, outputs), float32 or float64, and may be memory-mapped.

    Model m means (values - low[m]) / span[m], which puts votes and hard labels on the scale of
    probabilities. Models that are not `usable` have missing values.
    """

    values: np.ndarray
    low: np.ndarray
    span: np.ndarray
    usable: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Predictions":
        """From finite probabilities or values."""
        models = values.shape[1]
        return cls(values, np.zeros(models), np.ones(models), np.ones(models, bool))

    def __getitem__(self, rows: np.ndarray | slice) -> "Predictions":
        return replace(self, values=self.values[rows])

    @property
    def block_rows(self) -> int:
        return max(1, BLOCK_CELLS // (self.values.shape[1] * self.values.shape[2]))

    def members(self, models: Any) -> np.ndarray:
        """(rows, len(models), outputs) in float64."""
        values = self.values[:, models].astype(float, copy=False)
        if self.low.any() or (self.span != 1).any():
            return (values - self.low[models, None]) / self.span[models, None]
        return values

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
            if self.low.any() or (self.span != 1).any():
                values = (values - self.low) / self.span
            residual = values - targets[block].reshape(-1, 1).astype(values.dtype)
            residual[:, ~self.usable] = 0
            if (weight[block] != 1).any():
                residual *= np.sqrt(weight[block], dtype=values.dtype).repeat(targets.shape[1])[:, None]
            yield residual

    def _blocks(self, rows: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        for start in range(0, len(rows), self.block_rows):
            block: Any = rows[start : start + self.block_rows]
            if block[-1] - block[0] == len(block) - 1:
                block = slice(block[0], block[-1] + 1)
            yield block, self.values[block].transpose(0, 2, 1).reshape(-1, self.values.shape[1])
