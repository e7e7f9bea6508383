"""Model families. Each is a module, and an entry in `FAMILIES`.

`fit(recipe, sample)` returns a `secateur.model.shape.Shape`, which predicts all of the recipe's members.

A module may add `encode(recipe, sample)`, which returns its derived columns and their values in training, and
`warm(recipe)`, which loads its compiled code before training forks.
"""

# No cache key follows an import into this file. A member's key holds its own entry instead,
# so that a new entry retrains nothing.

from typing import Any

from secateur.pool.family import Family


def _pair(module: str, stem: str, **rest: Any) -> Family:
    return Family(module, f"{stem}Classifier", f"{stem}Regressor", **rest)


def _trees(module: str, stem: str, defaults: dict[str, Any] | None = None, **rest: Any) -> Family:
    return _pair(
        module, stem, shared=("n_estimators",), defaults={"n_estimators": 100, **(defaults or {})}, **rest
    )


def _own(module: str, settings: str, shared: str, **rest: Any) -> Family:
    """A family of this package, whose parameters are the fields of a class in `secateur.pool`."""
    return Family(
        module, f"secateur.pool.{settings}", f"secateur.pool.{settings}", (shared,), {shared: 1}, **rest
    )


_STAGED: dict[str, Any] = {"shared": "stage", "absolute": {"loss": "absolute"}, "averaged": True}
# The median of a small leaf is noisy.
_MEDIANS = {"objective": "reg:absoluteerror", "min_child_weight": 15}

# Among entries of equal priority, families train in this order: the cheap ones first.
FAMILIES = {
    "logistic_regression": Family("single", "sklearn.linear_model.LogisticRegression", cost=0.2),
    "ridge": Family("single", None, "sklearn.linear_model.Ridge", cost=0.1),
    "decision_tree": _pair("single", "sklearn.tree.DecisionTree", cost=0.2),
    "symmetric_trees": _own("symmetric", "boosting.rounds.BoostingSettings", **_STAGED),
    "xgboost": _trees("boosting", "xgboost.XGB", absolute=_MEDIANS),
    "boosted_stumps": _trees("boosting", "xgboost.XGB", {"max_depth": 1}, absolute=_MEDIANS, cost=0.3),
    "knn": _pair(
        "neighbours",
        "sklearn.neighbors.KNeighbors",
        shared=("n_neighbors", "weights"),
        defaults={"n_neighbors": 5, "weights": "uniform"},
        max_rows=20_000,
        keeps_rows=True,
        cost=0.3,
    ),
    "svm": Family("kernel", "sklearn.svm.SVC", "sklearn.svm.SVR", ("C",), {"C": 1.0}, 5_000, keeps_rows=True),
    "gaussian_process": _own(
        "gaussian_process",
        "families.gaussian_process.ProcessSettings",
        "noise",
        max_rows=3_000,
        keeps_rows=True,
    ),
    "extra_trees": _trees("forest", "sklearn.ensemble.ExtraTrees"),
    "random_forest": _trees("forest", "sklearn.ensemble.RandomForest"),
    "bagged_trees": _trees("forest", "sklearn.ensemble.RandomForest", {"max_features": None}),
    "network": _own("network", "network.epochs.NetworkSettings", **_STAGED, cost=3.0),
    "mlp": _pair("single", "sklearn.neural_network.MLP", cost=2.0),
    "grafting": _pair("formula", "secateur.Grafting"),
}
