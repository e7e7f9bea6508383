"""A learner is something to fit whose members share the fit. Cross-validation and shipping fit it alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from secateur.model.timing import BATCH_ROWS, member_costs
from secateur.pool.spec import Recipe
from secateur.split.view import TrainingView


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
    """An entry of a pool, which learns from the schema's matrix."""

    recipe: Recipe

    @property
    def family(self) -> str:
        return self.recipe.family

    @property
    def names(self) -> list[str]:
        return self.recipe.names

    def only(self, members: Sequence[int]) -> "RecipeLearner":
        return RecipeLearner(self.recipe.only(members))

    def fit(self, view: TrainingView) -> Any:
        # Imported late: the jobs that only name a learner need none of the libraries behind it.
        from secateur.pool.fitting import fit_recipe

        rows, weight = view.sample()
        X, y = view.X[rows], view.y[rows]
        return fit_recipe(self.recipe, X, y, weight, view.classes, view.categorical, view.seed)

    def predict(self, fitted: Any, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        return fitted.predict(view.X[rows])

    def microseconds(self, fitted: Any, view: TrainingView, rows: np.ndarray) -> np.ndarray:
        return member_costs(fitted, view.X[rows[:BATCH_ROWS]])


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
