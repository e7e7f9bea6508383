"""Load an estimator saved by skops, constructing only types that are known or that the user trusts."""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import Any

import numpy as np
import skops.io

from secateur.errors import InputError

# Parts of fitted scikit-learn and XGBoost models that skops does not trust by itself.
KNOWN = (
    "sklearn.tree._tree.",
    "sklearn.neural_network._stochastic_optimizers.",
    "sklearn._loss.",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn.neighbors._kd_tree.",
    "sklearn.neighbors._ball_tree.",
    "sklearn.metrics._dist_metrics.",
    "sklearn.gaussian_process.",
    "sklearn.calibration.",
    "xgboost.sklearn.",
    "xgboost.core.Booster",
)


def loads(data: bytes, trusted: Collection[str]) -> Any:
    types = skops.io.get_untrusted_types(data=data)
    if unknown := [name for name in types if name not in trusted and not _known(name)]:
        raise InputError(
            f"The model uses {', '.join(unknown)}, and loading it would run that code. If you trust it, "
            f"pass {' '.join(f'--trust {name}' for name in unknown)}, or trusted={unknown} in Python."
        )
    state = skops.io.loads(data, trusted=types)
    for part in state if isinstance(state, list) else [getattr(state, "tree_", None)]:
        if hasattr(part, "children_left"):
            _check_tree(part)
    return state


def _known(name: str) -> bool:
    """A class defined there, and not something that the module merely imports."""
    if not name.startswith(KNOWN):
        return False
    found = resolve_name(name)
    return isinstance(found, type) and f"{found.__module__}.{found.__name__}".startswith(KNOWN)


def _check_tree(tree: Any) -> None:
    """scikit-learn follows a tree's indices without checking them."""
    inner = np.flatnonzero(tree.children_left != -1)
    children = np.array([tree.children_left[inner], tree.children_right[inner]])
    features = tree.feature[inner]
    if not (
        (inner < children) & (children < tree.node_count) & (features >= 0) & (features < tree.n_features)
    ).all():
        raise ValueError("a tree points outside itself")
