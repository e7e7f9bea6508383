"""Grafting as scikit-learn estimators."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from secateur.errors import InputError
from secateur.estimators.grafting_base import FormulaClassifier, FormulaEstimator, FormulaRegressor
from secateur.estimators.training import TrainingTable
from secateur.grafting.choice import suits_hinges
from secateur.grafting.graft import Graft, regraft
from secateur.methods.formulas import FormulaEvidence, plain
from secateur.methods.grafts import FormulaRows, graft
from secateur.scoring.metrics import smooth_metric


class _Grafting(FormulaEstimator):
    def __init__(
        self,
        lam: float | str = "auto",
        degree: int | str = "auto",
        powers: bool = True,
        standardize: bool = True,
        mode: str = "batch",
        solver: str = "newton",
        max_terms: int | None = None,
        tol: float = 1e-7,
        cv: Any = None,
        random_state: Any = 0,
        *,
        basis: str = "auto",
        hierarchy: bool = False,
        monotone: Any = None,
        barred: Any = None,
    ) -> None:
        self.lam = lam
        self.degree = degree
        self.powers = powers
        self.standardize = standardize
        self.mode = mode
        self.solver = solver
        self.max_terms = max_terms
        self.tol = tol
        self.cv = cv
        self.random_state = random_state
        self.basis = basis
        self.hierarchy = hierarchy
        self.monotone = monotone
        self.barred = barred

    @property
    def kkt_violation_(self) -> float | None:
        """The largest breach of the L1 optimality conditions; None for hinges, online or after trimming."""
        return self.formula_.violation

    def add_features(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit again, with X holding the fitted columns followed by new ones.

        Raw products carry on at the same lam: online mode tests only the candidates that involve a new
        column, and batch mode reaches the new optimum. A hinge formula starts afresh.
        """
        check_is_fitted(self)
        # A copy takes the new columns first, so that a refusal leaves this model as it was.
        grown = copy(self)
        table, old = grown._training(X, y, sample_weight, groups), self.model_.schema
        new = table.view.schema
        names, new_names = (schema.inputs or schema.names for schema in (old, new))
        if new_names[: len(names)] != names:
            raise InputError(f"X must begin with the fitted columns, in order: {', '.join(names)}.")
        if not np.array_equal(self.model_.target.classes, table.target.classes):
            raise InputError(f"y must have the fitted classes, {self.model_.target.classes}.")
        # Other rows may bring other levels, which would change what the formula's codes mean.
        if self.basis_ == "raw" and new.columns[: len(old.columns)] == old.columns:
            rows = FormulaRows(table.view)
            grown._keep_graft(
                table, rows, regraft(rows.table, grown._settings(new), self.lam_, self.formula_)
            )
        else:
            grown._fit(table)
        self.__dict__.update(vars(grown))
        return self

    def _fit(self, table: TrainingTable) -> None:
        rows, asked = FormulaRows(table.view), self._settings(table.view.schema)
        if asked.degree is None and not ("hinges" in asked.bases and suits_hinges(rows.table)):
            # The workflow spares its many bags the pairs of a wide table. A single fit can afford them.
            asked = replace(asked, degree=2)
        if asked.lam is not None:
            # Nothing is chosen, and one fold is enough for a regressor's intervals.
            rows = FormulaRows(replace(table.view, inner=table.view.inner[-1:]))
        self._keep_graft(table, rows, graft(rows, asked))

    def _keep_graft(self, table: TrainingTable, rows: FormulaRows, found: Graft) -> None:
        evidence = FormulaEvidence(rows.view, smooth_metric(rows.view.classes), rows, found, timed=False)
        self._keep("grafting", plain(evidence), table)
        self.basis_ = found.fitted.basis


class GraftingClassifier(FormulaClassifier, _Grafting):
    """One readable formula: a sparse logistic model over bends, steps, categories and their products.

    Parameters
    ----------
    basis : "auto", "hinges" or "raw"
        "raw" multiplies the columns as they are. "auto" tries both, unless a setting belongs to only one.
    lam : "auto" or float
        The penalty beside the mean loss. "auto" chooses it on held-out rows. A number means "raw",
        unless hinges are asked for.
    degree : "auto" or int
        The most factors in a term. "auto" is 3 for hinges and 2 for raw products.
    max_terms : int
        The most terms in the formula.
    hierarchy : bool
        For hinges: a product appears only beside each of its factors.
    monotone : dict
        For hinges: 1 or -1 for each column, by name or position, along which the score may only rise or fall.
    barred : list
        For hinges: columns that no product may use.
    powers, standardize, mode, solver, tol
        For raw products. See `secateur.grafting.settings.Settings`.
    cv : None, or anything that scikit-learn takes as `cv`
        The folds on which choices are made. None deals five, as the workflow does.
    random_state : int, RandomState or None
        Seeds those folds.

    Attributes
    ----------
    model_, formula_, basis_, lam_, terms_, coef_, intercept_, kkt_violation_, classes_

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> GraftingClassifier(lam=0.1).fit(X, X[:, 0] * X[:, 2] > 0).terms_
    [(0, 2)]
    """


class GraftingRegressor(FormulaRegressor, _Grafting):
    """One readable formula for a value. The loss is half the mean squared error.

    Parameters and attributes are those of `GraftingClassifier`.
    """
