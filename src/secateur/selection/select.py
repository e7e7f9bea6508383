"""Predictions in, weights out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.graph.laplacian import Laplacian, build_laplacian
from secateur.scoring.metrics import Goal
from secateur.selection.budget import Costs
from secateur.selection.inputs import prepare
from secateur.selection.posing import RIDGE, least_scale, may_rescale, pose
from secateur.selection.predictions import Predictions
from secateur.selection.problem import RowLinks, Setting
from secateur.selection.result import Selection
from secateur.selection.selector import LAMS, Selector, default_folds
from secateur.selection.trimming import Limits

__all__ = ["Selection", "checked_lams", "checked_max_models", "select_weights", "weight_path"]


def select_weights(
    predictions: Any,
    y: Any,
    X: Any = None,
    loss: str = "squared",
    lam: float | str | Sequence[float] = "auto",
    graph: str | Laplacian | None = "knn",
    max_models: int | None = None,
    sample_weight: Any = None,
    *,
    ridge: float = RIDGE,
    metric: str = "auto",
    **options: Any,
) -> Selection:
    """Choose a small weighted ensemble from a pool's out-of-fold predictions.

    Args:
        predictions: (rows, models) of the positive class's probabilities, logits or ranks, of -1/+1 votes
            or of real values, or (rows, models, classes) in the classes' order. Models with NaN are left
            out, with a warning.
        y: (rows,) labels or values. NaN or None marks an unlabelled row, which only the graph uses.
        X: (rows, features) for the graph, used as given. None means no graph.
        loss: "squared", which the metric may turn absolute or logarithmic, or the paper's "hinge".
        lam: The weight of the loss against the graph term. "auto" or a list chooses by cross-validation.
        graph: "knn", "rbf" or None.
        max_models: The most members to keep.
        sample_weight: (rows,). Whole numbers count as repeated rows.
        ridge: Spreads weight over similar models, in rows' worth of loss.
        metric: What to do well by. It sets the loss, the choice of lam and the decision rule.
        **options: `miss_cost` is what a missed positive costs, in false alarms. `prune=False` gives the
            exact optimum for the predictions as they are, and `calibrate=False` leaves blended probabilities
            uncorrected. `max_cost` caps the sum of `costs` (models,), in which
            models of equal `cost_groups` count once. `neighbours` and `gamma` shape the graph.
            `solver="clarabel"` solves the literal QP. `folds` (rows,) replaces the shuffled folds, and
            `ordered=True` says that they are in time order. `task` and `classes` override what y suggests.

    >>> selection = select_weights([[0.9, 0.4], [0.2, 0.6], [0.8, 0.5]], [1, 0, 1])
    >>> selection.members
    array([0])
    """
    lams = checked_lams(lam)
    tuned = len(lams) > 1 and _has_graph(X, graph)
    selector, classes = _selector(
        predictions, y, X, loss, graph, max_models, sample_weight, tuned, metric=metric, **options
    )
    settings = selector.grid(lams, ridge) if len(lams) > 1 else [Setting(lams[0], ridge)]
    outputs = np.shape(predictions)[2] if np.ndim(predictions) == 3 else 1
    return Selection.of(
        selector, selector.choose(settings), classes, outputs, getattr(predictions, "columns", [])
    )


def weight_path(
    predictions: Any,
    y: Any,
    X: Any = None,
    lams: Sequence[float] = LAMS,
    loss: str = "squared",
    graph: str | Laplacian | None = "knn",
    max_models: int | None = None,
    sample_weight: Any = None,
    *,
    ridge: float = RIDGE,
    **options: Any,
) -> np.ndarray:
    """(len(lams), models): what `select_weights` gives at each lam, for little more than the cost of one."""
    options["calibrate"] = False
    selector, _ = _selector(predictions, y, X, loss, graph, max_models, sample_weight, False, **options)
    return np.array(
        [ensemble.weights for ensemble in selector.fit([Setting(lam, ridge) for lam in checked_lams(lams)])]
    )


def _selector(
    predictions: Any,
    y: Any,
    X: Any,
    loss: str,
    graph: str | Laplacian | None,
    max_models: int | None,
    sample_weight: Any,
    cross_validated: bool,
    *,
    metric: str = "auto",
    miss_cost: float | None = None,
    prune: bool = True,
    calibrate: bool = True,
    max_cost: float | None = None,
    costs: Any = None,
    cost_groups: Any = None,
    neighbours: int = 10,
    gamma: float | None = None,
    solver: str = "active-set",
    in_graph: np.ndarray | None = None,
    folds: Any = None,
    ordered: bool = False,
    task: str | None = None,
    classes: Sequence[Any] | None = None,
) -> tuple[Selector, np.ndarray]:
    """Check the arguments of `select_weights`, and return their selector and classes."""
    require_choice("loss", loss, ["squared", "hinge"])
    require_choice("solver", solver, ["active-set", "clarabel"])
    max_models = checked_max_models(max_models)
    pool, labels, found = prepare(predictions, y, sample_weight, task, classes)
    if loss == "hinge" and labels.classes != 2:
        raise InputError("The hinge loss is for two classes. Use loss='squared'.")
    rows = len(labels.y)
    for name, given in (("X", X), ("folds", folds)):
        if given is not None and np.shape(given)[0] != rows:
            raise InputError(f"There are {rows:,} rows of predictions, but {np.shape(given)[0]:,} of {name}.")
    priced = None if max_cost is None else _costs(pool, max_cost, costs, cost_groups)
    goal = Goal(metric, miss_cost).resolve(labels)

    laplacian = graph if isinstance(graph, Laplacian) else None
    if isinstance(graph, str):
        require_choice("graph", graph, ["knn", "rbf", "none"])
        laplacian = build_laplacian(X, graph, neighbours, gamma) if _has_graph(X, graph) else None
    fold = None
    if cross_validated and folds is None:
        fold = default_folds(rows, pool.block_rows)
    elif cross_validated:
        fold = np.unique(folds, return_inverse=True)[1]
    links = RowLinks(fold, ordered, laplacian=laplacian, in_graph=in_graph)

    rescale = prune and may_rescale(goal, calibrate)
    scale, problem = pose(least_scale(pool, labels, goal), goal, loss, links, rescale)
    # Whoever fixes lam, or turns pruning off, asks for that problem's own optimum.
    guarded = prune and (cross_validated or laplacian is None)
    limits = Limits(prune, max_models, max_cost, priced)
    return Selector(scale, problem, goal, limits, calibrate, guarded, solver), found


def _has_graph(X: Any, graph: Any) -> bool:
    return isinstance(graph, Laplacian) or (X is not None and graph not in (None, "none"))


def checked_max_models(max_models: Any) -> int | None:
    if max_models is not None and (max_models < 1 or max_models != int(max_models)):
        raise InputError(f"max_models must be a whole number, 1 or more, not {max_models!r}.")
    return max_models and int(max_models)


def checked_lams(lams: Any) -> list[float]:
    """From "auto", a number or several."""
    if isinstance(lams, str):
        require_choice("lam", lams, ["auto"])
        return list(LAMS)
    values = np.atleast_1d(np.asarray(lams, dtype=float))
    if values.ndim != 1 or not len(values) or not (values > 0).all():
        raise InputError(f"lam must be above zero, not {lams!r}.")
    return values.tolist()


def _costs(pool: Predictions, max_cost: float, costs: Any, groups: Any) -> Costs:
    models = len(pool.usable)
    groups = np.arange(models) if groups is None else groups
    if not max_cost > 0 or np.shape(costs) != (models,) or np.shape(groups) != (models,) or min(costs) < 0:
        raise InputError(f"max_cost must be above zero, and needs `costs` for each of the {models} models.")
    return Costs(np.asarray(costs, dtype=float), np.unique(groups, return_inverse=True)[1])
