"""The squared loss:  sum_i s_i |p_i'w - y_i|^2 + w'Gw / lam + ridge u |w|^2,  u the best model's mean loss.

On the simplex p_i'w - y_i = (p_i - y_i)'w, so the loss is w'RR'w with R the residuals.
"""

import numpy as np

from secateur.scoring.labels import Labels
from secateur.selection.predictions import Predictions
from secateur.selection.problem import FIRST_MODELS, QuadraticProblem, RowLinks, Setting

# The whole Gram matrix of this many models costs less than several passes for some of its columns.
FEW_MODELS = 256
# With more rows than this, a solve on a sample first says which columns are worth a pass over all rows.
SCOUT_ROWS, SAMPLE_ROWS = 40_000, 8_000
# The sample's ridge spreads the weight over every model that may matter. Its best few singles go along.
SCOUT_RIDGE, SCOUT_SINGLES = 100.0, 4
# Copies of a model are sought among those whose Gram entries are this close, and first on this many rows.
COPY_ROUNDING, COPY_ROWS = 1e-5, 256


class SquaredProblem(QuadraticProblem):
    """`gram` is (folds, models, working): each fold's part of RR'[:, working]."""

    loss = "squared"

    def __init__(self, predictions: Predictions, labels: Labels, links: RowLinks) -> None:
        super().__init__(predictions, labels, links)
        self.gram = np.zeros((len(self.mass), self.models, 0))
        self._whole = False
        self.load(self._first_models())
        self.unit = self._own_losses().min() / self.mass.sum()

    def columns(self, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        columns = np.tensordot(self._shares(setting), self.gram, 1)
        if self.laplacian is not None:
            columns += self.graph / setting.lam
        columns[self.working, np.arange(len(self.working))] += setting.ridge * self.unit
        return columns, np.zeros(self.models)

    def _own_losses(self) -> np.ndarray:
        """Of each model in the working set."""
        return self.gram[:, self.working, np.arange(len(self.working))].sum(axis=0)

    def _add(self, new: np.ndarray) -> None:
        # A whole Gram matrix is symmetric, so it costs as much as half of its columns.
        self._whole = len(self.working) + len(new) > self.models / 3
        if self._whole:
            new = np.flatnonzero(self._outside())
            parts = np.array([self._whole_gram(rows)[:, new] for rows in self.fold_rows])
            self.gram = np.concatenate([self.gram, parts], axis=2)
        if self._whole and self.laplacian is None:
            self.working = np.concatenate([self.working, new])
            self.graph = np.zeros((self.models, len(self.working)))
        else:
            super()._add(new)
        self._drop_copies(len(new))

    def _take(self, values: np.ndarray) -> None:
        if self._whole:
            return
        # With F the weighted residuals of the models that join, RF = PF - yF.
        factors = np.subtract(values, self.targets[:, :, None], out=values)
        factors *= self.labels.weight[:, None, None]
        parts = [
            self.predictions.project(factors, rows)
            - np.tensordot(self.targets * (self.fold == number)[:, None], factors, 2)
            for number, rows in enumerate(self.fold_rows)
        ]
        self.gram = np.concatenate([self.gram, np.array(parts)], axis=2)

    def _whole_gram(self, rows: np.ndarray) -> np.ndarray:
        gram = np.zeros((self.models, self.models))
        for residual in self.predictions.residuals(self.targets, self.labels.weight, rows):
            gram += residual.T @ residual
        return gram

    def _drop_copies(self, newest: int) -> None:
        """Rule out exact copies of the newest models, over which the ridge would spread their weight."""
        values, usable = self.predictions.values, self.predictions.usable
        own, models = self._own_losses()[-newest:], self.working[-newest:]
        alike = abs(self.gram[:, :, -newest:].sum(axis=0) - own) <= COPY_ROUNDING * own
        for place, other in np.argwhere(alike.T):
            model = models[place]
            if other != model and usable[model] and usable[other]:
                parts = (values[:COPY_ROWS], values)
                usable[other] = not all(np.array_equal(part[:, model], part[:, other]) for part in parts)
        kept = usable[self.working]
        self.working = self.working[kept]
        self.gram, self.graph = self.gram.compress(kept, axis=-1), self.graph.compress(kept, axis=-1)

    def _first_models(self) -> np.ndarray:
        if self.laplacian is None and self.models <= FEW_MODELS:
            return np.arange(self.models)
        labelled = np.flatnonzero(self.labels.weight)
        if len(labelled) > SCOUT_ROWS:
            return self._scout(np.sort(np.random.default_rng(0).choice(labelled, SAMPLE_ROWS, replace=False)))
        losses = np.zeros(self.models)
        for block in self.predictions.residuals(self.targets, self.labels.weight, np.arange(len(self.fold))):
            losses += np.einsum("rm,rm->m", block, block)
        return self._best(losses, FIRST_MODELS)

    def _scout(self, rows: np.ndarray) -> np.ndarray:
        """The models that are in the optimum on these rows, or close to it."""
        scout = SquaredProblem(self.predictions[rows], self.labels[rows], RowLinks())
        setting = Setting(np.inf, SCOUT_RIDGE)
        weights = scout.solve([setting])[0]
        gradient = scout.evaluate(setting, weights[scout.working])[1]
        likely = self._best(gradient, FIRST_MODELS + 2 * int(np.count_nonzero(weights)))
        return np.union1d(likely, scout.working[scout._own_losses().argsort()[:SCOUT_SINGLES]])
