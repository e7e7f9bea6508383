"""scikit-learn's trees, alone and in ensembles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.model.fit import output_width, widen
from secateur.model.medians import WeightedMedian
from secateur.model.shape import Shape
from secateur.model.trees import Tree, Trees, single_precision
from secateur.pool.plain.naming import class_link, library_name, require

SINGLE_TREES = (
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
)


def mean_of_trees(structures: Sequence[Any], classes: int, stops: Sequence[int] | None = None) -> Trees:
    """From estimators' `tree_` attributes."""
    trees = [_tree(structure, classes) for structure in structures]
    return Trees.of(trees, np.zeros(output_width(classes)), stops, mean=True)


def forest_shape(estimator: Any, classes: int) -> Shape:
    return mean_of_trees([tree.tree_ for tree in getattr(estimator, "estimators_", [estimator])], classes)


def bagging_shape(estimator: Any, classes: int) -> Shape:
    trees = []
    for member, features in zip(estimator.estimators_, estimator.estimators_features_, strict=True):
        require(library_name(member) in SINGLE_TREES)
        tree = _tree(member.tree_, classes)
        if classes and len(member.classes_) < classes:
            tree = replace(tree, value=widen(tree.value, member.classes_.astype(int), classes))
        trees.append(replace(tree, feature=features[tree.feature.clip(0)]))
    return Trees.of(trees, np.zeros(output_width(classes)), mean=True)


def adaboost_shape(estimator: Any, classes: int) -> Shape:
    """Each tree adds its weight to the class that it votes for, and takes as much from the others."""
    trees = []
    for member, weight in zip(estimator.estimators_, estimator.estimator_weights_, strict=False):
        require(library_name(member) in SINGLE_TREES)
        tree = _tree(member.tree_, classes)
        if classes == 2:
            votes = np.where(tree.value > 0.5, 2.0, -2.0)
        else:
            chosen = tree.value.argmax(axis=1)[:, None] == np.arange(classes)
            votes = np.where(chosen, 1, -1 / (classes - 1)) / (classes - 1)
        trees.append(replace(tree, value=votes * weight / estimator.estimator_weights_.sum()))
    return Trees.of(trees, np.zeros(output_width(classes)), link=class_link(classes))


def median_shape(estimator: Any, classes: int) -> Shape:
    members = estimator.estimators_
    require(all(library_name(member) in SINGLE_TREES for member in members))
    trees = [replace(_tree(member.tree_, 0), output=output) for output, member in enumerate(members)]
    return WeightedMedian(Trees.of(trees, np.zeros(len(trees))), estimator.estimator_weights_[: len(trees)])


def gradient_boosting_shape(estimator: Any, classes: int) -> Shape:
    start = estimator.init_
    if isinstance(start, str):
        base = np.zeros(output_width(classes))
    elif classes:
        require(estimator.init is None)
        logs = np.log(start.class_prior_)
        base = logs[1:] - logs[0] if classes == 2 else logs
    else:
        require(estimator.init is None)
        base = np.ravel(start.constant_)
    # The exponential loss fits half the log odds.
    rate = estimator.learning_rate * (2 if estimator.loss == "exponential" else 1)
    trees = []
    for (_, output), member in np.ndenumerate(estimator.estimators_):
        tree = _tree(member.tree_, 0)
        trees.append(replace(tree, value=rate * tree.value, output=output))
    return Trees.of(trees, base, link=class_link(classes))


def histogram_boosting_shape(estimator: Any, classes: int) -> Shape:
    require(isinstance(estimator.loss, str) and estimator.is_categorical_ is None)
    trees = [
        Tree(
            left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
            right=nodes["right"].astype(int),
            feature=nodes["feature_idx"],
            threshold=nodes["num_threshold"],
            missing_right=nodes["missing_go_to_left"] == 0,
            value=nodes["value"][:, None],
            output=output,
        )
        for predictors in estimator._predictors
        for output, nodes in enumerate(predictor.nodes for predictor in predictors)
    ]
    link = "exponential" if estimator.loss in ("poisson", "gamma") else class_link(classes)
    return Trees.of(trees, np.ravel(estimator._baseline_prediction), link=link)


def _tree(structure: Any, classes: int) -> Tree:
    state = structure.__getstate__()
    nodes, values = state["nodes"], state["values"]
    require(values.shape[1] == 1)
    return Tree(
        left=nodes["left_child"],
        right=nodes["right_child"],
        feature=nodes["feature"],
        threshold=single_precision(nodes["threshold"]),
        missing_right=nodes["missing_go_to_left"] == 0,
        value=values[:, 0, 1:] if classes and values.shape[2] == 2 else values[:, 0],
    )
