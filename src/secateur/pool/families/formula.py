"""Grafting as a member of the pool. It makes its choices on one held-out fifth of its rows."""

from dataclasses import fields
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.graft import graft_table
from secateur.grafting.sampling import Strata
from secateur.grafting.settings import FormulaSettings
from secateur.grafting.table import LabelledTable
from secateur.model.features import Features
from secateur.model.nesting import Fed
from secateur.model.shape import Shape
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe

_HELD_SHARE = 0.2


def encode(recipe: Recipe, sample: Sample) -> tuple[Features, Any]:
    """A formula derives its own columns."""
    return Features(sample.X.shape[1]), sample.X


def fit(recipe: Recipe, sample: Sample) -> Shape:
    given = {field.name: recipe.params.get(field.name) for field in fields(FormulaSettings)}
    asked = FormulaSettings(**{name: value for name, value in given.items() if value not in ("auto", None)})
    if asked.monotone or asked.barred:
        raise InputError("A pool's formula takes no `monotone` or `barred`, as its columns have no names.")
    rows = np.arange(len(sample.y))
    random = np.random.default_rng(recipe.params.get("random_state", sample.seed))
    kept = Strata.of(sample.y if sample.classes else np.zeros(len(rows))).keep(_HELD_SHARE, random)
    # With only a row or two in each class there are none to spare.
    folds = [(rows[kept], rows if kept.all() else rows[~kept])] if asked.lam is None else []
    weights = np.ones(len(rows)) if sample.weight is None else sample.weight
    table = LabelledTable(sample.X, sample.y, sample.classes, weights, sample.categorical, folds)
    fitted = graft_table(table, asked, asked.constraints).fitted.formula.as_fit()
    return Fed(fitted.features, fitted.shape)


def warm(recipe: Recipe) -> None:
    X = np.random.default_rng(0).normal(size=(100, 2))
    fit(recipe, Sample(X, (X[:, 0] > X[:, 1] ** 2).astype(int), None, 2, 0))
