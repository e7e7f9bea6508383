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


def _trees(module: str, stem: str, **defaults: Any) -> Family:
    return _pair(module, stem, shared=("n_estimators",), defaults={"n_estimators": 100, **defaults})


# Cheap families come first, and are trained first, which matters under a time limit.
FAMILIES = {
    "logistic_regression": Family("single", "sklearn.linear_model.LogisticRegression"),
    "ridge": Family("single", None, "sklearn.linear_model.Ridge"),
    "decision_tree": _pair("single", "sklearn.tree.DecisionTree"),
    "xgboost": _trees("boosting", "xgboost.XGB"),
    "boosted_stumps": _trees("boosting", "xgboost.XGB", max_depth=1),
    "knn": _pair(
        "neighbours",
        "sklearn.neighbors.KNeighbors",
        shared=("n_neighbors", "weights"),
        defaults={"n_neighbors": 5, "weights": "uniform"},
        max_rows=20_000,
    ),
    "svm": Family("kernel", "sklearn.svm.SVC", "sklearn.svm.SVR", ("C",), {"C": 1.0}, max_rows=5_000),
    "extra_trees": _trees("forest", "sklearn.ensemble.ExtraTrees"),
    "random_forest": _trees("forest", "sklearn.ensemble.RandomForest"),
    "bagged_trees": _trees("forest", "sklearn.ensemble.RandomForest", max_features=None),
    "mlp": _pair("single", "sklearn.neural_network.MLP"),
    "grafting": _pair("formula", "secateur.Grafting"),
}
