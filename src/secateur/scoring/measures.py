"""The formulas behind the metrics. Each gives NaN where it is undefined, as AUC is on one class.

F1, AUC and average precision are those of the second class of two, or else means over the classes present.
"""

from collections.abc import Callable

import numpy as np

from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels, all_classes

# Log loss treats a smaller probability as this one, so that one confident mistake is not infinite.
SMALLEST_PROBABILITY = 1e-7


def error(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    return labels.mean(decision.classify(predictions) != labels.y)


def cost(labels: Labels, predictions: np.ndarray, decision: Decision, miss_cost: float) -> float:
    """The mean cost of a row, in false alarms."""
    wrong = decision.classify(predictions) != labels.y
    return labels.mean(wrong * np.where(labels.y == 1, miss_cost, 1.0))


def balanced_accuracy(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    totals, hits = labels.totals, _hits(labels, decision.classify(predictions))
    return float(np.mean(hits[totals > 0] / totals[totals > 0])) if totals.any() else np.nan


def f1(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    if not labels.weight.any():
        return np.nan
    chosen = decision.classify(predictions)
    sizes = labels.totals + np.bincount(chosen, labels.weight, labels.classes)
    each = 2 * _hits(labels, chosen) / np.where(sizes > 0, sizes, 1)
    return float(each[1] if labels.classes == 2 else each[sizes > 0].mean())


def auc(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    def area(positives: np.ndarray, negatives: np.ndarray) -> float:
        below = np.cumsum(negatives) - negatives / 2
        return positives @ below / (positives.sum() * negatives.sum())

    return _by_ranking(labels, predictions, area)


def average_precision(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    def area(positives: np.ndarray, negatives: np.ndarray) -> float:
        hits, flagged = np.cumsum(positives[::-1]), np.cumsum((positives + negatives)[::-1])
        return positives[::-1] @ (hits / np.where(flagged > 0, flagged, 1)) / hits[-1]

    return _by_ranking(labels, predictions, area)


def log_loss(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    return labels.mean(-np.log(labels.likelihood(predictions).clip(SMALLEST_PROBABILITY)))


def brier(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    return labels.mean(np.square(predictions - labels.targets).sum(axis=1))


def rmse(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    return labels.mean(np.square(predictions[:, 0] - labels.y)) ** 0.5


def mae(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    return labels.mean(np.abs(predictions[:, 0] - labels.y))


def rmsle(labels: Labels, predictions: np.ndarray, decision: Decision) -> float:
    """A negative prediction counts as 0."""
    if (labels.y[labels.weight > 0] < 0).any():
        return np.nan
    apart = np.log1p(predictions[:, 0].clip(0)) - np.log1p(labels.y.clip(0))
    return labels.mean(np.square(apart)) ** 0.5


def _hits(labels: Labels, chosen: np.ndarray) -> np.ndarray:
    """The weight of each class's rows that were given that class."""
    return np.bincount(labels.y, labels.weight * (chosen == labels.y), labels.classes)


def _by_ranking(
    labels: Labels, predictions: np.ndarray, area: Callable[[np.ndarray, np.ndarray], float]
) -> float:
    """`area` is given the weight of a class's rows, and of the others, at each rising probability of it."""
    present = np.flatnonzero(labels.totals)
    if len(present) < 2:
        return np.nan
    probabilities, areas = all_classes(predictions), []
    for code in [1] if labels.classes == 2 else present:
        rank = np.unique(probabilities[:, code], return_inverse=True)[1]
        positive = labels.y == code
        areas.append(
            area(np.bincount(rank, labels.weight * positive), np.bincount(rank, labels.weight * ~positive))
        )
    return float(np.mean(areas))
