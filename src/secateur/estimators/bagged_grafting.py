"""Bagged grafting as scikit-learn estimators."""

from dataclasses import replace
from typing import Any

import numpy as np

from secateur.errors import require_choice
from secateur.estimators.grafting_base import FormulaClassifier, FormulaEstimator, FormulaRegressor
from secateur.estimators.training import TrainingTable
from secateur.grafting.averaging import PAPER_COUNTS
from secateur.grafting.settings import require_count
from secateur.methods.bagging import Bagging
from secateur.methods.formulas import FormulaEvidence
from secateur.methods.grafts import FormulaRows, graft, graft_bags
from secateur.methods.settings import BagDraw
from secateur.scoring.metrics import smooth_metric

_TRIAL_BAGS = 3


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

    def _needs_folds(self) -> bool:
        return True

    def _fit(self, table: TrainingTable) -> None:
        require_count("bags", self.bags)
        counts = self._counts()
        view = replace(table.view, inner=table.view.inner[-1:])
        rows, draw = FormulaRows(view), BagDraw(self.remove, self.rate)
        found = graft(rows, replace(self._settings(view.schema), basis="raw"))
        assert found.raw
        # With `top="all"` the tuning rows choose nothing, and a few bags show what errors to expect.
        tried = min(self.bags, _TRIAL_BAGS) if self.top == "all" else self.bags
        tuned = graft_bags(rows, found.raw, draw, range(tried))
        evidence = FormulaEvidence(
            view, smooth_metric(view.classes), rows, found, {draw: tuned}, counts, timed=False
        )
        bagging = Bagging(evidence, found.raw)
        choice = (
            bagging.weighted_choice(draw)
            if self.top == "weights"
            else bagging.best(bagging.top_choices(draw))
        )
        if self.top == "all":
            choice = replace(choice, numbers=list(range(self.bags)), weights=np.ones(self.bags))
        fit, refitted = bagging.refit(choice)
        self._keep("grafting-rows" if self.remove == "rows" else "grafting-features", fit, table)
        self.bags_ = [found.raw.columns.attached(bag) for bag in refitted]
        self.bag_weights_ = choice.weights / choice.weights.sum()

    def _counts(self) -> list[int]:
        if not isinstance(self.top, str):
            require_count("top", self.top)
            return [self.top]
        require_choice("top", self.top, ("all", "auto", "weights"))
        return [*PAPER_COUNTS, self.bags] if self.top == "auto" else [self.bags]


class BaggedGraftingClassifier(FormulaClassifier, _BaggedGrafting):
    """The average of raw-product formulas grafted on reduced data, which is again one formula.

    Parameters
    ----------
    lam, degree, powers, standardize, mode, solver, max_terms, tol, cv, random_state
        As in `GraftingClassifier`. `max_terms` caps each bag, and their average too.
    remove : "rows", "features" or "candidates"
        What each bag loses at random.
    rate : float
        The share that it loses.
    bags : int
        How many bags to fit.
    top : "all", "auto", "weights" or int
        "all" averages every bag. The others use the last fold's held-out rows to pick the best `top`, to
        choose that count too ("auto"), or to weight the bags with `select_weights`. Those are then refitted.

    Attributes
    ----------
    model_, formula_, lam_, terms_, coef_, intercept_, classes_
    bags_, bag_weights_
        The bags that were averaged, and their weights.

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
