"""The settings of the pool's two stages. They stand apart, so that no other stage's edit retrains a model."""

from dataclasses import dataclass

from secateur.pool.spec import Recipe


@dataclass(frozen=True)
class KeyedRecipe:
    """Each member's record is stored under its own key, which does not depend on the rest of the pool."""

    recipe: Recipe
    keys: list[str]


@dataclass(frozen=True)
class TrainSettings:
    """The limits are in seconds."""

    groups: list[KeyedRecipe]
    fit_timeout: float
    time_limit: float | None


@dataclass(frozen=True)
class MatrixSettings:
    groups: list[KeyedRecipe]
    time_limit: float | None
