"""A table made ready once, to serve every fold, link and lam."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np

from secateur.grafting.formula import Formula
from secateur.grafting.hinges.axes import Axis, Binned, bin_rows, find_axes, relearnt, with_means
from secateur.grafting.hinges.dictionary import Dictionary
from secateur.grafting.hinges.drafts import Catalogue, Draft, written_out
from secateur.grafting.hinges.growth import Grower
from secateur.grafting.hinges.path import HingeFold
from secateur.grafting.hinges.response import Response
from secateur.grafting.hinges.rows import DistinctRows
from secateur.grafting.hinges.rules import Rules
from secateur.grafting.hinges.trainer import Trainer
from secateur.grafting.settings import Constraints
from secateur.grafting.table import LabelledTable, RowSplit

# A fold only chooses lam and columns, for which this many rows are enough, or more if a class is rare.
_FOLD_ROWS = 40_000


@dataclass(frozen=True)
class PreparedTable:
    rows: DistinctRows
    axes: list[Axis]
    binned: Binned
    dictionary: Dictionary
    catalogue: Catalogue
    rules: Rules

    @classmethod
    def of(cls, table: LabelledTable, constraints: Constraints) -> Self:
        rows = DistinctRows.of(table.X, table.y, table.weights)
        axes = find_axes(rows, table.categorical, table.classes)
        binned = with_means(bin_rows(rows, axes), rows, axes, rows.counts)
        dictionary = Dictionary(axes, binned, rows.counts)
        return cls(rows, axes, binned, dictionary, Catalogue(), Rules.of(axes, constraints))

    def whole(self, response: Response) -> Grower:
        return self._grower(self._trainer(response, self.binned, self.rows.counts))

    def fold(self, response: Response, split: RowSplit) -> HingeFold:
        train, held = map(self.rows.counts_among, split)
        binned = with_means(self.binned, self.rows, self.axes, train)
        most = _FOLD_ROWS
        if response.classes:
            majority = np.bincount(self.rows.y, self.rows.counts).max() / self.rows.counts.sum()
            most = int(_FOLD_ROWS / np.clip(10 * (1 - majority), 0.01, 1))
        fitting, holding = (self._trainer(response, binned, counts, most) for counts in (train, held))
        return HingeFold(self._grower(fitting), holding)

    def formula(
        self, trainer: Trainer, draft: Draft, train: np.ndarray | None = None, fits: list[Draft] | None = None
    ) -> Formula:
        """Write out a draft that was fitted on the given rows `train`, or on all, to imitate these `fits`."""
        axes = self.axes
        if train is not None:
            counts = self.rows.counts_among(train)
            axes = [relearnt(axis, self.rows, counts) for axis in axes]
        mean, square = trainer.terms(draft.keys).moments(trainer.weights)
        # Fits place their knots differently, so a term counts as chosen by each that has its columns.
        share = np.zeros(draft.weights.shape)
        for fit in fits or [draft]:
            for output, weights in enumerate(fit.weights):
                chosen = set(self._columns(fit.keys[weights != 0]))
                share[output] += [columns in chosen for columns in self._columns(draft.keys)]
        share *= (draft.weights != 0) / len(fits or [draft])
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        return written_out(draft, self.catalogue, axes, self.rows.X.shape[1], trainer.response, spread, share)

    def _columns(self, keys: np.ndarray) -> list[tuple[int, ...]]:
        return [tuple(term) for term in self.rules.columns_of(self.catalogue.pieces[keys]).tolist()]

    def _grower(self, trainer: Trainer) -> Grower:
        return Grower(trainer, deepcopy(self.dictionary))

    def _trainer(
        self, response: Response, binned: Binned, counts: np.ndarray, most: int | None = None
    ) -> Trainer:
        """The rows come shuffled, so the first `most` are a fair sample."""
        kept = np.flatnonzero(counts)[:most]
        targets = response.targets(self.rows.y[kept])
        return Trainer(self.catalogue, self.rules, response, binned.take(kept), targets, counts[kept])
