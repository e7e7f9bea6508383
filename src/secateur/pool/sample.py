"""What a family is given to train on, and the estimator that its recipe names."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # documented as public, despite its name
from sklearn.utils.validation import has_fit_parameter

from secateur.errors import InputError
from secateur.model.features import Features, is_sparse
from secateur.model.given import CODED_LABELS
from secateur.model.nesting import Predicted
from secateur.pool.learnt_space import learnt_space
from secateur.pool.renames import current_params
from secateur.pool.spec import Recipe
from secateur.split.preprocessing import Preprocessor

LEARNING_ROWS = 30_000


@dataclass(frozen=True)
class Sample:
    """`y` has every code below `classes`, or standardised values if that is 0.

    A family's `encode` gets a schema's matrix as X, with codes in the `categorical` columns. Its `fit` gets
    the features that `encode` made.
    """

    X: Any
    y: np.ndarray
    weight: np.ndarray | None
    classes: int
    seed: int
    categorical: tuple[int, ...] = ()

    @classmethod
    def toy(cls) -> "Sample":
        """A few rows, by training on which a process loads its compiled code."""
        X = np.arange(24.0).reshape(8, 3) % 5
        return cls(X, X[:, 0] - 2, None, 0, 0, (1,))

    @property
    def targets(self) -> np.ndarray:
        """(rows, outputs): a flag for each class, or only for the second of two, or else the value."""
        return np.eye(self.classes)[self.y] if self.classes > 2 else self.y[:, None].astype(float)

    def take(self, rows: np.ndarray) -> "Sample":
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weight=weight)


def require_dense(recipe: Recipe, sample: Sample) -> None:
    if is_sparse(sample.X):
        raise InputError(f"{recipe.family} takes no sparse table. Give its entry `when: {{sparse: false}}`.")


def preprocess(recipe: Recipe, sample: Sample, scaling: str | None = None) -> tuple[Features, Any]:
    """The derived columns that a family gets unless it has an `encode`, and their values in training."""
    if (scaling or recipe.scaling) == "learnt":
        require_dense(recipe, sample)
        return _in_learnt_space(sample)
    preprocessor = Preprocessor.fit(sample.X, sample.categorical, scaling or recipe.scaling)
    return preprocessor.features, preprocessor.transform(sample.X)


def _in_learnt_space(sample: Sample) -> tuple[Features, np.ndarray]:
    """Each number goes in twice, as a standard score and as a rank, so that the map can also bend it."""
    standard, ranked = (
        Preprocessor.fit(sample.X, sample.categorical, scaling).features for scaling in ("standard", "rank")
    )
    assert standard.blocks and ranked.blocks
    source = Features(standard.inputs, (*standard.blocks, ranked.blocks[0]))
    rows = np.arange(len(sample.y)) if sample.weight is None else drawn_rows(sample.weight, sample.seed)
    drawn = sample.take(np.random.default_rng(sample.seed).permutation(rows)[:LEARNING_ROWS])
    space = learnt_space(source(drawn.X), drawn.targets, sample.seed)
    features = Features(source.inputs, (Predicted(space),), source)
    return features, np.ascontiguousarray(features(sample.X))


def encode_for_trees(recipe: Recipe, sample: Sample) -> tuple[Features, Any]:
    """Trees need no scaling, and must see the user's own numbers to know which one means `missing`."""
    if recipe.scaling == "none" or "missing" in recipe.params:
        return preprocess(recipe, sample, "raw")
    return preprocess(recipe, sample, "tree" if recipe.scaling == "standard" else recipe.scaling)


def build(recipe: Recipe, sample: Sample, **params: Any) -> Any:
    """Construct the recipe's estimator, seeded unless the recipe has a seed of its own."""
    kind = resolve_name(str(recipe.estimator(sample.classes)))
    estimator = kind(**current_params(kind, {**recipe.params, **params}))
    if not hasattr(estimator, "__sklearn_tags__"):
        return estimator
    if is_regressor(estimator) if sample.classes else is_classifier(estimator):
        raise InputError(f"{recipe.family} is for the other kind of task. Give its pool entry a `task`.")
    settings = estimator.get_params()
    if settings.get("random_state", 0) is None and "seed" not in settings:
        estimator.set_params(random_state=sample.seed)
    return estimator


def fit_weighted(estimator: Any, X: Any, y: np.ndarray, weight: np.ndarray | None, seed: int) -> Any:
    """Fit with sample weights. An estimator that takes none gets rows drawn in proportion to them."""
    keyword = None if weight is None else _weight_keyword(estimator)
    if weight is not None and keyword is None:
        rows = drawn_rows(weight, seed)
        X, y = _safe_indexing(X, rows), y[rows]
    labels = None
    if _needs_codes(estimator):
        labels, y = np.unique(y, return_inverse=True)
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **({keyword: weight} if keyword else {}))
    if labels is not None:
        setattr(estimator, CODED_LABELS, labels)
    return estimator


def drawn_rows(weight: np.ndarray, seed: int) -> np.ndarray:
    """Systematic sampling: each row appears its expected number of times, rounded up or down."""
    points = (np.arange(len(weight)) + np.random.default_rng(seed).random()) / len(weight)
    return np.searchsorted(np.cumsum(weight) / weight.sum(), points).clip(max=len(weight) - 1)


def _weight_keyword(estimator: Any) -> str | None:
    """The argument of `fit` that takes sample weights, or hands them to a pipeline's last step."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_keyword(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _needs_codes(estimator: Any) -> bool:
    """XGBoost's classifiers take no labels but 0, 1, 2 and so on."""
    if not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        return False
    parts = [estimator, *estimator.get_params().values()]
    return any(kind.__module__.startswith("xgboost.") for part in parts for kind in type(part).__mro__)
