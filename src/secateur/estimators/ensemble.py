"""Selective ensembles as scikit-learn estimators."""

import os
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, get_tags

from secateur.config.schema import EFFORTS
from secateur.errors import InputError, require_choice
from secateur.estimators.base import ModelClassifier, ModelEstimator, ModelRegressor
from secateur.estimators.learners import forest_learners, named_learners
from secateur.estimators.pools import cross_validate, pool_learners
from secateur.estimators.training import TrainingTable, matrix_of, training_table
from secateur.graph.settings import GraphSettings
from secateur.graph.splits import view_graph
from secateur.methods import rse
from secateur.methods.assembly import assemble, complete
from secateur.methods.contract import metric_of
from secateur.methods.ensembles import EnsembleDesign, PoolEvidence
from secateur.methods.settings import POOL_RIDGE, SelectionSettings
from secateur.pool.learners import Learner
from secateur.pool.progress import is_tight, pool_seconds
from secateur.scoring.metrics import Goal
from secateur.selection.posing import RIDGE
from secateur.selection.select import Selection, checked_lams, checked_max_models
from secateur.shipping.background import with_table_background
from secateur.shipping.given import model_of
from secateur.split.view import TrainingView
from secateur.tables.schema import Schema

# The method behind each loss.
METHOD_NAMES = {"squared": "rse-soft", "hinge": "rse-w"}
# About what a cell takes in a text file.
CELL_BYTES = 5


