"""A user's own estimators as learners. They are given the table as the user gave it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing  # documented as public, despite its name
from sklearn.utils.validation import check_is_fitted

from secateur.errors import InputError
from secateur.estimators.training import TrainingTable, cells_of
from secateur.model.given import GivenEstimator
from secateur.pool.learners import LoneLearner
from secateur.pool.sample import fit_weighted
from secateur.split.view import InnerFold, TrainingView


@dataclass(frozen=True)
class EstimatorLearner(LoneLearner):
    """`classes` are the user's labels. A `prefit` estimator is used as it is.

    A forest's tree is prefit, knows its classes by their `labels`, and may read only some `features`.
    """

    name: str
    estimator: Any
    X: Any
    classes: np.ndarray
    prefit: bool = False
    labels: Any = None
    features: Any = None

    @property
    def family(self) -> str:
        return type(self.estimator).__name__

    def fit(self, view: TrainingView) -> GivenEstimator:
        estimator = self.estimator if self.prefit else self.fitted_clone(view)
        return GivenEstimator.of(self.name, estimator, self.classes, self.labels, self.features)

    def fitted_clone(self, view: TrainingView) -> Any:
        y, weight = view.y[view.rows], view.weight[view.rows]
        labels = self.classes[y.astype(int)] if view.classes else y
        weight = weight if (view.weight != 1).any() else None
        return fit_weighted(clone(self.estimator), self._rows(view.rows), labels, weight, view.seed)

    def predict(self, fitted: GivenEstimator, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        return fitted.predict(self._rows(rows))

    def _rows(self, rows: np.ndarray) -> Any:
        return _safe_indexing(self.X, rows)


def named_learners(
    pairs: list[tuple[str, Any]], table: TrainingTable, prefit: bool
) -> list[EstimatorLearner]:
    for _, estimator in pairs if prefit else ():
        check_is_fitted(estimator)
    return [EstimatorLearner(name, estimator, table.X, table.classes, prefit) for name, estimator in pairs]


def forest_learners(
    forest: Any, table: TrainingTable, prefit: bool
) -> tuple[list[EstimatorLearner], TrainingView]:
    """A learner per tree, and the view whose one fold they predict.

    Bootstrapped trees are weighted on their training rows, as in the paper. Others need a held-out fold.
    """
    view = table.view
    if prefit:
        check_is_fitted(forest)
    else:
        fold = InnerFold(view.rows, view.rows) if getattr(forest, "bootstrap", False) else view.inner[-1]
        forest = EstimatorLearner("forest", forest, table.X, table.classes).fitted_clone(
            view.within(fold.train)
        )
        view = replace(view, inner=(fold,), cells=cells_of((fold,), table.dealer), ordered=False)
    if not hasattr(forest, "estimators_samples_"):
        raise InputError(
            f"{type(forest).__name__} is not a forest or a bagging ensemble. Pass (name, estimator) pairs."
        )
    # Its members were trained on class numbers, and on bare arrays.
    every_column = [np.arange(forest.n_features_in_)] * len(forest.estimators_)
    columns = getattr(forest, "estimators_features_", every_column)
    learners = []
    for index, (tree, features) in enumerate(zip(forest.estimators_, columns, strict=True)):
        labels = forest.classes_[tree.classes_.astype(int)] if view.classes else None
        learners.append(
            EstimatorLearner(f"member-{index}", tree, table.X, table.classes, True, labels, features)
        )
    return learners, view
