"""One fit of one recipe: derived columns, labels and the family's shape."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from secateur.errors import InputError
from secateur.model.features import Features, is_sparse
from secateur.model.fit import Fit
from secateur.model.shape import Constant, Shape
from secateur.pool.derived.deriving import derive
from secateur.pool.sample import Sample, preprocess
from secateur.pool.spec import Recipe, family_of
from secateur.split.preprocessing import rank_block
from secateur.tables.schema import WordColumns

# Losses that are defined only for counts, amounts or shares, which standardising would make negative.
OWN_SCALE = ("poisson", "gamma", "tweedie", "logistic", "squaredlogerror")
# `target: auto` takes logarithms above this skewness.
SKEWED = 1.0


def family_module(recipe: Recipe) -> ModuleType:
    return import_module(f"secateur.pool.families.{family_of(recipe.family).module}")


def prepare(recipe: Recipe) -> None:
    """Import a recipe's family and load its compiled code, so that each forked child need not."""
    if warm := getattr(family_module(recipe), "warm", None):
        warm(recipe)
    if recipe.derive:
        derive(Sample.toy(), recipe.derive, ())[0](Sample.toy().X)
    if recipe.scaling == "rank":
        Features(1, (rank_block([0], [0.0], [([0.0], [0.0])]),))(np.zeros((1, 1)))


def fit_recipe(
    recipe: Recipe,
    X: Any,
    y: np.ndarray,
    weight: np.ndarray,
    classes: int,
    categorical: list[int],
    seed: int,
    texts: Sequence[WordColumns] = (),
) -> Fit:
    """Fit on labelled rows of a schema's matrix, or on a seeded sample of `recipe.max_rows` of them."""
    if recipe.max_rows and len(y) > recipe.max_rows:
        rows = np.sort(np.random.default_rng(seed).choice(len(y), recipe.max_rows, replace=False))
        X, y, weight = X[rows], y[rows], weight[rows]
    names, present, centre, spread = tuple(recipe.names), np.arange(0), 0.0, 1.0
    if logged := not classes and _takes_logs(recipe.target, y):
        y = np.log1p(y)
    if classes:
        present, y = np.unique(y.astype(int), return_inverse=True)
    elif not _needs_own_scale(recipe):
        centre, spread = float(y.mean()), float(y.std()) or 1.0
        y = (y - centre) / spread
    if np.ptp(y) == 0:
        features, shape = Features(X.shape[1]), Constant(np.full((len(names), 1), 1.0 if classes else y[0]))
        return Fit(names, classes, features, shape, tuple(present), centre, spread, logged)
    relative = weight / weight.mean() if np.ptp(weight) > 0 else None
    sample = Sample(X, y, relative, len(present), seed, tuple(categorical))
    with warnings.catch_warnings():
        # A pool's iteration caps are deliberate, and selection judges the result.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return Fit(names, classes, *_learn(recipe, sample, texts), tuple(present), centre, spread, logged)


def _learn(recipe: Recipe, sample: Sample, texts: Sequence[WordColumns]) -> tuple[Features, Shape]:
    family, source = family_module(recipe), None
    if texts or (recipe.derive and not is_sparse(sample.X)):
        source, sample = derive(sample, recipe.derive, texts)
    features, encoded = getattr(family, "encode", preprocess)(recipe, sample)
    # Columns that went through an encoding no longer hold codes.
    categorical = sample.categorical if features.blocks is None else ()
    shape = family.fit(recipe, replace(sample, X=encoded, categorical=categorical))
    return _on_top_of(source, features) if source else features, shape


def _on_top_of(source: Features, features: Features) -> Features:
    if features.blocks is None:
        return source
    return Features(
        source.inputs, features.blocks, _on_top_of(source, features.source) if features.source else source
    )


def _takes_logs(target: str, y: np.ndarray) -> bool:
    if target == "log" and y.min() < 0:
        raise InputError(f"A log scale needs targets of 0 or more, and one is {y.min():g}.")
    return target == "log" or (target == "auto" and y.min() >= 0 and _skewness(y) > SKEWED)


def _skewness(y: np.ndarray) -> float:
    return float((((y - y.mean()) / (y.std() or 1)) ** 3).mean())


def _needs_own_scale(recipe: Recipe) -> bool:
    named = [str(recipe.params.get(key)).rpartition(":")[2] for key in ("objective", "loss", "criterion")]
    named.append(recipe.family.rpartition(".")[2].removesuffix("Regressor").lower())
    return any(name in OWN_SCALE for name in named)
