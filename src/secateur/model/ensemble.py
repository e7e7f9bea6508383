"""The predictor that ships: fitted members and their blend. A formula is an ensemble of one."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from secateur.model.blend import Blend
from secateur.model.features import Derived, Features
from secateur.model.fit import Members, output_width, row_blocks
from secateur.model.given import GivenEstimator
from secateur.model.part import Part, prepared
from secateur.model.recall import Recall
from secateur.model.row_plan import RowPlan


@dataclass(frozen=True, eq=False)
class Ensemble(Part):
    """The blend's members are those of `fits` in order, then the `external`, then the `given`.

    The last two kinds do not read the schema's matrix, so the caller supplies their predictions. `external`
    names other tools' models, with the columns that hold each one's predictions.
    """

    fits: tuple[Members, ...]
    blend: Blend
    external: dict[str, list[str]] = field(default_factory=dict)
    given: tuple[GivenEstimator, ...] = ()
    recall: Recall | None = None

    @classmethod
    def of(cls, fit: Members) -> Self:
        return cls((fit,), Blend([1.0]))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(len(self.names) == len(self.blend.weights) > 0, "a weight for each member")
        self.require(len({each.classes for each in self.fits + self.given}) <= 1, "the same classes in all")
        if self.recall:
            self.require(bool(self.fits), "fits beside its recall")
            self.recall.check(self._inputs, output_width(self.fits[0].classes))

    @prepared
    def names(self) -> list[str]:
        fitted = [name for fit in self.fits for name in fit.names]
        return [*fitted, *self.external, *(member.name for member in self.given)]

    @property
    def members(self) -> dict[str, float]:
        return dict(zip(self.names, self.blend.weights, strict=True))

    @property
    def training_rows(self) -> dict[str, int]:
        """The members, and `recall`, that hold rows of the training table, with the number in each."""
        counts = {name: fit.training_rows for fit in self.fits for name in fit.names}
        counts |= {member.name: member.training_rows for member in self.given}
        counts["recall"] = len(self.recall.keys) if self.recall else 0
        return {name: count for name, count in counts.items() if count}

    def __call__(self, X: Any, supplied: np.ndarray | None = None) -> np.ndarray:
        """(rows, outputs). `supplied` is (rows, members, outputs), of the external and given members."""
        if X.shape[0] == 1 and supplied is None and isinstance(X, np.ndarray):
            return self._finish(X, self._row_plan(X)[None])
        outputs = output_width(self.fits[0].classes) if supplied is None else supplied.shape[2]
        blended = np.empty((X.shape[0], outputs))
        for rows in row_blocks(X, outputs):
            blended[rows] = self._block(X[rows], None if supplied is None else supplied[rows])
        return blended

    @prepared
    def _row_plan(self) -> RowPlan:
        return RowPlan(self.fits, self._inputs)

    @property
    def _inputs(self) -> int:
        return next(part for part in self.walk() if isinstance(part, Features)).inputs

    def _block(self, X: Any, supplied: np.ndarray | None) -> np.ndarray:
        derived: Derived = {}
        parts = [fit.predict_block(X, derived) for fit in self.fits]
        if supplied is not None:
            parts.append(supplied.transpose(1, 0, 2))
        return self._finish(X, np.concatenate(parts).transpose(1, 0, 2))

    def _finish(self, X: Any, members: np.ndarray) -> np.ndarray:
        blended = self.blend(members)
        return self.recall(X, blended) if self.recall else blended
