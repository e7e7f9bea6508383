"""XGBoost's boosters, from the format that it saves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.model.layers import Layers
from secateur.model.shape import Shape
from secateur.model.trees import Tree, Trees, single_precision
from secateur.pool.plain.naming import require
from secateur.pool.plain.ubjson import read_ubjson

OBJECTIVE_LINKS = {
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox"), "exponential"),
    "binary:hinge": "step",
}


def xgboost_shape(estimator: Any, classes: int) -> Shape:
    """From the state that XGBoost pickles, which is all that an old saved model has."""
    learner = read_ubjson(estimator._Booster.__getstate__()["handle"])["Model"]["learner"]
    best = learner["attributes"].get("best_iteration")
    return _learner_shape(learner, None if best is None else [int(best) + 1], estimator.missing)


def booster_shape(saved: bytes | bytearray, rounds: Sequence[int], missing: float | None) -> Shape:
    """A member for each number of `rounds`. Cells equal to `missing` are gaps."""
    return _learner_shape(read_ubjson(saved)["learner"], rounds, missing)


def _learner_shape(learner: dict[str, Any], rounds: Sequence[int] | None, missing: float | None) -> Shape:
    booster, settings = learner["gradient_booster"], learner["learner_model_param"]
    link = OBJECTIVE_LINKS.get(learner["objective"]["name"], "identity")
    outputs = max(int(settings["num_class"]), int(settings.get("num_target", 1)))
    base = np.array(settings["base_score"].strip("[]").split(","), np.float32).astype(float) * np.ones(
        outputs
    )
    base = (
        np.log(base / (1 - base)) if link == "logistic" else np.log(base) if link == "exponential" else base
    )
    gap_value = None if missing is None or np.isnan(missing) else missing
    # A softmax over two classes is the logistic of their difference.
    mixing = np.array([[-1.0], [1.0]]) if link == "softmax" and outputs == 2 else np.eye(outputs)
    link = "logistic" if link == "softmax" and outputs == 2 else link
    if booster["name"] == "gblinear":
        require(gap_value is None)
        weights = np.reshape(booster["model"]["weights"], (-1, outputs)).astype(float)
        return Layers((weights[:-1] @ mixing,), ((weights[-1] + base) @ mixing,), link=link)
    model = booster.get("gbtree", booster)["model"]
    # Dart gives each tree a weight.
    weights = booster.get("weight_drop", model.get("weight_drop", np.ones(len(model["trees"]))))
    trees = [
        _tree(tree, int(output), float(weight), mixing)
        for tree, output, weight in zip(model["trees"], model["tree_info"], weights, strict=True)
    ]
    ends = np.array(model["iteration_indptr"])
    stops = ends[[-1] if rounds is None else np.minimum(rounds, len(ends) - 1)]
    packed = Trees.of(
        trees[: stops.max()], base @ mixing, stops.tolist(), link=link, sparse_gaps=True, gap_value=gap_value
    )
    # XGBoost goes left where float32(x) < threshold.
    below = np.nextafter(packed.threshold.astype(np.float32), np.float32(-np.inf))
    return replace(packed, threshold=single_precision(below))


def _tree(tree: dict[str, Any], output: int, weight: float, mixing: np.ndarray) -> Tree:
    require(not len(tree["categories_nodes"]) and int(tree["tree_param"]["size_leaf_vector"]) <= 1)
    conditions = np.asarray(tree["split_conditions"], float)
    column = int(np.abs(mixing[output]).argmax())
    return Tree(
        left=np.asarray(tree["left_children"], int),
        right=np.asarray(tree["right_children"], int),
        feature=np.asarray(tree["split_indices"], int),
        threshold=conditions,
        missing_right=np.asarray(tree["default_left"]) == 0,
        value=weight * mixing[output, column] * conditions[:, None],
        output=column,
    )
