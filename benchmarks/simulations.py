"""Small simulated studies whose truth is known: cheap models, Secateur's own folds, and many new rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import softmax
from sklearn.tree import DecisionTreeRegressor

from secateur.evaluation.outcome import Outcome
from secateur.methods.contract import Design, HeldOut, MethodFit
from secateur.scoring.labels import Labels, narrow
from secateur.scoring.metrics import Metric
from secateur.split import assignment
from secateur.split.dataset import Dataset
from secateur.split.folds import FINAL, Blocks, Split
from secateur.tables.target import Target

FOLDS, COLUMNS, NEW_ROWS = 5, 5, 10_000
# Each study ships one of these and compares it with the next: a stable model, a mean, an unstable model.
TREE_SHARES = (0.0, 0.5, 1.0)


@dataclass(frozen=True)
class Scenario:
    """`positives` fixes their number. `drift` is how the truth moves in time; None means no time order."""

    rows: int
    classes: int = 2
    positives: int | None = None
    signal: float = 1.0
    skewed: bool = False
    group_rows: int = 1
    drift: str | None = None
    test_rows: int = 0


@dataclass(frozen=True)
class Drawn:
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray


def draw(scenario: Scenario, rows: int, random: np.random.Generator, even: bool = False) -> Drawn:
    """`even` draws as many rows of a rare class as of the other, with weights that undo it."""
    group = np.arange(rows) // scenario.group_rows
    X, weight = random.normal(size=(rows, COLUMNS)), np.ones(rows)
    if scenario.positives:
        count = rows // 2 if even else round(scenario.positives * rows / scenario.rows)
        y = random.permutation(rows) < count
        X[y, :2] += scenario.signal
        share = scenario.positives / scenario.rows
        return Drawn(X, y.astype(float), np.where(y, share, 1 - share) if even else weight)
    outputs = max(scenario.classes, 1)
    shift = np.zeros((rows, outputs))
    if scenario.group_rows > 1:
        X = 0.7 * X + 0.7 * random.normal(size=X.shape)[group]
        shift = random.normal(size=shift.shape)[group]
    if scenario.drift == "walk":
        shift = random.normal(0, 4 / rows**0.5, shift.shape).cumsum(axis=0)
    elif scenario.drift == "trend":
        shift[:, 0] = np.linspace(0, random.uniform(2, 10), rows)
    elif scenario.drift == "season":
        turns = random.uniform(1, 3) * np.linspace(0, 1, rows) + random.random()
        shift[:, 0] = 1.5 * np.sin(2 * np.pi * turns)
    scores = scenario.signal * (X[:, :outputs] + 0.7 * (X[:, -outputs:] > 0.5)) + shift
    if scenario.classes:
        centred = scores - (scenario.drift == "trend") * shift.mean(axis=0)
        return Drawn(X, (centred + random.gumbel(size=scores.shape)).argmax(axis=1).astype(float), weight)
    values = scores[:, 0] + random.normal(size=rows)
    return Drawn(X, 10 * np.exp(values / 2) if scenario.skewed else np.maximum(values + 20, 0), weight)


def fit_pair(X: np.ndarray, y: np.ndarray, classes: int) -> Callable[[np.ndarray], np.ndarray]:
    """A linear model and a tree, as a function from rows to (2, rows, outputs)."""
    targets = np.eye(classes)[y.astype(int)] if classes else y[:, None]
    mean = (targets.sum(axis=0) + 0.5 * bool(classes)) / (len(y) + 0.5 * classes)
    tree = DecisionTreeRegressor(max_depth=6, min_samples_leaf=5, random_state=0).fit(X, targets)
    if classes:
        centres = targets.T @ X / (targets.sum(axis=0)[:, None] + 1)
        within = X - targets @ centres
        slopes = np.linalg.solve(within.T @ within / len(y) + 0.1 * np.eye(COLUMNS), centres.T)
        offsets = np.log(mean) - (centres.T * slopes).sum(axis=0) / 2
    else:
        slopes = np.linalg.solve(X.T @ X + np.eye(COLUMNS), X.T @ (targets - mean))

    def predict(new: np.ndarray) -> np.ndarray:
        leaves = 0.9 * tree.predict(new).reshape(len(new), -1) + 0.1 * mean
        if classes:
            return narrow(np.array([softmax(new @ slopes + offsets, axis=1), leaves]))
        return np.array([new @ slopes + mean, leaves])

    return predict


class Study:
    """One seeded table with its folds and fits, and the new rows that say what the shipped model scores."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        random = np.random.default_rng(seed)
        rows, ordered = scenario.rows + scenario.test_rows, scenario.drift is not None
        if ordered:
            period = scenario.test_rows or rows // (FOLDS + 2)
            series = draw(scenario, rows + period, random)
            known, self.new = (
                Drawn(series.X[part], series.y[part], series.weight[part])
                for part in (slice(rows), slice(rows, None))
            )
        else:
            known = draw(scenario, rows, random)
            # New rows come from a group each, which gives the same score with less noise.
            independent = replace(scenario, group_rows=min(scenario.group_rows, 2))
            self.new = draw(independent, NEW_ROWS, random, even=True)
        self.dataset = _dataset(scenario, known, seed)
        self.shares = TREE_SHARES[seed % 3], TREE_SHARES[(seed + 1) % 3]
        self.predictions: dict[Blocks, np.ndarray] = {}
        folds = self.dataset.folds
        for train in {*folds.fits, folds.final.train}:
            taken = folds.rows(train)
            predict = fit_pair(known.X[taken], known.y[taken], scenario.classes)
            self.predictions[train] = predict(known.X)
            if train == folds.final.train:
                self.new_predictions = predict(self.new.X)

    def outcomes(self, metric: Metric, method: int) -> list[Outcome]:
        """Of the shipped method (0) or its rival (1), on each outer fold."""
        return [self._outcome(split, metric, method) for split in self.dataset.folds.outer]

    def truth(self, metric: Metric, method: int) -> float:
        """The score on new rows of the model fitted on the final split."""
        decision = self._outcome(self.dataset.folds.final, metric, method).fit.decision
        labels = Labels.of(self.new.y, self.new.weight, self.dataset.classes)
        return metric.score(labels, self._mix(self.new_predictions, method), decision)

    def _mix(self, pair: np.ndarray, method: int) -> np.ndarray:
        return (1 - self.shares[method]) * pair[0] + self.shares[method] * pair[1]

    def _outcome(self, split: Split, metric: Metric, method: int) -> Outcome:
        dataset, mix = self.dataset, partial(self._mix, method=method)
        rows = dataset.folds.held_rows(split)
        held = np.concatenate([mix(self.predictions[a])[dataset.folds.rows(b)] for a, b in split.inner])
        decision = metric.rule(Labels.of(dataset.y[rows], None, dataset.classes), held)
        test = mix(self.predictions[split.train])[dataset.folds.rows(split.test)]
        return Outcome(
            split.name, FINAL, MethodFit(Design(), decision, 1, held_out=HeldOut(rows, held)), test
        )


def _dataset(scenario: Scenario, sample: Drawn, seed: int) -> Dataset:
    order = np.arange(len(sample.y))
    group = order // scenario.group_rows if scenario.group_rows > 1 else None
    time = order if scenario.drift else None
    dealer = assignment.Dealer(sample.y, bool(scenario.classes), seed, group, time)
    if scenario.test_rows:
        folds = assignment.given_test(dealer, order >= scenario.rows, FOLDS)
    else:
        folds = assignment.cross_validation(dealer, FOLDS)
    task = {0: "regression", 2: "binary"}.get(scenario.classes, "multiclass")
    return Dataset(
        schema=None,
        target=Target("y", task, list(range(scenario.classes))),
        X=sample.X,
        y=sample.y,
        truth=sample.y,
        weight=sample.weight,
        group=group,
        keys=order,
        folds=folds,
        seed=seed,
        ids=[],
        id_cells=np.empty((len(order), 0)),
        external={},
        external_values=np.empty((0, 0, 0)),
        notes=[],
    )
