"""Grafting as a member of the pool."""

from secateur.estimators.grafting import GraftingClassifier, GraftingRegressor
from secateur.model.shape import Shape
from secateur.pool.plain.formulas import formula_shape
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe


def fit(recipe: Recipe, sample: Sample) -> Shape:
    model = (GraftingClassifier if sample.classes else GraftingRegressor)(**recipe.params)
    model.set_params(random_state=recipe.params.get("random_state", sample.seed))
    return formula_shape(vars(model.fit(sample.X, sample.y, sample_weight=sample.weight).formula_))
