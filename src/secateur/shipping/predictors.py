"""The two kinds of predictor: from a schema's matrix to (rows, outputs)."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from secateur.grafting.formula import Formula
from secateur.scoring.metrics import narrow
from secateur.selection.blend import Blend
from secateur.split.dataset import Dataset
from secateur.split.preprocessing import Preprocessor

if TYPE_CHECKING:
    from secateur.pool.fitting import Fit
    from secateur.pool.matrix import Member


@dataclass(frozen=True)
class EnsemblePredictor:
    """The blend's members are those of `fits`, in order, then the `external` models, read from columns."""

    fits: list["Fit"]
    external: dict[str, list[str]]
    blend: Blend

    @classmethod
    def refit(cls, dataset: Dataset, members: list["Member"], blend: Blend, seed: int) -> "EnsemblePredictor":
        """Fit the selected members, and no others, on all training rows."""
        from secateur.pool.fitting import fit_recipe

        rows = dataset.labelled(np.sort(dataset.folds.rows(dataset.folds.final.train)))
        sample = (
            dataset.X[rows],
            dataset.y[rows],
            dataset.weight[rows],
            dataset.classes,
            dataset.categorical,
        )
        fits = []
        for _, group in groupby(members, lambda member: member.group):
            if recipes := [member.recipe for member in group if member.recipe]:
                recipe = replace(recipes[0], variants=[each.variants[0] for each in recipes])
                fits.append(fit_recipe(recipe, *sample, seed))
        external = {
            member.name: dataset.about["external"][member.name] for member in members if not member.recipe
        }
        return cls(fits, external, blend)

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
