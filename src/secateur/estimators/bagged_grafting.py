"""Bagged grafting as scikit-learn estimators."""

from typing import Any

import numpy as np

from secateur.errors import require_choice
from secateur.estimators.grafting_base import (
    FormulaClassifier,
    FormulaEstimator,
    FormulaRegressor,
    HoldOut,
    Training,
)
from secateur.grafting.averaging import PAPER_COUNTS, bag_weights, rank_bags, top_averages
from secateur.grafting.bags import fit_bags
from secateur.grafting.fit import fit_formula
from secateur.grafting.formula import Formula, average
from secateur.grafting.settings import require_count


class _BaggedGrafting(FormulaEstimator):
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
        remove: str = "rows",
        rate: float = 0.2,
        bags: int = 40,
        top: int | str = "all",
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
        self.remove = remove
        self.rate = rate
        self.bags = bags
        self.top = top
        self.cv = cv
        self.random_state = random_state

    def _fit(self, data: Training) -> None:
        require_count("bags", self.bags)
        if isinstance(self.top, str):
            require_choice("top", self.top, ("all", "auto", "weights"))
        else:
            require_count("top", self.top)
        lam = self._choose_lam(data)
        held = None if self.top == "all" else self._hold_out(data)
        weights = data.weights if held is None else held.train_weights
        problem = (data.X, data.y, data.classes, lam, data.settings)
        start = fit_formula(*problem, weights) if self.mode == "batch" else None
        self.bags_ = fit_bags(
            *problem, self.remove, self.rate, range(self.bags), data.seed, weights, start, data.copies()
        )
        shares = np.ones(self.bags) if held is None else self._weigh(self.bags_, held)
        self.bag_weights_ = shares / shares.sum()
        self.formula_, self.lam_ = average(self.bags_, shares), lam

    def _weigh(self, bags: list[Formula], held: HoldOut) -> np.ndarray:
        if self.top == "weights":
            return bag_weights(bags, held.X, held.y, held.weights)
        order = rank_bags(bags, held.X, held.y, tune_weight=held.weights)
        counts = [*PAPER_COUNTS, len(bags)] if isinstance(self.top, str) else [self.top]
        best = rank_bags(top_averages(bags, order, counts), held.X, held.y, tune_weight=held.weights)[0]
        return np.isin(np.arange(len(bags)), order[: counts[best]]).astype(np.float64)


class BaggedGraftingClassifier(FormulaClassifier, _BaggedGrafting):
    """The average of formulas grafted on reduced data, which is again one formula.

    Parameters
    ----------
    lam, degree, powers, standardize, mode, solver, max_terms, tol, cv, random_state
        As in `GraftingClassifier`. `max_terms` caps each bag; their average holds the terms of all.
    remove : "rows", "features" or "candidates"
        What each bag loses at random.
    rate : float
        The share that it loses.
    bags : int
        How many bags to fit.
    top : "all", "auto", "weights" or int
        "all" averages every bag. The others keep held-out rows from the bags and use them to average
        the best `top`, to choose that count too ("auto"), or to weight the bags with `select_weights`.

    Attributes
    ----------
    formula_, lam_, terms_, coef_, intercept_, classes_, bags_, bag_weights_

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> model = BaggedGraftingClassifier(lam=0.1).fit(X, X[:, 0] * X[:, 2] > 0)
    >>> model.table()[["term", "share"]].values.tolist()
    [['x0 * x2', 1.0]]
    """


class BaggedGraftingRegressor(FormulaRegressor, _BaggedGrafting):
    """Bagged grafting with the squared loss.

    Parameters and attributes are those of `BaggedGraftingClassifier`.
    """
