"""One fit of one recipe: preprocessing, labels and the family's shared state."""

import warnings
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe, family_of
from secateur.split.preprocessing import Preprocessor


def family_module(recipe: Recipe) -> ModuleType:
    return import_module(f"secateur.pool.families.{family_of(recipe.family).module}")


@dataclass(frozen=True)
class Fit:
    """A fitted recipe. `present` lists the classes it saw; `centre` and `spread` rescale values."""

    recipe: Recipe
    preprocessor: Preprocessor
    state: Any
    classes: int
    present: list[int]
    centre: float
    spread: float

    def predict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return (members, rows, outputs) predictions, and each member's share of the time taken.

        Two classes and regression have one output: the second class's probability, or the value.
        """
        members = len(self.recipe.variants)
        if self.state is None:
            values, shares = np.ones((members, X.shape[0], 1)) * bool(self.classes), np.ones(members)
        else:
            features = self.preprocessor.transform(X)
            results = family_module(self.recipe).predict(self.recipe, self.state, features, len(self.present))
            values, shares = (np.array(part) for part in zip(*results, strict=True))
        if not self.classes:
            return values * self.spread + self.centre, shares
        return widen(values, self.present, self.classes), shares


def widen(probabilities: np.ndarray, present: Any, classes: int) -> np.ndarray:
    """Give absent classes probability 0, and keep only the second column of two."""
    full = np.zeros((*probabilities.shape[:-1], classes))
    full[..., present] = probabilities
    return full[..., 1:] if classes == 2 else full


def fit_recipe(
    recipe: Recipe, X: Any, y: np.ndarray, weight: np.ndarray, classes: int, categorical: list[int], seed: int
) -> Fit:
    """Fit on labelled rows of a schema's matrix, or on a seeded sample of `recipe.max_rows` of them."""
    if recipe.max_rows and len(y) > recipe.max_rows:
        rows = np.sort(np.random.default_rng(seed).choice(len(y), recipe.max_rows, replace=False))
        X, y, weight = X[rows], y[rows], weight[rows]
    preprocessor = Preprocessor.fit(X, categorical, recipe.scaling)
    present, centre, spread = np.arange(0), 0.0, 1.0
    if classes:
        present, y = np.unique(y.astype(int), return_inverse=True)
    else:
        centre, spread = float(y.mean()), float(y.std()) or 1.0
        y = (y - centre) / spread
    state = None
    if np.ptp(y) > 0:
        relative = weight / weight.mean() if np.ptp(weight) > 0 else None
        with warnings.catch_warnings():
            # A pool's iteration caps are deliberate, and selection judges the result.
            warnings.simplefilter("ignore", ConvergenceWarning)
            sample = Sample(preprocessor.transform(X), y, relative, len(present), seed)
            state = family_module(recipe).fit(recipe, sample)
    return Fit(recipe, preprocessor, state, classes, present.tolist(), centre, spread)
