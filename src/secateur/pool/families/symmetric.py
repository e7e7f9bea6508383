"""Boosted symmetric trees. The members are the stages of one run."""

from dataclasses import replace
from typing import Any

import numpy as np

from secateur.model.columns import Copies
from secateur.model.features import Features
from secateur.model.shape import Shape
from secateur.pool.boosting.rounds import BoostingSettings, boost
from secateur.pool.objective import stage_steps
from secateur.pool.sample import Sample, require_dense
from secateur.pool.spec import Recipe


def encode(recipe: Recipe, sample: Sample) -> tuple[Features, Any]:
    """Columns as they are. The order of codes means nothing, so a category with means is left to those."""
    require_dense(recipe, sample)
    width = sample.X.shape[1]
    long = [c for c in sample.categorical if "means" in recipe.derive and len(np.unique(sample.X[:, c])) > 8]
    kept = np.setdiff1d(np.arange(width), long)
    if len(kept) in (0, width):
        return Features(width), sample.X
    return Features(width, (Copies(kept),)), sample.X[:, kept]


def fit(recipe: Recipe, sample: Sample) -> Shape:
    trees, _ = boost(sample, BoostingSettings(**recipe.params))
    stops = stage_steps([variant["stage"] for variant in recipe.variants], len(trees.feature))
    return replace(trees, stops=np.array(stops)).only(range(len(stops)))


def warm(recipe: Recipe) -> None:
    sample = Sample.toy()
    boost(sample, BoostingSettings(rounds=1))[0].scores(np.asfortranarray(sample.X))
