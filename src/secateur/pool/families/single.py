"""Any scikit-learn-compatible class, one fit per member."""

from typing import Any

from secateur.model.features import Features
from secateur.model.given import Foreign
from secateur.model.shape import Shape
from secateur.model.trees import warm_trees
from secateur.pool.plain.estimators import checked_shape
from secateur.pool.plain.pretrained import InContext
from secateur.pool.sample import Sample, build, drawn_rows, encode_for_trees, fit_weighted, preprocess
from secateur.pool.spec import PRETRAINED, Recipe

TREE_LIBRARIES = ("sklearn.tree.", "xgboost.", "lightgbm.", "catboost.")
TREE_ENSEMBLES = tuple(
    f"sklearn.ensemble.{stem}"
    for stem in ("RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting")
)


def encode(recipe: Recipe, sample: Sample) -> tuple[Features, Any]:
    return (encode_for_trees if _grows_trees(recipe, sample.classes) else preprocess)(recipe, sample)


def fit(recipe: Recipe, sample: Sample) -> Shape:
    if recipe.family.startswith(PRETRAINED):
        rows = drawn_rows(sample.weight, sample.seed) if sample.weight is not None else slice(None)
        return Foreign(InContext(build(recipe, sample), sample.X[rows], sample.y[rows]), sample.classes)
    estimator = fit_weighted(build(recipe, sample), sample.X, sample.y, sample.weight, sample.seed)
    return checked_shape(estimator, sample.classes, sample.X)


def warm(recipe: Recipe) -> None:
    if _grows_trees(recipe, 0) or _grows_trees(recipe, 2):
        warm_trees()


def _grows_trees(recipe: Recipe, classes: int) -> bool:
    return str(recipe.estimator(classes)).startswith(TREE_LIBRARIES + TREE_ENSEMBLES)
