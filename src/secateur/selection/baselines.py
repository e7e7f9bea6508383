"""The usual ways to use a pool, for comparison. Predictions are (rows, models, outputs)."""

from collections.abc import Callable

import numpy as np

from secateur.scoring.labels import Labels, narrow
from secateur.scoring.metrics import Metric, smooth_metric

ROUNDS = 25
# Stacking fits a coefficient per model, class and class, on at most this many cells of input.
STACKING_CELLS = 4_000_000


def best_single(predictions: np.ndarray, labels: Labels, metric: Metric) -> int:
    tie_break = smooth_metric(labels.classes)
    each = np.ascontiguousarray(predictions.transpose(1, 0, 2))
    losses = np.array([metric.loss(labels, model) for model in each])
    return int(min(np.flatnonzero(losses == losses.min()), key=lambda m: tie_break.loss(labels, each[m])))


def greedy(
    predictions: np.ndarray, labels: Labels, rounds: int = ROUNDS, absolute: bool = False
) -> np.ndarray:
    """Caruana's selection with replacement, on log loss or squared or `absolute` error, cut at its best."""
    each = labels.likelihood(predictions) if labels.classes else predictions[:, :, 0] - labels.y[:, None]
    each, total = each.astype(float), np.zeros((len(each), 1))
    trial, chosen, losses = np.empty_like(each), [], []
    for size in range(1, rounds + 1):
        np.add(each, total, out=trial)
        if labels.classes:
            np.log(np.maximum(trial, 1e-15, out=trial), out=trial)
            loss = labels.weight.sum() * np.log(size) - labels.weight @ trial
        elif absolute:
            loss = labels.weight @ np.abs(trial, out=trial) / size
        else:
            loss = labels.weight @ np.square(trial, out=trial) / size**2
        chosen.append(loss.argmin())
        losses.append(loss.min())
        total += each[:, chosen[-1:]]
    kept = np.isclose(losses, min(losses), rtol=1e-9, atol=0).argmax() + 1
    return np.bincount(chosen[:kept], minlength=each.shape[1]) / kept


def stacking(predictions: np.ndarray, labels: Labels) -> Callable[[np.ndarray], np.ndarray]:
    """Logistic or ridge regression on every model's predictions."""
    from sklearn.linear_model import LogisticRegression, RidgeCV

    rows = np.random.default_rng(0).permutation(np.flatnonzero(labels.weight))
    rows = np.sort(rows[: max(2000, STACKING_CELLS // predictions[0].size)])
    inputs, y, weight = (
        predictions[rows].reshape(len(rows), -1).astype(float),
        labels.y[rows],
        labels.weight[rows],
    )
    centre, present = inputs.mean(axis=0), np.unique(y)
    if len(present) == 1:
        return lambda new: labels[rows[:1]].targets.repeat(len(new), axis=0)
    if not labels.classes:
        ridge = RidgeCV(alphas=y.var() * np.logspace(-1, 4, 11)).fit(inputs, y, sample_weight=weight)
        return lambda new: ridge.predict(new[:, :, 0])[:, None]
    model = LogisticRegression(C=0.1, max_iter=1000).fit(inputs - centre, y, sample_weight=weight)

    def predict(new: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(new), labels.classes))
        probabilities[:, present] = model.predict_proba(new.reshape(len(new), -1) - centre)
        return narrow(probabilities)

    return predict
