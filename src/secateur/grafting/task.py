"""Training data made ready once, to serve every lam, class and bag."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.candidates import Candidates
from secateur.grafting.formula import Formula
from secateur.grafting.inputs import as_data
from secateur.grafting.losses import Logistic, Loss, Squared
from secateur.grafting.problem import ProductLasso
from secateur.grafting.scaling import Scaling, scale_columns
from secateur.grafting.settings import Settings
from secateur.grafting.sparse_columns import Columns

# Multiply-adds in one pass over the candidates: a minute or two, and a fit makes ten passes or more.
SCAN_LIMIT = 1e12


@dataclass(frozen=True)
class Task:
    """The rows of positive weight. `rows` gives their places in the user's X."""

    columns: Columns
    scaling: Scaling
    candidates: Candidates
    rows: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    reach: np.ndarray
    classes: int
    settings: Settings

    def take(self, rows: np.ndarray) -> "Task":
        """Keep some rows, scaled as before."""
        weights = self.weights[rows]
        parts = {name: getattr(self, name)[rows] for name in ("rows", "y", "reach")}
        return replace(self, columns=self.columns.take(rows), weights=weights / weights.sum(), **parts)

    def loss(self, output: int) -> Loss:
        if self.classes == 0:
            return Squared(self.y, self.weights)
        positive = 1 if self.classes == 2 else output
        return Logistic(2.0 * (self.y == positive) - 1, self.weights)

    def problem(self, output: int, lam: float) -> ProductLasso:
        powers = np.abs(np.log10(self.scaling.peak[self.scaling.peak > 0])) * 2 * self.candidates.degree
        single = bool(powers.max(initial=0) < 25)
        return ProductLasso(self.loss(output), lam, self.reach, single, self.columns, self.candidates)


def prepare(
    X: Any, y: Any, classes: int, settings: Settings, sample_weight: Any = None, start: Formula | None = None
) -> Task:
    """Check and scale the data. The columns that `start` knows keep its scaling."""
    X, y, weights = as_data(X, y, classes, sample_weight)
    count = X.shape[1]
    degree = int(settings.degree if settings.powers else min(settings.degree, count))
    if settings.solver == "perceptron" and classes == 0:
        raise InputError("The perceptron is for classification. For regression use solver 'newton' or 'cg'.")
    if start is not None and (
        start.classes != classes
        or len(start.centre) > count
        or any(len(term) > degree for term in start.terms)
    ):
        raise InputError(
            "The starting formula has other classes, more columns or a higher degree than this fit."
        )
    too_many = InputError(
        f"Products of up to {degree} of {count:,} columns, on {len(y):,} rows, are too many candidates "
        "to test. Lower the degree, or use fewer columns."
    )
    if degree * np.log2(count + 1) >= 63:
        raise too_many
    rows = np.flatnonzero(weights)
    columns, scaling = scale_columns(X, rows, weights[rows], settings.standardize, start)
    if columns.scan_cost(degree) > SCAN_LIMIT:
        raise too_many
    if scaling.peak.max() > 10 ** (100 / degree) or np.abs(y).max() > 1e100:
        raise InputError("The values are too large to multiply. Rescale them, or leave standardize on.")
    usable = scaling.peak > 0
    candidates = Candidates(degree, usable, repeatable=~scaling.binary & bool(settings.powers))
    inverse = np.divide(1, scaling.mean_square, out=np.zeros(count), where=scaling.mean_square > 1e-200)
    reach = (0.5 + columns.row_norms(inverse) / max(usable.sum(), 1)) ** degree
    return Task(columns, scaling, candidates, rows, y[rows], weights[rows], reach, classes, settings)
