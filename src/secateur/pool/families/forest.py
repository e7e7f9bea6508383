"""Forests: the first n trees of a larger forest are the forest of n trees."""

from secateur.model.shape import Shape
from secateur.model.trees import warm_trees
from secateur.pool.plain.forests import mean_of_trees
from secateur.pool.sample import Sample, build, encode_for_trees
from secateur.pool.spec import Recipe

encode = encode_for_trees


def fit(recipe: Recipe, sample: Sample) -> Shape:
    sizes = [variant["n_estimators"] for variant in recipe.variants]
    forest = build(recipe, sample, n_estimators=max(sizes))
    forest.fit(sample.X, sample.y, sample_weight=sample.weight)
    return mean_of_trees([tree.tree_ for tree in forest.estimators_], sample.classes, sizes)


def warm(recipe: Recipe) -> None:
    warm_trees()
