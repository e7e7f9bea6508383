"""What the selection problems share: a working set of models, the graph term, and the loop that solves them.

Each minimises a loss of the blend P'w plus the graph term w'Gw, with G = P L P' and w on the simplex. Only
the working set's columns of G are computed. The gradient over all models then says which should join it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from secateur.errors import InputError
from secateur.graph.laplacian import Laplacian
from secateur.scoring.labels import Labels
from secateur.selection import active_set
from secateur.selection.predictions import Predictions

FIRST_MODELS = 12
ENTERING_MODELS = 12
# Cells of the (rows, outputs, models) array that one pass multiplies by.
PASS_CELLS = 1 << 26


@dataclass(frozen=True)
class Setting:
    """`folds` are those whose labels count; None is all. `lam=inf` removes the graph term."""

    lam: float
    ridge: float = 0.0
    folds: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.ridge < np.inf:
            raise InputError(f"ridge must be zero or more, not {self.ridge!r}.")


@dataclass(frozen=True)
class RowLinks:
    """How rows belong together.

    `fold` numbers each row for cross-validation, in time order if `ordered`. Rows of one of `groups` are not
    independent. `in_graph` marks the Laplacian's rows; None is all.
    """

    fold: np.ndarray | None = None
    ordered: bool = False
    groups: np.ndarray | None = None
    laplacian: Laplacian | None = None
    in_graph: np.ndarray | None = None


@dataclass(frozen=True)
class WorkingOptimum:
    """`weights` of the working set, the `gradient` over all models, and the least slope worth following."""

    weights: np.ndarray
    gradient: np.ndarray
    tolerance: float


class WeightProblem:
    """`unit` is the best model's mean loss. `graph` is G[:, working]."""

    loss: ClassVar[str]
    unit: float

    def __init__(self, predictions: Predictions, labels: Labels, links: RowLinks) -> None:
        self.predictions, self.labels, self.links = predictions, labels, links
        self.laplacian = links.laplacian
        rows, self.models = predictions.values.shape[:2]
        self.fold = np.zeros(rows, int) if links.fold is None else links.fold
        self.fold_rows = [np.flatnonzero(self.fold == number) for number in range(self.fold.max() + 1)]
        self.mass = np.bincount(self.fold, labels.weight)
        everywhere = links.in_graph is None or links.in_graph.all()
        self.in_graph = slice(None) if everywhere else np.flatnonzero(np.asarray(links.in_graph))
        self.targets = labels.targets
        self.centre = 1 / labels.classes if labels.classes else labels.mean(labels.y)
        self.working = np.arange(0)
        self.graph = np.zeros((self.models, 0))

    def solve(self, settings: Sequence[Setting]) -> np.ndarray:
        """(settings, models): the optimum of each over all models. One pass over the rows serves them all."""
        weights = np.zeros((len(settings), self.models))
        unsolved, start = list(range(len(settings))), None
        while True:
            wanted: dict[int, np.ndarray] = {}
            for index in unsolved:
                # Each starts from its own last solution, or else from its neighbour's.
                start = weights[index] if weights[index].any() else start
                optimum = self._solve_working(settings[index], None if start is None else start[self.working])
                weights[index, self.working] = optimum.weights
                start = weights[index]
                if len(entering := self._entering(optimum)):
                    wanted[index] = entering
            if not wanted:
                return weights
            self.load(np.unique(np.concatenate(list(wanted.values()))))
            unsolved = list(wanted)

    def measure(self, setting: Setting, weights: np.ndarray, among: np.ndarray) -> tuple[float, float]:
        """The objective, and a bound on how far it is above the optimum over the models marked `among`."""
        self.load(np.flatnonzero(weights))
        objective, gradient = self.evaluate(setting, weights[self.working])
        return objective, max(0.0, float(gradient @ weights - gradient[among].min()))

    def load(self, models: np.ndarray) -> None:
        """Add models to the working set."""
        if len(new := models[self._outside()[models]]):
            self._add(new)

    def evaluate(self, setting: Setting, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """At these weights of the working set: the objective, and its gradient over all models."""
        raise NotImplementedError

    def quadratic(self, setting: Setting, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Q and c among the working set, so that w'Qw - c'w follows the objective `near` those weights."""
        raise NotImplementedError

    def _solve_working(self, setting: Setting, start: np.ndarray | None) -> WorkingOptimum:
        raise NotImplementedError

    def _take(self, values: np.ndarray) -> None:
        """Keep what the loss needs of the (rows, outputs, models) predictions of models that join."""

    def _add(self, new: np.ndarray) -> None:
        step = max(1, PASS_CELLS // self.targets.size)
        for start in range(0, len(new), step):
            values = self.predictions.members(new[start : start + step]).transpose(0, 2, 1)
            self.graph = np.hstack([self.graph, self._graph_columns(values)])
            self._take(values)
        self.working = np.concatenate([self.working, new])

    def _outside(self) -> np.ndarray:
        outside = self.predictions.usable.copy()
        outside[self.working] = False
        return outside

    def _entering(self, optimum: WorkingOptimum) -> np.ndarray:
        """The models outside the working set that lower the objective most steeply."""
        slope = optimum.gradient - optimum.gradient[self.working] @ optimum.weights
        slope[self.working] = 0
        steep = (slope < -optimum.tolerance) & self.predictions.usable
        if not steep.any():
            return np.arange(0)
        steepest = self._best(slope, max(ENTERING_MODELS, int(np.count_nonzero(optimum.weights))))
        return steepest[steep[steepest]]

    def _shares(self, setting: Setting) -> np.ndarray:
        """What each fold counts for: scaled up to all rows, so a lam means the same in cross-validation."""
        if setting.folds is None:
            return np.ones(len(self.mass))
        counted = np.bincount(setting.folds, minlength=len(self.mass))
        return counted * self.mass.sum() / (counted @ self.mass)

    def _graph_columns(self, values: np.ndarray) -> np.ndarray:
        if self.laplacian is None:
            return np.zeros((self.models, values.shape[2]))
        centred = values[self.in_graph] - self.centre
        smoothed = np.zeros(values.shape)
        smoothed[self.in_graph] = (self.laplacian @ centred.reshape(len(centred), -1)).reshape(centred.shape)
        uncentred = self.predictions.project(smoothed, np.arange(len(values)))
        return uncentred - self.centre * smoothed.sum(axis=(0, 1))

    def _best(self, losses: np.ndarray, count: int) -> np.ndarray:
        """The usable models of least loss. One stands for all with the same loss, likely its copies."""
        usable = np.flatnonzero(self.predictions.usable)
        return usable[np.unique(losses[usable], return_index=True)[1][:count]]


class QuadraticProblem(WeightProblem):
    """A problem whose objective is exactly w'Qw - c'w, plus a constant."""

    def columns(self, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        """Q[:, working] and c."""
        raise NotImplementedError

    def evaluate(self, setting: Setting, weights: np.ndarray) -> tuple[float, np.ndarray]:
        columns, c = self.columns(setting)
        Qw = columns @ weights
        return float((Qw - c)[self.working] @ weights), 2 * Qw - c

    def quadratic(self, setting: Setting, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns, c = self.columns(setting)
        return symmetric(columns[self.working]), c[self.working]

    def _solve_working(self, setting: Setting, start: np.ndarray | None) -> WorkingOptimum:
        columns, all_c = self.columns(setting)
        Q, c = symmetric(columns[self.working]), all_c[self.working]
        weights = active_set.solve(Q, c, start)
        tolerance = active_set.TOLERANCE * (Q.diagonal() + abs(c)) @ weights
        return WorkingOptimum(weights, 2 * (columns @ weights) - all_c, tolerance)


def symmetric(matrix: np.ndarray) -> np.ndarray:
    return (matrix + matrix.T) / 2
