"""The two kinds of predictor: from a schema's matrix to (rows, outputs)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.grafting.formula import Formula
from secateur.scoring.labels import narrow
from secateur.selection.blend import Blend
from secateur.split.preprocessing import Preprocessor

if TYPE_CHECKING:
    from secateur.pool.fitting import Fit


@dataclass(frozen=True)
class EnsemblePredictor:
    """The blend's members are those of `fits`, in order, then the `external` models, read from columns."""

    fits: list["Fit"]
    external: dict[str, list[str]]
    blend: Blend

    @property
    def members(self) -> dict[str, float]:
        names = [*(name for fit in self.fits for name in fit.recipe.names), *self.external]
        return dict(zip(names, self.blend.weights, strict=True))

    def __call__(self, X: Any, external: np.ndarray | None = None) -> np.ndarray:
        parts = [fit.predict(X)[0].transpose(1, 0, 2) for fit in self.fits]
        return self.blend(np.concatenate(parts if external is None else [*parts, external], axis=1))


@dataclass(frozen=True)
class FormulaPredictor:
    preprocessor: Preprocessor
    formula: Formula

    def __call__(self, X: Any, external: None = None) -> np.ndarray:
        return narrow(self.formula.predict(self.preprocessor.transform(X)))
