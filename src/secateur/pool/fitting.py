"""One fit of one recipe: derived columns, labels and the family's shape."""

import warnings
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from secateur.model.features import Features
from secateur.model.fit import Fit
from secateur.model.shape import Constant
from secateur.pool.sample import Sample, preprocess
from secateur.pool.spec import Recipe, family_of
from secateur.split.preprocessing import rank_block

# Losses that are defined only for counts, amounts or shares, which standardising would make negative.
OWN_SCALE = ("poisson", "gamma", "tweedie", "logistic", "squaredlogerror")


def family_module(recipe: Recipe) -> ModuleType:
    return import_module(f"secateur.pool.families.{family_of(recipe.family).module}")


def prepare(recipe: Recipe) -> None:
    """Import a recipe's family and load its compiled code, so that each forked child need not."""
    if warm := getattr(family_module(recipe), "warm", None):
        warm(recipe)
    if recipe.scaling == "rank":
        Features(1, (rank_block([0], [0.0], [([0.0], [0.0])]),))(np.zeros((1, 1)))


def fit_recipe(
    recipe: Recipe, X: Any, y: np.ndarray, weight: np.ndarray, classes: int, categorical: list[int], seed: int
) -> Fit:
    """Fit on labelled rows of a schema's matrix, or on a seeded sample of `recipe.max_rows` of them."""
    if recipe.max_rows and len(y) > recipe.max_rows:
        rows = np.sort(np.random.default_rng(seed).choice(len(y), recipe.max_rows, replace=False))
        X, y, weight = X[rows], y[rows], weight[rows]
    names, present, centre, spread = tuple(recipe.names), np.arange(0), 0.0, 1.0
    if classes:
        present, y = np.unique(y.astype(int), return_inverse=True)
    elif not _needs_own_scale(recipe):
        centre, spread = float(y.mean()), float(y.std()) or 1.0
        y = (y - centre) / spread
    if np.ptp(y) == 0:
        constant = Constant(np.full((len(names), 1), 1.0 if classes else y[0]))
        return Fit(names, classes, Features(X.shape[1]), constant, tuple(present), centre, spread)
    relative = weight / weight.mean() if np.ptp(weight) > 0 else None
    family, sample = family_module(recipe), Sample(X, y, relative, len(present), seed, tuple(categorical))
    with warnings.catch_warnings():
        # A pool's iteration caps are deliberate, and selection judges the result.
        warnings.simplefilter("ignore", ConvergenceWarning)
        features, encoded = getattr(family, "encode", preprocess)(recipe, sample)
        shape = family.fit(recipe, replace(sample, X=encoded, categorical=()))
    return Fit(names, classes, features, shape, tuple(present), centre, spread)


def _needs_own_scale(recipe: Recipe) -> bool:
    named = [str(recipe.params.get(key)).rpartition(":")[2] for key in ("objective", "loss", "criterion")]
    named.append(recipe.family.rpartition(".")[2].removesuffix("Regressor").lower())
    return any(name in OWN_SCALE for name in named)
