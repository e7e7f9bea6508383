"""XGBoost: the first n rounds of a longer run are the booster of n rounds."""

from contextlib import suppress
from typing import Any

import xgboost

from secateur.model.shape import Separate, Shape
from secateur.model.trees import warm_trees
from secateur.pool.plain.boosters import booster_shape
from secateur.pool.plain.estimators import checked_shape
from secateur.pool.plain.naming import NoShape
from secateur.pool.sample import Sample, build, encode_for_trees, preprocess
from secateur.pool.spec import Recipe

# Dart reweights its earlier trees at each round, and the linear booster keeps no rounds.
UNSTAGED = ("dart", "gblinear")
DROPOUT = ("rate_drop", "one_drop")


def encode(recipe: Recipe, sample: Sample) -> Any:
    return (preprocess if recipe.params.get("booster") == "gblinear" else encode_for_trees)(recipe, sample)


def fit(recipe: Recipe, sample: Sample) -> Shape:
    sizes = [variant["n_estimators"] for variant in recipe.variants]
    if recipe.params.get("booster") not in UNSTAGED and not any(map(recipe.params.get, DROPOUT)):
        model = _boost(recipe, sample, max(sizes))
        with suppress(NoShape):
            return booster_shape(model.get_booster().save_raw("ubj"), sizes, model.missing)
    return Separate(tuple(checked_shape(_boost(recipe, sample, n), sample.classes, sample.X) for n in sizes))


def warm(recipe: Recipe) -> None:
    warm_trees()


def _boost(recipe: Recipe, sample: Sample, rounds: int) -> xgboost.XGBModel:
    settings: dict[str, Any] = {"n_estimators": rounds, "n_jobs": 1}
    objective = recipe.params.get("objective", "")
    # The first grows the same trees, but gives probabilities. The second would not know its classes.
    if objective == "binary:logitraw":
        settings["objective"] = "binary:logistic"
    elif objective.startswith("multi:") and sample.classes == 2:
        settings["num_class"] = 2
    return build(recipe, sample, **settings).fit(sample.X, sample.y, sample_weight=sample.weight)
