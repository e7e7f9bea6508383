"""Catch a pool's misspelt classes and parameters before any training starts."""

import inspect
from pkgutil import resolve_name

from secateur.errors import InputError, nearest
from secateur.pool.spec import Recipe, family_of


def check_recipes(recipes: list[Recipe]) -> None:
    for recipe in recipes:
        family = family_of(recipe.family)
        known = [_parameters(name) for name in {family.classifier, family.regressor} if name]
        if None in known:
            continue
        names = sorted({name for each in known for name in each or ()})
        for name in recipe.params:
            if name not in names:
                raise InputError(
                    f"Config, in the pool: {recipe.family} has no parameter {name!r}. {nearest(name, names)}"
                )


def _parameters(dotted: str) -> list[str] | None:
    """A class's parameters, or None if it takes any."""
    try:
        estimator = resolve_name(dotted)
    except (ImportError, ValueError) as error:
        raise InputError(f"Config, in the pool: cannot import {dotted}: {error}") from None
    except AttributeError:
        module, _, name = dotted.rpartition(".")
        raise InputError(
            f"Config, in the pool: no class {dotted}. {nearest(name, _public(module))}"
        ) from None
    if dotted.startswith("xgboost."):
        return list(estimator().get_params())
    parameters = inspect.signature(estimator).parameters
    return None if any(p.kind is p.VAR_KEYWORD for p in parameters.values()) else list(parameters)


def _public(module: str) -> list[str]:
    try:
        return [name for name in dir(resolve_name(module)) if not name.startswith("_")]
    except AttributeError:
        return [module]