class SelectiveEnsemble(ModelEstimator):
    """Keep the few members of a pool that blend best.

    Args:
        estimators: (name, estimator) pairs; or a forest or bagging ensemble, whose members are pruned; or
            a pool's name or YAML file. None is the pool of `effort`, which also takes text and gaps.
        cv: A number of shuffled folds, a splitter, a list of splits, or "prefit" for fitted estimators,
            which must not have seen the rows given to `fit`.
        loss, lam, graph, max_models, metric, calibrate: As in `select_weights`. The graph is built on
            standardised features. `metric` also sets the decision threshold.
        miss_cost: What a missed positive costs, in false alarms. It sets the threshold.
        effort: "quick", "default" or "best": how much to train, where `estimators` is None.
        time_limit: Seconds for the whole fit. Members that would take longer are left out, and so is
            the graph if the time is short for the table.
        training_rows: Whether a pool may carry training rows into the saved model.
        verbose: Whether to print progress and the time left.
        random_state: Seeds the folds and the default pool, as `seed` does in the workflow.
        n_jobs: Processes for the cross-validation.

    Attributes:
        model_: What `secateur.load` would return after `save`.
        names_, weights_: The members kept, and their weights.
        estimators_: The fitted members. Members of a pool that share a fit share an entry.
        selection_: The `Selection` over all working models.
        failures_: The models left out, with the reason for each.
    """

    def __init__(
        self,
        estimators: Any = None,
        cv: Any = 5,
        *,
        loss: str = "squared",
        lam: Any = "auto",
        graph: str | None = "knn",
        max_models: int | None = None,
        metric: str = "auto",
        miss_cost: float | None = None,
        calibrate: bool = True,
        effort: str = "default",
        time_limit: float | None = None,
        training_rows: bool = True,
        verbose: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.loss = loss
        self.lam = lam
        self.graph = graph
        self.max_models = max_models
        self.metric = metric
        self.miss_cost = miss_cost
        self.calibrate = calibrate
        self.effort = effort
        self.time_limit = time_limit
        self.training_rows = training_rows
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with equal `groups` stay in one fold."""
        require_choice("graph", self.graph, ["knn", "rbf", None])
        require_choice("loss", self.loss, METHOD_NAMES)
        require_choice("effort", self.effort, EFFORTS)
        deadline = time.time() + pool_seconds(self.time_limit)
        table = training_table(self, X, y, sample_weight, groups, self.cv, self._schema, self._prefit_classes)
        if self.loss == "hinge" and len(table.classes) != 2:
            raise InputError("The hinge loss is for two classes. Use loss='squared'.")
        learners, view = self._learners(table)
        # Trees that are weighted on their own training rows are too sure of them to be calibrated there.
        unseen = not np.isin(view.inner[0].held, view.inner[0].train).any()
        settings = self._settings(calibrate=self.calibrate and unseen)
        metric = metric_of(view, settings.goal)

        pool, held = cross_validate(learners, view, self.n_jobs, deadline, self.verbose)
        hurried = is_tight(self.time_limit, CELL_BYTES * view.X.size / 1e6)
        linked = self.graph and view.schema.plain_width and not hurried
        graph = view_graph(view, GraphSettings(str(self.graph))) if linked else None
        evidence = PoolEvidence(view, metric, pool, held, graph, settings)
        fit, method = (
            (rse.soft if self.loss == "squared" else rse.weighted_vote)(evidence),
            METHOD_NAMES[self.loss],
        )

        assert isinstance(fit.design, EnsembleDesign)
        if self._uses_pool:
            self.model_ = assemble(method, fit, view, table.target)
            self.estimators_ = list(self.model_.predictor.fits)
        else:
            members = fit.design.refit(view)
            model = model_of(members, table.X, table.target, fit.design.blend, fit.decision, method)
            own_view = replace(view, schema=model.schema, X=matrix_of(model.schema, table.X, len(view.y)))
            model = complete(model, fit if unseen else replace(fit, held_out=None), own_view)
            self.model_ = with_table_background(model, table.X, view.weight)
            self.estimators_ = [member.estimator for member in members]
        self.names_ = [share.model for share in fit.shares]
        self.weights_ = np.array([share.weight for share in fit.shares])
        self.selection_ = Selection.of(*rse.select(evidence, self.loss), np.arange(view.classes))
        self.failures_ = pool.failures
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for name, estimator in self._pairs() if deep else ():
            inner = estimator.get_params() if hasattr(estimator, "get_params") else {}
            params |= {name: estimator} | {f"{name}__{key}": value for key, value in inner.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        self.estimators = params.pop("estimators", self.estimators)
        if any(name in params for name, _ in self._pairs()):
            self.estimators = [(name, params.pop(name, estimator)) for name, estimator in self._pairs()]
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        given = [estimator for _, estimator in self._pairs()] or [self.estimators]
        inputs = [get_tags(each).input_tags for each in given if hasattr(each, "__sklearn_tags__")]
        # A member that cannot take the input is left out, so one that can is enough.
        tags.input_tags.allow_nan = not inputs or any(each.allow_nan for each in inputs)
        tags.input_tags.sparse = not inputs or any(each.sparse for each in inputs)
        return tags

    def _pairs(self) -> list[tuple[str, Any]]:
        listed = self.estimators if isinstance(self.estimators, list | tuple) else ()
        return [
            (p[0], p[1])
            for p in listed
            if isinstance(p, list | tuple) and len(p) == 2 and isinstance(p[0], str)
        ]

    @property
    def _uses_pool(self) -> bool:
        return self.estimators is None or isinstance(self.estimators, str | os.PathLike)

    def _settings(self, calibrate: bool) -> SelectionSettings:
        lams = checked_lams(self.lam)
        return SelectionSettings(
            goal=Goal(self.metric, self.miss_cost),
            lams=lams,
            fixed_lam=lams[0] if len(lams) == 1 else None,
            max_models=checked_max_models(self.max_models),
            ridge=POOL_RIDGE if self._uses_pool else RIDGE,
            calibrate=calibrate,
            recall=self._uses_pool and self.training_rows,
        )

    def _schema(self, X: Any) -> Schema:
        """A user's own estimators may read what is no table to us, such as a list of texts."""
        try:
            return Schema.infer(X, text=self._uses_pool)
        except InputError as error:
            if self._uses_pool:
                raise
            if self.graph and len(getattr(X, "shape", ())) == 2:
                warnings.warn(f"Selecting without a graph: {error}", stacklevel=4)
            return Schema([], [])

    def _prefit_classes(self, y: np.ndarray) -> list[Any]:
        """Fitted members may know classes that these rows lack."""
        given = [estimator for _, estimator in self._pairs()] or [self.estimators]
        fitted = given if isinstance(self.cv, str) else []
        return [each.classes_ for each in fitted if np.isin(getattr(each, "classes_", []), y).any()]

    def _learners(self, table: TrainingTable) -> tuple[Sequence[Learner], TrainingView]:
        prefit = isinstance(self.cv, str)
        if self._uses_pool:
            if prefit:
                raise InputError('cv="prefit" needs fitted `estimators`.')
            name, goal = str(self.estimators or self.effort), Goal(self.metric, self.miss_cost)
            return pool_learners(name, table.view, goal, self.training_rows), table.view
        if hasattr(self.estimators, "fit"):
            return forest_learners(self.estimators, table, prefit)
        pairs = self._pairs()
        if not pairs or len(dict(pairs)) != len(self.estimators):
            raise InputError(
                "`estimators` must be (name, estimator) pairs with different names, or a forest."
            )
        return named_learners(pairs, table, prefit), table.view


class SelectiveEnsembleClassifier(ModelClassifier, SelectiveEnsemble):
    """A small ensemble of classifiers, chosen from a large one. See `SelectiveEnsemble` for the parameters.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> forest = RandomForestClassifier(50, random_state=0)
    >>> model = SelectiveEnsembleClassifier(forest, max_models=5).fit(*load_iris(return_X_y=True))
    >>> len(model.estimators_) <= 5
    True
    """


class SelectiveEnsembleRegressor(ModelRegressor, SelectiveEnsemble):
    """A small ensemble of regressors, chosen from a large one. See `SelectiveEnsemble` for the parameters."""
