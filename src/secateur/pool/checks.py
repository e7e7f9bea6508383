"""Catch a pool's misspelt classes and parameters before any training starts."""

import inspect
from pkgutil import resolve_name

from secateur.errors import InputError, nearest
from secateur.pool.renames import ALWAYS_KNOWN
from secateur.pool.spec import Recipe, family_of

# XGBoost's other spellings and rarer parameters, which its estimators hand on without listing them.
XGBOOST_EXTRAS = (
    "eta lambda alpha min_split_loss seed nthread updater refresh_leaf process_type max_cached_hist_node "
    "sample_type normalize_type rate_drop one_drop skip_drop feature_selector top_k num_class "
    "tweedie_variance_power huber_slope quantile_alpha seed_per_iteration"
)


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
        return [*estimator().get_params(), *XGBOOST_EXTRAS.split()]
    parameters = inspect.signature(estimator).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return None
    return [*parameters, *ALWAYS_KNOWN.get(dotted.removeprefix("sklearn.linear_model."), ())]


def _public(module: str) -> list[str]:
    try:
        return [name for name in dir(resolve_name(module)) if not name.startswith("_")]
    except AttributeError:
        return [module]
