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
from secateur.grafting.hinges.terms import AXIS
from secateur.grafting.hinges.trainer import Trainer
from secateur.grafting.settings import Constraints
from secateur.grafting.table import LabelledTable, RowSplit

# A teacher's share in the targets.
_TAUGHT = 0.5


@dataclass(frozen=True)
class PreparedTable:
    """`teacher` is (distinct rows, outputs), NaN where there is none."""

    rows: DistinctRows
    axes: list[Axis]
    binned: Binned
    dictionary: Dictionary
    catalogue: Catalogue
    rules: Rules
    teacher: np.ndarray | None

    @classmethod
    def of(cls, table: LabelledTable, constraints: Constraints) -> Self:
        rows = DistinctRows.of(table.X, table.y, table.weights)
        axes = find_axes(rows, table.categorical, table.classes)
        binned = with_means(bin_rows(rows, axes), rows, axes, rows.counts)
        teacher = None if table.teacher is None else rows.mean_of(table.teacher)
        return cls(
            rows,
            axes,
            binned,
            Dictionary(axes, binned, rows.counts),
            Catalogue(),
            Rules.of(axes, constraints),
            teacher,
        )

    def whole(self, response: Response) -> Grower:
        return self._grower(response, self.binned, self.rows.counts)

    def fold(self, response: Response, split: RowSplit) -> HingeFold:
        train, held = map(self.rows.counts_among, split)
        binned = with_means(self.binned, self.rows, self.axes, train)
        return HingeFold(
            self._grower(response, binned, train),
            self._trainer(response, binned, held, response.targets(self.rows.y)),
        )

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
        return list(
            map(tuple, np.append(self.rules.columns, -1)[self.catalogue.pieces[keys, :, AXIS]].tolist())
        )

    def _grower(self, response: Response, binned: Binned, counts: np.ndarray) -> Grower:
        targets = response.targets(self.rows.y)
        if self.teacher is not None:
            taught = self.teacher.T if response.classes else response.targets(self.teacher[:, 0])
            taught = taught.clip(min=0) if response.link == "exponential" else taught
            targets = np.where(np.isnan(taught), targets, targets + _TAUGHT * (taught - targets))
        return Grower(self._trainer(response, binned, counts, targets), deepcopy(self.dictionary))

    def _trainer(
        self, response: Response, binned: Binned, counts: np.ndarray, targets: np.ndarray
    ) -> Trainer:
        kept = np.flatnonzero(counts)
        return Trainer(
            self.catalogue, self.rules, response, binned.take(kept), targets.take(kept, axis=1), counts[kept]
        )
