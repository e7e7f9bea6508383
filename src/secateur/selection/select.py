"""Predictions in, weights out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.graph.laplacian import Laplacian, build_laplacian
from secateur.scoring.labels import all_classes, narrow
from secateur.scoring.metrics import Goal
from secateur.selection.blend import Blend
from secateur.selection.budget import Costs
from secateur.selection.inputs import as_values, prepare
from secateur.selection.predictions import Predictions
from secateur.selection.problem import Setting, WeightProblem
from secateur.selection.selector import LAMS, RIDGE, Ensemble, Selector, default_folds


@dataclass(frozen=True)
class Selection:
    """An ensemble chosen from a pool.

    Attributes:
        weights: (models,), non-negative and summing to 1.
        gap: An upper bound on `objective` minus the optimum. That is the optimum over all models or,
            where members were pruned away, over those kept.
        objective: The value minimised.
        lam: As given or chosen. Infinite where the squared loss does without a graph.
        classes: The labels in the order of the probabilities; empty for regression.
        blend: The weights of the members, and the calibration.
    """

    weights: np.ndarray
    gap: float
    objective: float
    lam: float
    classes: np.ndarray
    blend: Blend = field(repr=False)
    _low: np.ndarray = field(repr=False)
    _span: np.ndarray = field(repr=False)
    _outputs: int = field(repr=False)
    _names: list[Any] = field(repr=False)

    @classmethod
    def of(
        cls,
        selector: Selector,
        ensemble: Ensemble,
        classes: np.ndarray,
        outputs: int | None = None,
        names: Sequence[Any] = (),
    ) -> "Selection":
        """`outputs` and `names` describe the predictions as the user gave them."""
        pool = selector.problem.predictions
        return cls(
            weights=ensemble.weights,
            gap=ensemble.gap,
            objective=ensemble.objective,
            lam=ensemble.setting.lam,
            classes=classes,
            blend=ensemble.blend,
            _low=pool.low,
            _span=pool.span,
            _outputs=outputs or pool.values.shape[2],
            _names=list(names),
        )

    @property
    def members(self) -> np.ndarray:
        """The models with a weight above zero."""
        return np.flatnonzero(self.weights)

    def predict(self, predictions: Any) -> np.ndarray:
        """Blend new predictions, shaped like those fitted on: (rows,), or (rows, classes) for 3-D input.

        A pool of -1/+1 votes gives values in [-1, 1]. Only the members' columns are used; those of a
        DataFrame are found by name.
        """
        columns = members = self.members
        if self._names and hasattr(predictions, "columns"):
            wanted = [self._names[member] for member in members]
            if absent := [name for name in wanted if name not in predictions.columns]:
                raise InputError(f"The predictions lack the members {absent}.")
            values, columns = as_values(predictions[wanted]), np.arange(len(members))
        elif (values := as_values(predictions)).shape[1:] != (len(self.weights), self._outputs):
            raise InputError(
                f"Expected {len(self.weights)} models with {self._outputs} output(s) each, "
                f"not {values.shape[1]} with {values.shape[2]}."
            )
        chosen = (narrow(values)[:, columns] - self._low[members, None]) / self._span[members, None]
        if not np.isfinite(chosen).all():
            raise InputError("A selected member has missing or infinite predictions.")
        if len(self.classes) and chosen.size and (chosen.min() < -1e-6 or chosen.max() > 1 + 1e-6):
            raise InputError(
                "The new predictions are not probabilities, as those fitted on were. Are they logits?"
            )
        blended = self.blend(chosen)
        if self._outputs > 1:
            return all_classes(blended)
        return 2 * blended[:, 0] - 1 if (self._low == -1).all() and (self._span == 2).all() else blended[:, 0]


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
        predictions: (rows, models) of positive-class probabilities, -1/+1 votes or real values, or
            (rows, models, classes) in the classes' order. Models with NaN are left out, with a warning.
        y: (rows,) labels or values. NaN or None marks an unlabelled row, which only the graph uses.
        X: (rows, features) for the graph, used as given. None means no graph.
        loss: "squared", or the paper's "hinge" for two classes.
        lam: The weight of the loss against the graph term. "auto" or a list chooses by cross-validation.
        graph: "knn", "rbf" or None.
        max_models: The most members to keep.
        sample_weight: (rows,). Whole numbers count as repeated rows.
        ridge: Spreads weight over similar models, in rows' worth of loss.
        metric: What cross-validation optimises.
        **options: `prune=True` drops members that gain too little, and `calibrate=True` corrects blended
            probabilities (both for the squared loss). `max_cost` caps the sum of `costs` (models,), in which
            models of equal `cost_groups` count once. `neighbours` and `gamma` shape the graph.
            `solver="clarabel"` solves the literal QP. `folds` (rows,) replaces the shuffled folds, and
            `ordered=True` says that they are in time order. `task` and `classes` override what y suggests.

    >>> selection = select_weights([[0.9, 0.4], [0.2, 0.6], [0.8, 0.5]], [1, 0, 1])
    >>> selection.members
    array([0])
    """
    lams = checked_lams(lam)
    tuned = len(lams) > 1 and _has_graph(X, graph)
    selector, classes = make_selector(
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
    selector, _ = make_selector(predictions, y, X, loss, graph, max_models, sample_weight, False, **options)
    return np.array(
        [ensemble.weights for ensemble in selector.fit([Setting(lam, ridge) for lam in checked_lams(lams)])]
    )


def make_selector(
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
    laplacian = graph if isinstance(graph, Laplacian) else None
    if isinstance(graph, str):
        require_choice("graph", graph, ["knn", "rbf", "none"])
        laplacian = build_laplacian(X, graph, neighbours, gamma) if _has_graph(X, graph) else None
    fold = None
    if cross_validated:
        fold = (
            default_folds(rows, pool.block_rows)
            if folds is None
            else np.unique(folds, return_inverse=True)[1]
        )
    priced = None if max_cost is None else _costs(pool, max_cost, costs, cost_groups)
    problem = WeightProblem(pool, labels, loss, laplacian, fold, in_graph)
    return Selector(
        problem,
        Goal(metric, miss_cost).resolve(labels),
        prune,
        calibrate,
        max_models,
        max_cost,
        priced,
        solver,
        ordered,
    ), found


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
