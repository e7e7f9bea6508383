"""Selective ensembles as scikit-learn estimators."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, _safe_indexing, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from secateur.errors import InputError, require_choice
from secateur.estimators import candidates
from secateur.estimators.candidates import Candidates, Rows
from secateur.estimators.rows import row_keys
from secateur.graph.splits import scaled_laplacian
from secateur.scoring.labels import Labels, all_classes
from secateur.scoring.metrics import Goal
from secateur.scoring.weights import check_weights
from secateur.selection.blend import hard_votes
from secateur.selection.select import select_weights
from secateur.split.assignment import Dealer
from secateur.tables.columns import Schema


class SelectiveEnsemble(BaseEstimator):
    """Keep the few members of a pool that blend best.

    Args:
        estimators: (name, estimator) pairs; or a forest or bagging ensemble, whose members are pruned; or
            a pool's name or YAML file. None is the `compact` pool, which also takes text and missing values.
        cv: A number of shuffled folds, a splitter, a list of splits, or "prefit" for fitted estimators,
            which must not have seen the rows given to `fit`.
        loss, lam, graph, max_models, metric, calibrate: As in `select_weights`. The graph is built on
            standardised features. `metric` also sets the decision threshold.
        random_state: Seeds the folds and the default pool.
        n_jobs: Processes for the cross-validation.

    Attributes:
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
        calibrate: bool = True,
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
        self.calibrate = calibrate
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with equal `groups` stay in one fold."""
        require_choice("graph", self.graph, ["knn", "rbf", None])
        data = self._rows(X, y, sample_weight, groups)
        offer = self._candidates(data)
        working = self._working(offer)
        held = np.stack([np.asarray(offer.held[model]) for model in working], axis=1)
        held = hard_votes(held) if self.loss == "hinge" else held
        weight = None if data.weight is None else data.weight[offer.rows]
        labels = Labels.of(data.codes[offer.rows], weight, len(data.classes))
        metric, fold = Goal(self.metric).resolve(labels), offer.fold
        if fold is None and groups is not None:
            fold = Dealer(data.codes, False, data.seed, np.asarray(groups)).deal(offer.rows, 5)
        self.selection_ = select_weights(
            held, labels.y, None, self.loss, self.lam, max_models=self.max_models, sample_weight=weight,
            metric=metric.name, calibrate=self.calibrate and offer.unseen, folds=fold,
            ordered=bool(data.splits) and all(train.max() < test.min() for train, test in data.splits),
            task="classification" if labels.classes else "regression", classes=range(labels.classes) or None,
            **self._graph(data, offer.rows, labels),
        )  # fmt: skip
        members = self.selection_.members
        self._decision = metric.rule(labels, self.selection_.blend(held[:, members]))
        self.names_, self.weights_ = (
            [offer.names[working[m]] for m in members],
            self.selection_.weights[members],
        )
        self._members = offer.keep([working[member] for member in members])
        self.estimators_ = [member.estimator for member in self._members]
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

    def _checked(self, X: Any, reset: bool) -> Any:
        """A DataFrame or text goes to the members as it is, in the columns' fitted order."""
        if not hasattr(X, "columns") and not _has_text(X):
            options = {
                "accept_sparse": "csr",
                "ensure_all_finite": "allow-nan",
                "ensure_min_samples": 1 + reset,
            }
            return validate_data(self, X, reset=reset, **options)
        fitted = [] if reset else list(getattr(self, "feature_names_in_", []))
        if fitted and set(fitted) <= set(getattr(X, "columns", [])):
            X = X[fitted]
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _rows(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Rows:
        y = validate_data(self, y=y, y_numeric=not is_classifier(self))
        X = self._checked(X, reset=True)
        check_consistent_length(X, y)
        classes, codes = np.arange(0), y
        if is_classifier(self):
            check_classification_targets(y)
            classes, codes = np.unique(y, return_inverse=True)
            if len(classes) < 2:
                raise InputError(f"y has only one class, {classes[0]!r}.")
            if isinstance(self.cv, str):
                # Fitted members may know classes that these rows lack.
                given = [estimator for _, estimator in self._pairs()] or [self.estimators]
                known = [each.classes_ for each in given if np.isin(getattr(each, "classes_", []), y).any()]
                classes = np.unique(np.concatenate([classes, *known]))
                codes = np.searchsorted(classes, y)
            self.classes_ = classes
        codes = codes.astype(float)
        weight = None if sample_weight is None else check_weights(sample_weight, len(y))
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        splits = []
        if isinstance(self.cv, str):
            require_choice("cv", self.cv, ["prefit"])
        elif isinstance(self.cv, Integral):
            fold = Dealer(codes, len(classes) > 0, seed, None if groups is None else np.asarray(groups))
            dealt = fold.deal(np.arange(len(y)), max(int(self.cv), 1))
            if len(np.unique(dealt)) < 2:
                raise InputError("Cross-validation needs cv of 2 or more, and two groups or more.")
            splits = [(np.flatnonzero(dealt != f), np.flatnonzero(dealt == f)) for f in np.unique(dealt)]
        else:
            splitter = check_cv(self.cv, y, classifier=is_classifier(self))
            splits = [(np.asarray(a), np.asarray(b)) for a, b in splitter.split(X, y, groups)]
        return Rows(X, y, codes, classes, weight, splits, seed, self.n_jobs)

    def _candidates(self, data: Rows) -> Candidates:
        if self.estimators is None or isinstance(self.estimators, str):
            return candidates.default_pool(self.estimators or "compact", data)
        if hasattr(self.estimators, "fit"):
            return candidates.trees(self.estimators, data)
        pairs = self._pairs()
        if not pairs or len(dict(pairs)) != len(self.estimators):
            raise InputError(
                "`estimators` must be (name, estimator) pairs with different names, or a forest."
            )
        return candidates.named(pairs, data)

    def _working(self, offer: Candidates) -> list[int]:
        errors = {
            n: held for n, held in zip(offer.names, offer.held, strict=True) if isinstance(held, Exception)
        }
        self.failures_ = {name: f"{type(error).__name__}: {error}" for name, error in errors.items()}
        if len(errors) == len(offer.names):
            raise next(iter(errors.values()))
        if errors:
            reasons = "; ".join(f"{name} ({reason})" for name, reason in list(self.failures_.items())[:3])
            warnings.warn(f"{len(errors)} models were left out: {reasons}", FitFailedWarning, stacklevel=3)
        return [model for model, name in enumerate(offer.names) if name not in errors]

    def _graph(self, data: Rows, rows: np.ndarray, labels: Labels) -> dict[str, Any]:
        """The graph over distinct rows, so that a weight of 2 and a repeated row give the same one."""
        if self.graph is None or len(getattr(data.X, "shape", ())) != 2:
            return {"graph": None}
        counted = np.flatnonzero(labels.weight)
        X = _safe_indexing(data.X, rows[counted])
        try:
            schema = Schema.infer(X)
            matrix = schema.matrix(X)
        except InputError as error:
            warnings.warn(f"Selecting without a graph: {error}", stacklevel=3)
            return {"graph": None}
        distinct = np.sort(np.unique(row_keys(matrix), return_index=True)[1])
        inside = np.isin(np.arange(len(rows)), counted[distinct])
        return {
            "graph": scaled_laplacian(matrix[distinct], list(schema.categories), kind=self.graph),
            "in_graph": inside,
        }

    def _blend(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        members = np.concatenate([member.predict(X) for member in self._members]).transpose(1, 0, 2)
        if not np.isfinite(members).all():
            raise InputError("A member gave NaN or infinite predictions for these rows.")
        return self.selection_.blend(hard_votes(members) if self.loss == "hinge" else members)


class SelectiveEnsembleClassifier(ClassifierMixin, SelectiveEnsemble):
    """A small ensemble of classifiers, chosen from a large one. See `SelectiveEnsemble` for the parameters.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> forest = RandomForestClassifier(50, random_state=0)
    >>> model = SelectiveEnsembleClassifier(forest, max_models=5).fit(*load_iris(return_X_y=True))
    >>> len(model.estimators_) <= 5
    True
    """

    @property
    def threshold_(self) -> float:
        """With two classes, `predict` gives the second where its probability is above this."""
        return self._decision.threshold

    def predict(self, X: Any) -> np.ndarray:
        blended = self._blend(X)
        return self.classes_[self._decision.classify(blended)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return all_classes(self._blend(X).clip(0, 1))


class SelectiveEnsembleRegressor(RegressorMixin, SelectiveEnsemble):
    """A small ensemble of regressors, chosen from a large one. See `SelectiveEnsemble` for the parameters."""

    def predict(self, X: Any) -> np.ndarray:
        return self._blend(X)[:, 0]


def _has_text(X: Any) -> bool:
    possible = isinstance(X, list) or (hasattr(X, "dtype") and X.dtype.kind in "OU")
    return possible and any(isinstance(cell, str) for cell in np.asarray(X[:1], dtype=object).flat)
