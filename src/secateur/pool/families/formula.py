"""Grafting as a member of the pool. It makes its choices on one held-out fifth of its rows."""

from dataclasses import fields, replace

import numpy as np

from secateur.grafting.graft import graft_table
from secateur.grafting.sampling import Strata
from secateur.grafting.settings import Constraints, FormulaSettings
from secateur.grafting.table import LabelledTable
from secateur.model.shape import Shape
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe

_HELD_SHARE = 0.2


def fit(recipe: Recipe, sample: Sample) -> Shape:
    given = {field.name: recipe.params.get(field.name, "auto") for field in fields(FormulaSettings)}
    asked = FormulaSettings(**{name: value for name, value in given.items() if value != "auto"})
    rows = np.arange(len(sample.y))
    random = np.random.default_rng(recipe.params.get("random_state", sample.seed))
    kept = Strata.of(sample.y if sample.classes else 0 * rows).keep(_HELD_SHARE, random)
    # With only a row or two in each class there are none to spare.
    split = (rows[kept], rows if kept.all() else rows[~kept])
    weights = np.ones(len(rows)) if sample.weight is None else sample.weight
    table = LabelledTable(sample.X, sample.y, sample.classes, weights, sample.categorical, [split])
    return graft_table(table, replace(asked, basis="raw"), Constraints()).fitted.formula.shape()
