"""Prune a large pool of tabular models to a small ensemble, or learn one readable formula."""

from importlib import import_module
from typing import Any

# Each name loads on first use, so that the command line and the Snakefile start quickly.
_HOMES = {
    "select_weights": "selection.select",
    "weight_path": "selection.select",
    "SelectiveEnsembleClassifier": "estimators.ensemble",
    "SelectiveEnsembleRegressor": "estimators.ensemble",
    "GraftingClassifier": "estimators.grafting",
    "GraftingRegressor": "estimators.grafting",
    "BaggedGraftingClassifier": "estimators.bagged_grafting",
    "BaggedGraftingRegressor": "estimators.bagged_grafting",
    "load": "shipping.storage",
    "InputError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'secateur' has no attribute {name!r}")
    return getattr(import_module(f"secateur.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
