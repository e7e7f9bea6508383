"""k-NN: one search for the largest k gives every smaller k, with either weighting."""

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.model.neighbours import Neighbours
from secateur.model.shape import Shape
from secateur.pool.plain.instances import neighbour_targets
from secateur.pool.plain.voters import HEIGHT, voters_shape
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe


def fit(recipe: Recipe, sample: Sample) -> Shape:
    for variant in recipe.variants:
        require_choice("weights", variant["weights"], ["uniform", "distance"])
        if variant["n_neighbors"] < 1:
            raise InputError("n_neighbors must be 1 or more.")
    rows = len(sample.y)
    heights = HEIGHT * np.sqrt(np.arange(1, rows + 1) / rows)
    weights = np.ones(rows) if sample.weight is None else sample.weight
    targets = neighbour_targets(sample.y, sample.classes)
    return voters_shape(recipe.params, recipe.variants, sample.X, heights, targets, weights)


def warm(recipe: Recipe) -> None:
    one, X = np.ones(1), np.ones((1, 1))
    Neighbours.of(X, one, X, one, sizes=one, by_distance=one, power=2, floor=HEIGHT).scores(X)
