"""A learner is something to fit whose members share the fit. Cross-validation and shipping fit it alike."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from secateur.model.features import is_sparse
from secateur.model.fit import Fit, MeanFit, Members
from secateur.model.timing import BATCH_ROWS, member_costs
from secateur.pool.conditions import TableTraits
from secateur.pool.spec import Recipe, family_of
from secateur.split.view import InnerFold, TrainingView

LEAST_AVERAGED, MOST_AVERAGED, LEAST_SHARE = 3, 5, 0.6
# A member is timed on four folds of five and ships refitted on all. Many families grow with the rows.
REFIT_GROWTH = 1.25


def averaged_folds(view: TrainingView) -> tuple[InnerFold, ...]:
    """The folds whose fits an averaged member ships. None will do unless each has most of the rows."""
    folds = view.inner[:MOST_AVERAGED]
    large = all(len(fold.train) >= LEAST_SHARE * len(view.rows) for fold in folds)
    return folds if large and len(folds) >= LEAST_AVERAGED and not view.ordered else ()


def traits_of(view: TrainingView) -> TableTraits:
    schema, rows = view.schema, len(view.sample()[0])
    return TableTraits(
        rows, schema.plain_width, len(view.categorical), len(schema.texts), view.classes, is_sparse(view.X)
    )


class Learner(Protocol):
    @property
    def family(self) -> str: ...

    @property
    def names(self) -> list[str]:
        """A name per member."""

    def only(self, members: Sequence[int]) -> "Learner": ...

    def fit(self, view: TrainingView) -> Any:
        """Fit on the view's rows. The result is a part of the model, if a member is selected."""

    def predict(self, fitted: Any, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        """(members, rows, outputs), for any rows of the view's table."""

    def microseconds(self, fitted: Any, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        """What each member would take alone to predict a row, in a batch of rows like these."""


@dataclass(frozen=True)
class RecipeLearner:
    """An entry of a pool, which learns from the schema's matrix.

    An averaged family's fits are kept in `made`, so that those of cross-validation need not be made again.
    Its time to predict is that of `shipped_folds` fits.
    """

    recipe: Recipe
    shipped_folds: int = 1
    made: dict[bytes, Fit] = field(default_factory=dict, repr=False, compare=False)

    @property
    def family(self) -> str:
        return self.recipe.family

    @property
    def names(self) -> list[str]:
        return self.recipe.names

    def only(self, members: Sequence[int]) -> "RecipeLearner":
        return replace(self, recipe=self.recipe.only(members))

    def fit(self, view: TrainingView) -> Members:
        if not family_of(self.family).averaged:
            return self._fit(view, view.seed)
        if folds := averaged_folds(view):
            return MeanFit.of(self._remembered(view.within(fold.train)) for fold in folds)
        return self._remembered(view)

    def _remembered(self, view: TrainingView) -> Fit:
        rows, weight = view.sample()
        key = hashlib.sha256(view.keys[rows].tobytes() + view.y[rows].tobytes() + weight.tobytes()).digest()
        if key not in self.made or not set(self.names) <= set(self.made[key].names):
            # Each fold has a seed of its own, as fits that differ more gain more from being averaged.
            self.made[key] = self._fit(view, (view.seed + int(view.keys[rows].sum())) % 2**31)
        return self.made[key].only(map(self.made[key].names.index, self.names))

    def _fit(self, view: TrainingView, seed: int) -> Fit:
        # Imported late: the jobs that only name a learner need none of the libraries behind it.
        from secateur.pool.fitting import fit_recipe

        rows, weight = view.sample()
        X, y = view.X[rows], view.y[rows]
        return fit_recipe(self.recipe, X, y, weight, view.classes, view.categorical, seed, view.schema.texts)

    def predict(self, fitted: Any, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        return fitted.predict(view.X[rows])

    def microseconds(self, fitted: Any, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        costs = member_costs(fitted, view.X[rows[:BATCH_ROWS]])
        if not family_of(self.family).averaged:
            return REFIT_GROWTH * costs
        return costs * (1 if isinstance(fitted, MeanFit) else max(self.shipped_folds, 1))


class LoneLearner:
    """The base of learners that have one member, which is not timed."""

    name: str

    @property
    def names(self) -> list[str]:
        return [self.name]

    def only(self, members: Sequence[int]) -> Any:
        return self

    def microseconds(self, fitted: Any, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        return np.zeros(1)


@dataclass(frozen=True)
class ExternalLearner(LoneLearner):
    """Another tool's model. `values` are its (rows, outputs) predictions, and `columns` where it is read."""

    name: str
    columns: list[str]
    values: np.ndarray
    family = "external"

    def fit(self, view: TrainingView) -> None:
        return None

    def predict(self, fitted: None, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        return self.values[None, rows]
