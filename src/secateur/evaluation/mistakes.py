"""Where the shipped procedure is right and wrong, on the test rows of all folds together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.evaluation.findings import Rows
from secateur.evaluation.outcome import Outcome
from secateur.evaluation.scores import Scorer
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Metric

# Thresholds flag about these shares of the rows, which suits a rare class as well as a common one.
FLAGGED_SHARES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9)
RESIDUAL_GROUPS = 10
RESIDUAL_GROUP_ROWS = 20
PERCENTILES = (5, 25, 50, 75, 95)


def mistake_tables(scorer: Scorer, chosen: Sequence[Outcome], shipped: Outcome) -> dict[str, Rows]:
    """`chosen` has each outer fold's own choice of method, with its own decision rule."""
    folds = [scorer.labels[outcome.split] for outcome in chosen]
    y, weight = np.concatenate([fold.y for fold in folds]), np.concatenate([fold.weight for fold in folds])
    counted = weight > 0
    labels = Labels(y, weight, scorer.dataset.classes)[counted]
    predictions = np.concatenate([outcome.test for outcome in chosen])[counted]
    if not counted.any():
        return {}
    if not labels.classes:
        return {"residuals": residuals(labels, predictions[:, 0])}
    answers = np.concatenate([outcome.fit.decision.classify(outcome.test) for outcome in chosen])[counted]
    names = scorer.dataset.target.classes
    tables = {"confusion": confusion(labels, answers, names), "classes": by_class(labels, answers, names)}
    if labels.classes == 2:
        tables["thresholds"] = by_threshold(
            labels, predictions, shipped.fit.decision.threshold, scorer.metric
        )
    return tables


def confusion(labels: Labels, answers: np.ndarray, names: Sequence[Any]) -> Rows:
    """A row for each pair of an actual and a predicted class that occurs."""
    pairs, pair_of_row, counts = np.unique(
        labels.y * labels.classes + answers, return_inverse=True, return_counts=True
    )
    weights = np.bincount(pair_of_row, labels.weight)
    return [
        {"actual": names[actual], "predicted": names[predicted], "rows": int(rows), "weight": float(weight)}
        for actual, predicted, rows, weight in zip(
            *np.divmod(pairs, labels.classes), counts, weights, strict=True
        )
    ]


def by_class(labels: Labels, answers: np.ndarray, names: Sequence[Any]) -> Rows:
    rows = []
    for code, name in enumerate(names):
        actual = labels.y == code
        rows.append({"class": name, "rows": int(actual.sum()), **_rates(labels, actual, answers == code)})
    return rows


def by_threshold(labels: Labels, predictions: np.ndarray, shipped: float, metric: Metric) -> Rows:
    """From the strictest threshold down. `shipped` is the saved model's."""
    cuts = np.quantile(
        predictions[:, 0], 1 - np.array(FLAGGED_SHARES), weights=labels.weight, method="inverted_cdf"
    )
    thresholds = {shipped, 0.5, *(_round_probability(cut) for cut in cuts if 0 < cut < 1)}
    rows = []
    for threshold in sorted(thresholds, reverse=True):
        decision = Decision(threshold)
        rates = _rates(labels, labels.y == 1, decision.classify(predictions) == 1)
        score = metric.score(labels, predictions, decision)
        rows.append({"threshold": threshold, **rates, metric.name: score, "shipped": threshold == shipped})
    return rows


def residuals(labels: Labels, predicted: np.ndarray) -> Rows:
    """Actual less predicted values: of all rows, then of equal groups from the lowest prediction up."""
    count = int(np.clip(len(predicted) // RESIDUAL_GROUP_ROWS, 1, RESIDUAL_GROUPS))
    order = predicted.argsort(kind="stable")
    groups = [("all", order), *enumerate(np.array_split(order, count), start=1)]
    return [{"group": name, **_spread(labels[rows], predicted[rows])} for name, rows in groups]


def _rates(labels: Labels, actual: np.ndarray, flagged: np.ndarray) -> dict[str, float]:
    """Lift is precision over the share of rows that are of the class: what picking at random would find."""
    hits, share_flagged, share_actual = (labels.mean(rows) for rows in (actual & flagged, flagged, actual))
    precision = hits / share_flagged if share_flagged else np.nan
    return {
        "flagged": share_flagged,
        "precision": precision,
        "recall": hits / share_actual if share_actual else np.nan,
        "lift": precision / share_actual if share_actual else np.nan,
    }


def _round_probability(probability: float) -> float:
    """To two digits of its distance from the nearer of 0 and 1."""
    distance = min(probability, 1 - probability)
    return round(float(probability), 1 - int(np.floor(np.log10(distance))))


def _spread(labels: Labels, predicted: np.ndarray) -> dict[str, float]:
    def percentile(values: np.ndarray, percent: int) -> float:
        return float(np.percentile(values, percent, weights=labels.weight, method="inverted_cdf"))

    residual = labels.y - predicted
    return {
        "rows": len(residual),
        "predicted": labels.mean(predicted),
        "mean": labels.mean(residual),
        **{f"p{percent}": percentile(residual, percent) for percent in PERCENTILES},
        **{f"absolute_p{percent}": percentile(np.abs(residual), percent) for percent in (50, 90)},
    }
