"""The three things that a selective ensemble can choose among: named estimators, a forest's trees, or a pool.

Each offers held-out predictions of all its models, and then fitted members for the few that were chosen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from secateur.config.loading import read_pool
from secateur.config.location import workflow_root
from secateur.errors import InputError
from secateur.estimators.rows import row_keys
from secateur.model.fit import Fit, widen
from secateur.model.given import library_outputs
from secateur.pool.fitting import fit_recipe
from secateur.pool.sample import fit_weighted
from secateur.pool.spec import Recipe
from secateur.tables.columns import Schema

# Whole-number weights become repeated rows for the default pool, up to this many rows for each one given.
MAX_REPEATS = 10


@dataclass(frozen=True)
class Rows:
    """`X` and `y` as the user gave them; `codes` are class numbers or values; `splits` is empty if prefit."""

    X: Any
    y: np.ndarray
    codes: np.ndarray
    classes: np.ndarray
    weight: np.ndarray | None
    splits: list[tuple[np.ndarray, np.ndarray]]
    seed: int
    n_jobs: int | None

    def fit(self, estimator: Any, rows: np.ndarray | None = None) -> Any:
        X, rows = (self.X, np.arange(len(self.y))) if rows is None else (_safe_indexing(self.X, rows), rows)
        weight = None if self.weight is None else self.weight[rows]
        return fit_weighted(clone(estimator), X, self.y[rows], weight, self.seed)


@dataclass(frozen=True)
class Member:
    """A fitted estimator. `present` numbers its classes among all; `features` are its columns."""

    estimator: Any
    classes: int
    present: np.ndarray
    features: Any = None

    @classmethod
    def of(cls, estimator: Any, classes: np.ndarray, labels: Any = None, features: Any = None) -> "Member":
        labels = getattr(estimator, "classes_", classes) if labels is None else labels
        if len(classes) and not np.isin(labels, classes).all():
            raise InputError(f"It predicts the classes {list(labels)}, but y has {list(classes)}.")
        return cls(
            estimator, len(classes), np.searchsorted(classes, labels) if len(classes) else classes, features
        )

    def predict(self, X: Any) -> np.ndarray:
        """(1, rows, outputs)."""
        if self.features is not None:
            X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)[:, self.features]
        values = library_outputs(self.estimator, X, self.classes)
        return (widen(values, self.present, self.classes) if self.classes else values)[None]


@dataclass(frozen=True)
class PoolMember:
    """Members of the default pool that share a fit."""

    estimator: Fit
    schema: Schema

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator.predict(self.schema.matrix(X))


@dataclass(frozen=True)
class Candidates:
    """`held[m]` is model m's (rows, outputs) predictions of `rows`, or the exception that it raised.

    `fold` numbers those rows by their split. `keep` fits or picks the chosen models. `unseen` says that the
    models were not trained on the rows they predict.
    """

    names: list[str]
    held: list[np.ndarray | Exception]
    rows: np.ndarray
    fold: np.ndarray | None
    keep: Callable[[Sequence[int]], list[Any]]
    unseen: bool = True


def named(estimators: Sequence[tuple[str, Any]], data: Rows) -> Candidates:
    names = [name for name, _ in estimators]
    if not data.splits:
        for _, estimator in estimators:
            check_is_fitted(estimator)

        def members(chosen: Sequence[int]) -> list[Member]:
            return [Member.of(estimators[model][1], data.classes) for model in chosen]

        held = [_attempt(lambda m=m: members([m])[0].predict(data.X), 1)[0] for m in range(len(names))]  # type: ignore[misc]
        return Candidates(names, held, np.arange(len(data.y)), None, members)

    def fit(model: int, rows: np.ndarray | None = None) -> Member:
        return Member.of(data.fit(estimators[model][1], rows), data.classes)

    return _cross_validated(
        names, [1] * len(names), fit, data, lambda chosen: [fit(model) for model in chosen]
    )


def trees(forest: Any, data: Rows) -> Candidates:
    """Bootstrapped trees are weighted on their training rows, as in the paper. Others need a hold-out."""
    rows, unseen = np.arange(len(data.y)), True
    if not data.splits:
        check_is_fitted(forest)
    elif getattr(forest, "bootstrap", False):
        forest, unseen = data.fit(forest), False
    else:
        train, rows = data.splits[-1]
        forest = data.fit(forest, train)
    if not hasattr(forest, "estimators_samples_"):
        raise InputError(
            f"{type(forest).__name__} is not a forest or a bagging ensemble. Pass (name, estimator) pairs."
        )
    members = []
    for index, tree in enumerate(forest.estimators_):
        # Their members are trained on class numbers, and on bare arrays.
        labels = forest.classes_[tree.classes_.astype(int)] if len(data.classes) else None
        features = (
            forest.estimators_features_[index] if hasattr(forest, "estimators_features_") else slice(None)
        )
        members.append(Member.of(tree, data.classes, labels, features))
    X = _safe_indexing(data.X, rows)
    names, held = [f"member-{index}" for index in range(len(members))], [m.predict(X)[0] for m in members]
    return Candidates(
        names, list(held), rows, None, lambda chosen: [members[model] for model in chosen], unseen
    )


def default_pool(name: str, data: Rows) -> Candidates:
    if not data.splits:
        raise InputError('cv="prefit" needs fitted `estimators`.')
    recipes = [recipe for recipe in read_pool(name, workflow_root()) if recipe.estimator(len(data.classes))]
    schema = Schema.infer(data.X)
    X, weight = schema.matrix(data.X), np.ones(len(data.y)) if data.weight is None else data.weight
    repeat = (weight == weight.round()).all() and weight.sum() <= MAX_REPEATS * len(weight)
    # Rows are put in an order of their own, so that the seeded members do not depend on the one given.
    rank = row_keys(X)

    def fit(recipe: Recipe, rows: np.ndarray) -> PoolMember:
        rows = rows.repeat(weight[rows].astype(int)) if repeat else rows[weight[rows] > 0]
        rows = rows[np.lexsort((data.codes[rows], rank[rows]))]
        sample = (X[rows], data.codes[rows], np.ones(len(rows)) if repeat else weight[rows])
        return PoolMember(
            fit_recipe(recipe, *sample, len(data.classes), list(schema.categories), data.seed), schema
        )

    places = [
        (index, member) for index, recipe in enumerate(recipes) for member in range(len(recipe.variants))
    ]

    def keep(chosen: Sequence[int]) -> list[PoolMember]:
        groups = groupby((places[model] for model in chosen), lambda place: place[0])
        return [
            fit(recipes[index].only(m for _, m in group), np.arange(len(weight))) for index, group in groups
        ]

    names, sizes = (
        [n for recipe in recipes for n in recipe.names],
        [len(recipe.variants) for recipe in recipes],
    )
    return _cross_validated(names, sizes, lambda index, rows: fit(recipes[index], rows), data, keep)


def _cross_validated(
    names: list[str], sizes: list[int], fit: Callable[[int, np.ndarray], Any], data: Rows, keep: Any
) -> Candidates:
    """`fit(index, rows)` gives something that predicts `sizes[index]` models."""

    def predictions(index: int) -> np.ndarray:
        parts = [fit(index, train).predict(_safe_indexing(data.X, test)) for train, test in data.splits]
        return np.concatenate(parts, axis=1)

    groups = Parallel(data.n_jobs)(
        delayed(_attempt)(lambda index=index: predictions(index), size) for index, size in enumerate(sizes)
    )
    rows = np.concatenate([test for _, test in data.splits])
    fold = np.repeat(np.arange(len(data.splits)), [len(test) for _, test in data.splits])
    candidates = Candidates(names, [model for group in groups for model in group], rows, fold, keep)
    return candidates if len(data.splits) > 1 else replace(candidates, fold=None)


def _attempt(predict: Callable[[], np.ndarray], size: int) -> list[np.ndarray | Exception]:
    try:
        return [
            m if np.isfinite(m).all() else ValueError("It gave NaN or infinite predictions.")
            for m in predict()
        ]
    except Exception as error:
        return [error] * size
