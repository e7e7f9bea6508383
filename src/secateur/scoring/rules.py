"""Decision rules: from held-out predictions and their labels to the `Decision` that serves a metric."""

from collections.abc import Callable

import numpy as np

from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels

# The cheapest cut on a sample is partly luck, so it must save this many standard errors to be believed.
COST_MARGIN = 2.5


def most_likely(labels: Labels, predictions: np.ndarray) -> Decision:
    return Decision()


def best_f1(labels: Labels, predictions: np.ndarray) -> Decision:
    if labels.classes != 2:
        return Decision()
    return _best_cut(labels, predictions, lambda hits, alarms: hits / (hits + alarms + hits[0]))


def best_balanced_accuracy(labels: Labels, predictions: np.ndarray) -> Decision:
    if labels.classes != 2:
        shares = labels.totals / labels.weight.sum()
        return Decision(priors=np.where(shares > 0, shares, 1).tolist())
    return _best_cut(labels, predictions, lambda hits, alarms: hits / hits[0] - alarms / alarms[0])


def least_cost(labels: Labels, predictions: np.ndarray, miss_cost: float) -> Decision:
    """True probabilities are best cut at 1 / (1 + miss_cost). Another cut needs proof that they are not."""
    bayes = Decision(1 / (1 + miss_cost))
    observed = _best_cut(labels, predictions, lambda hits, alarms: miss_cost * hits - alarms)
    changed = observed.classify(predictions) - bayes.classify(predictions)
    savings = changed * np.where(labels.y == 1, miss_cost, -1)
    proven = labels.weight @ savings > COST_MARGIN * np.sqrt(labels.weight @ savings**2)
    return observed if proven else bayes


def _best_cut(
    labels: Labels, predictions: np.ndarray, merit: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Decision:
    """The threshold between two observed probabilities with the highest merit.

    `merit` is given the weight of positive and of negative rows at or above each probability.
    """
    counted = labels.weight > 0
    labels = labels[counted]
    levels, rank = np.unique(predictions[counted, 0], return_inverse=True)
    if len(levels) < 2 or not labels.totals.all():
        return Decision()
    hits = np.cumsum(np.bincount(rank, labels.weight * (labels.y == 1))[::-1])[::-1]
    alarms = np.cumsum(np.bincount(rank, labels.weight * (labels.y == 0))[::-1])[::-1]
    cut = 1 + int(merit(hits, alarms)[1:].argmax())
    return Decision(float(levels[cut - 1] + levels[cut]) / 2)
