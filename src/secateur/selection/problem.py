"""The selection QP on a working set of models, whose columns of Q are computed as they are needed.

    hinge:    w'Gw + lam * sum_i s_i (1 - y_i p_i'w)                     p and y in [-1, 1]
    squared:  w'Gw / lam + sum_i s_i |p_i'w - y_i|^2 + ridge * u |w|^2    u: the best model's mean loss

G = P L P'. On the simplex p_i'w - y_i = (p_i - y_i)'w, so the squared loss is w'RR'w with R the residuals.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from secateur.errors import InputError
from secateur.graph.laplacian import Laplacian
from secateur.scoring.labels import Labels
from secateur.selection import active_set
from secateur.selection.predictions import Predictions

FIRST_MODELS = 12
ENTERING_MODELS = 12
# The whole Gram matrix of this many models costs less than several passes for some of its columns.
FEW_MODELS = 256
# With more rows than this, a solve on a sample first says which columns are worth a pass over all rows.
SCOUT_ROWS, SAMPLE_ROWS = 40_000, 8_000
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


class WeightProblem:
    """`fold` numbers each row, for cross-validation. `in_graph` marks the Laplacian's rows; None is all."""

    def __init__(
        self,
        predictions: Predictions,
        labels: Labels,
        loss: str,
        laplacian: Laplacian | None = None,
        fold: np.ndarray | None = None,
        in_graph: np.ndarray | None = None,
    ) -> None:
        self.predictions, self.labels, self.loss, self.laplacian = predictions, labels, loss, laplacian
        rows, self.models = predictions.values.shape[:2]
        self.fold = np.zeros(rows, int) if fold is None else fold
        self.fold_rows = [np.flatnonzero(self.fold == number) for number in range(self.fold.max() + 1)]
        self.mass = np.bincount(self.fold, labels.weight)
        self.in_graph = slice(None) if in_graph is None or in_graph.all() else np.flatnonzero(in_graph)
        self.targets = labels.targets
        self.centre = 1 / labels.classes if labels.classes else labels.mean(labels.y)
        self.working = np.arange(0)
        self.graph = np.zeros((self.models, 0))
        self.gram = np.zeros((len(self.mass), self.models, 0))
        if loss == "hinge":
            signed = (labels.weight * (2 * labels.y - 1))[:, None, None]
            self.margins = np.array(
                [2 * predictions.project(signed, r)[:, 0] - signed[r].sum() for r in self.fold_rows]
            )
            self.load(self._best(-self.margins.sum(axis=0), FIRST_MODELS))
        else:
            self.load(self._first_models())
            self.unit = self.gram[:, self.working].sum(axis=0).diagonal().min() / self.mass.sum()

    def solve(self, settings: Sequence[Setting]) -> np.ndarray:
        """(settings, models): the optimum of each over all models. One pass over the rows serves them all."""
        weights = np.zeros((len(settings), self.models))
        waiting, start = list(range(len(settings))), None
        while True:
            wanted: dict[int, np.ndarray] = {}
            for index in waiting:
                columns, linear = self.columns(settings[index])
                start = weights[index] if weights[index].any() else start
                Q, c = _symmetric(columns[self.working]), linear[self.working]
                solution = active_set.solve(Q, c, None if start is None else start[self.working])
                weights[index, self.working], start = solution, weights[index]
                slope = 2 * (columns @ solution) - linear
                slope -= slope @ start
                slope[self.working] = 0
                steep = slope < -active_set.TOLERANCE * (Q.diagonal() + abs(c)) @ solution
                if (steep & self.predictions.usable).any():
                    entering = self._best(slope, max(ENTERING_MODELS, int((solution > 0).sum())))
                    wanted[index] = entering[steep[entering]]
            if not wanted:
                return weights
            self.load(np.unique(np.concatenate(list(wanted.values()))))
            waiting = list(wanted)

    def columns(self, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        """Q[:, working] and c, for the objective w'Qw - c'w."""
        share = np.ones(len(self.mass))
        if setting.folds is not None:
            # Scaled up to all rows, so that a lam means the same in cross-validation as after it.
            share = (
                np.bincount(setting.folds, minlength=len(share))
                * self.mass.sum()
                / self.mass[list(setting.folds)].sum()
            )
        if self.loss == "hinge":
            return 4 * self.graph, setting.lam * (share @ self.margins)
        columns = np.tensordot(share, self.gram, 1)
        if self.laplacian is not None:
            columns += self.graph / setting.lam
        columns[self.working, np.arange(len(self.working))] += setting.ridge * self.unit
        return columns, np.zeros(self.models)

    def restricted(self, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        """Q and c among the working set."""
        columns, linear = self.columns(setting)
        return _symmetric(columns[self.working]), linear[self.working]

    def measure(self, setting: Setting, weights: np.ndarray, among: np.ndarray) -> tuple[float, float]:
        """The objective, and a bound on how far it is above the optimum over the models marked `among`."""
        self.load(np.flatnonzero(weights))
        columns, linear = self.columns(setting)
        half = columns @ weights[self.working]
        gradient = 2 * half - linear
        constant = setting.lam * self.mass.sum() if self.loss == "hinge" else 0
        return float((half - linear) @ weights + constant), max(
            0.0, float(gradient @ weights - gradient[among].min())
        )

    def load(self, models: np.ndarray) -> None:
        """Add models to the working set."""
        outside = self.predictions.usable.copy()
        outside[self.working] = False
        new = models[outside[models]]
        if not len(new):
            return
        # A whole Gram matrix is symmetric, so it costs as much as half of its columns.
        whole = self.loss == "squared" and len(self.working) + len(new) > self.models / 3
        if whole:
            new = np.flatnonzero(outside)
        grams = (
            [self.gram, np.array([self._whole_gram(rows)[:, new] for rows in self.fold_rows])]
            if whole
            else [self.gram]
        )
        graphs = [self.graph, np.zeros((self.models, len(new)))] if self.laplacian is None else [self.graph]
        step = max(1, PASS_CELLS // self.targets.size)
        for start in range(0, len(new), step) if self.laplacian is not None or not whole else ():
            values = self.predictions.members(new[start : start + step]).transpose(0, 2, 1)
            if self.laplacian is not None:
                graphs.append(self._graph_columns(self.laplacian, values))
            if self.loss == "squared" and not whole:
                grams.append(self._gram_columns(values))
        self.working = np.concatenate([self.working, new])
        self.gram, self.graph = np.concatenate(grams, axis=2), np.hstack(graphs)
        if self.loss == "squared":
            self._drop_copies(len(new))

    def _drop_copies(self, newest: int) -> None:
        """Rule out exact copies of the newest models, over which the ridge would spread their weight."""
        values, usable, gram = self.predictions.values, self.predictions.usable, self.gram.sum(axis=0)
        positions = np.arange(len(self.working) - newest, len(self.working))
        own = gram[self.working[positions], positions]
        for position, other in np.argwhere((abs(gram[:, positions] - own) <= 1e-5 * own).T):
            model = self.working[positions[position]]
            if other != model and usable[model] and usable[other]:
                usable[other] = not all(
                    np.array_equal(v[:, model], v[:, other]) for v in (values[:256], values)
                )
        kept = usable[self.working]
        self.working, self.gram, self.graph = (
            part.compress(kept, axis=-1) for part in (self.working, self.gram, self.graph)
        )

    def _whole_gram(self, rows: np.ndarray) -> np.ndarray:
        gram = np.zeros((self.models, self.models))
        for residual in self.predictions.residuals(self.targets, self.labels.weight, rows):
            gram += residual.T @ residual
        return gram

    def _gram_columns(self, values: np.ndarray) -> np.ndarray:
        factors = np.subtract(values, self.targets[:, :, None], out=values)
        factors *= self.labels.weight[:, None, None]
        shifts = np.zeros((len(self.mass), 1, factors.shape[2]))
        for number, shift in enumerate(shifts):
            shift[:] = np.tensordot(self.targets * (self.fold == number)[:, None], factors, 2)
        return np.array([self.predictions.project(factors, rows) for rows in self.fold_rows]) - shifts

    def _graph_columns(self, laplacian: Laplacian, values: np.ndarray) -> np.ndarray:
        centred = values[self.in_graph] - self.centre
        factors = np.zeros(values.shape)
        factors[self.in_graph] = (laplacian @ centred.reshape(len(centred), -1)).reshape(centred.shape)
        return self.predictions.project(factors, np.arange(len(values))) - self.centre * factors.sum(
            axis=(0, 1)
        )

    def _first_models(self) -> np.ndarray:
        if self.laplacian is None and self.models <= FEW_MODELS:
            return np.arange(self.models)
        rows = np.flatnonzero(self.labels.weight)
        if len(rows) > SCOUT_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False))
            scout, setting = (
                WeightProblem(self.predictions[rows], self.labels[rows], self.loss),
                Setting(np.inf, 100),
            )
            weights = scout.solve([setting])[0]
            gradient = scout.columns(setting)[0] @ weights[scout.working]
            likely = self._best(gradient, FIRST_MODELS + 2 * int((weights > 0).sum()))
            return np.union1d(likely, scout.working[np.argsort(scout.restricted(setting)[0].diagonal())[:4]])
        blocks = self.predictions.residuals(self.targets, self.labels.weight, np.arange(len(self.targets)))
        return self._best(
            np.sum([np.einsum("rm,rm->m", block, block) for block in blocks], axis=0), FIRST_MODELS
        )

    def _best(self, losses: np.ndarray, count: int) -> np.ndarray:
        """The usable models of least loss. One stands for all with the same loss, likely its copies."""
        usable = np.flatnonzero(self.predictions.usable)
        return usable[np.unique(losses[usable], return_index=True)[1][:count]]


def _symmetric(matrix: np.ndarray) -> np.ndarray:
    return (matrix + matrix.T) / 2
