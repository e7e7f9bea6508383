"""Metrics on (rows, outputs) predictions: one output for two classes or regression, else one per class."""

from dataclasses import dataclass, replace

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.scoring.decision import Decision, best_threshold

CLASSIFICATION = ("error", "balanced_accuracy", "f1", "auc", "log_loss", "brier")
REGRESSION = ("rmse", "mae")
MAXIMISED = ("balanced_accuracy", "f1", "auc")
# Log loss treats a smaller probability as this one, so that one confident mistake is not infinite.
SMALLEST_PROBABILITY = 1e-7


def resolve_metric(metric: str | None, classes: int) -> str:
    """Check that a metric suits the task. "auto" or None is error or RMSE."""
    suitable = CLASSIFICATION if classes else REGRESSION
    if metric in (None, "auto"):
        return suitable[0]
    require_choice("metric", metric, CLASSIFICATION + REGRESSION)
    if metric not in suitable:
        task = "classification" if classes else "regression"
        raise InputError(
            f"The metric {metric} does not apply to {task}. Use {', '.join(suitable)}, or set `task`."
        )
    return str(metric)


def narrow(probabilities: np.ndarray) -> np.ndarray:
    """Keep only the second of two class columns."""
    return probabilities[..., 1:] if probabilities.shape[-1] == 2 else probabilities


def all_classes(predictions: np.ndarray) -> np.ndarray:
    """Undo `narrow`."""
    return np.hstack([1 - predictions, predictions]) if predictions.shape[1] == 1 else predictions


@dataclass(frozen=True)
class Labels:
    """Class codes or values `y`, and sample weights. An unlabelled row has weight 0 and any finite `y`."""

    y: np.ndarray
    weight: np.ndarray
    classes: int

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray | None, classes: int) -> "Labels":
        """From a float `y` with NaN on unlabelled rows."""
        known = ~np.isnan(y)
        filled = np.where(known, y, y[known][0] if known.any() else 0)
        return cls(
            filled.astype(int) if classes else filled, known * (1.0 if weight is None else weight), classes
        )

    def __getitem__(self, rows: np.ndarray | slice) -> "Labels":
        return replace(self, y=self.y[rows], weight=self.weight[rows])

    @property
    def targets(self) -> np.ndarray:
        """What a perfect model would predict."""
        return np.eye(self.classes)[self.y] if self.classes > 2 else self.y[:, None].astype(float)

    def mean(self, values: np.ndarray) -> float:
        return float(self.weight @ values / self.weight.sum()) if self.weight.any() else np.nan

    def decision(self, metric: str, predictions: np.ndarray) -> Decision:
        """The rule that turns these predictions into the classes best for the metric."""
        if not self.classes or metric not in ("f1", "balanced_accuracy"):
            return Decision()
        if self.classes == 2:
            return Decision(best_threshold(predictions[:, 0], self.y, self.weight, metric))
        shares = np.bincount(self.y, self.weight, self.classes) / self.weight.sum()
        return Decision(priors=np.where(shares > 0, shares, 1).tolist() if metric != "f1" else None)

    def loss(self, metric: str, predictions: np.ndarray, decision: Decision | None = None) -> float:
        """The score, signed so that lower is better. The default decision is the best for these rows."""
        score = self.score(metric, predictions, decision or self.decision(metric, predictions))
        return np.inf if np.isnan(score) else -score if metric in MAXIMISED else score

    def score(self, metric: str, predictions: np.ndarray, decision: Decision) -> float:
        """F1 and AUC are of the second class of two, or else means over the classes present."""
        if metric in ("rmse", "brier"):
            return self.mean(np.square(predictions - self.targets).sum(axis=1)) ** (
                0.5 if metric == "rmse" else 1
            )
        if metric == "mae":
            return self.mean(np.abs(predictions[:, 0] - self.y))
        if metric == "log_loss":
            return self.mean(-np.log(self.likelihood(predictions).clip(SMALLEST_PROBABILITY)))
        if metric == "error":
            return self.mean(decision.classify(predictions) != self.y)
        totals = np.bincount(self.y, self.weight, self.classes)
        present = np.flatnonzero(totals)
        if metric == "auc":
            scored = [1] if self.classes == 2 else present
            areas = [
                _auc(all_classes(predictions)[:, c], self.y == c, self.weight)
                for c in scored
                if len(present) > 1
            ]
            return float(np.mean(areas)) if areas else np.nan
        if not len(present):
            return np.nan
        chosen = decision.classify(predictions)
        hits = np.bincount(self.y, self.weight * (chosen == self.y), self.classes)
        if metric == "balanced_accuracy":
            return float(np.mean(hits[present] / totals[present]))
        sizes = totals + np.bincount(chosen, self.weight, self.classes)
        f1 = 2 * hits / np.where(sizes > 0, sizes, 1)
        return float(f1[1] if self.classes == 2 else f1[sizes > 0].mean())

    def likelihood(self, predictions: np.ndarray) -> np.ndarray:
        """The probability of each row's true class. Axes between rows and outputs are kept."""
        codes = self.y.reshape(-1, *[1] * (predictions.ndim - 1))
        if self.classes == 2:
            return np.where(codes == 1, predictions, 1 - predictions)[..., 0]
        return np.take_along_axis(predictions, codes, axis=-1)[..., 0]


def _auc(scores: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> float:
    rank = np.unique(scores, return_inverse=True)[1]
    positives, negatives = np.bincount(rank, weight * positive), np.bincount(rank, weight * ~positive)
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / (positives.sum() * negatives.sum()))
