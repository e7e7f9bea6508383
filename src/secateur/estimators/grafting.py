"""Grafting as scikit-learn estimators."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from secateur.errors import InputError
from secateur.estimators.grafting_base import FormulaClassifier, FormulaEstimator, FormulaRegressor, Training
from secateur.grafting.fit import fit_formula


class _Grafting(FormulaEstimator):
    def __init__(
        self,
        lam: float | str = "auto",
        degree: int = 2,
        powers: bool = True,
        standardize: bool = True,
        mode: str = "batch",
        solver: str = "newton",
        max_terms: int | None = None,
        tol: float = 1e-7,
        cv: Any = None,
        random_state: Any = 0,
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

    @property
    def kkt_violation_(self) -> float | None:
        """The largest breach of the L1 optimality conditions; None in online mode or after trimming."""
        return self.formula_.violation

    def add_features(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Carry on at the same lam, with X holding the fitted columns followed by new ones.

        Online mode tests only the candidates that involve a new column; batch mode reaches the new optimum.
        """
        check_is_fitted(self)
        # A copy takes the new columns first, so that a refusal leaves this model as it was.
        grown = copy(self)
        data = grown._training(X, y, sample_weight)
        (names, labels), (new_names, new_labels) = self._names(), grown._names()
        if names is not None and (new_names is None or list(new_names[: len(names)]) != list(names)):
            raise InputError(f"X must begin with the fitted columns, in order: {', '.join(names)}.")
        if labels is not None and not np.array_equal(labels, new_labels):
            raise InputError(f"y must have the fitted classes, {labels.tolist()}.")
        grown.formula_ = fit_formula(
            data.X, data.y, data.classes, self.lam_, data.settings, data.weights, self.formula_
        )
        self.__dict__.update(vars(grown))
        return self

    def _fit(self, data: Training) -> None:
        lam = self._choose_lam(data)
        self.formula_ = fit_formula(data.X, data.y, data.classes, lam, data.settings, data.weights)
        self.lam_ = lam


class GraftingClassifier(FormulaClassifier, _Grafting):
    """L1 logistic regression over products of the columns, which are never all built.

    Parameters
    ----------
    lam : "auto" or float
        The penalty beside the mean loss. "auto" chooses it on held-out rows, then refits on all rows.
    degree, powers, standardize, mode, solver, max_terms, tol
        See `secateur.grafting.settings.Settings`.
    cv : None, or anything that scikit-learn takes as `cv`
        Its last split gives the held-out rows. None holds out a random quarter of each class.
    random_state : int, RandomState or None
        Seeds that quarter.

    Attributes
    ----------
    formula_, lam_, terms_, coef_, intercept_, kkt_violation_, classes_

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> GraftingClassifier(lam=0.1).fit(X, X[:, 0] * X[:, 2] > 0).terms_
    [(0, 2)]
    """


class GraftingRegressor(FormulaRegressor, _Grafting):
    """The lasso over products of the columns. The loss is half the mean squared error.

    Parameters and attributes are those of `GraftingClassifier`.
    """
