"""Every metric. An entry of `METRICS` is all that the config, the methods, the tables and the report need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.scoring import measures, rules
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels

# What members and weights minimise. `squared_log` is the squared error of log(1 + value).
FittingLoss = Literal["squared", "absolute", "squared_log"]
# A class is rare below this share of an even split: 10% of the rows, with two classes.
RARE = 0.2
# Among many classes, one with fewer rows is too small to be learnt, and does not decide the metric.
RARE_CLASS_ROWS = 10


@dataclass(frozen=True)
class Metric:
    """How predictions are scored, and what is minimised and decided to score well.

    `label` is its name in a sentence, and `meaning` explains it to a layman. Scores lie between 0 and
    `ceiling`. `rule` turns probabilities into classes. A metric that is not `listed` is reported only by a
    run that asks for it.
    """

    name: str
    label: str
    task: Literal["classification", "regression"]
    measure: Callable[[Labels, np.ndarray, Decision], float]
    higher_is_better: bool = False
    ceiling: float = np.inf
    fitting_loss: FittingLoss = "squared"
    rule: Callable[[Labels, np.ndarray], Decision] = rules.most_likely
    listed: bool = True
    meaning: str = ""

    def highest(self, classes: int) -> float:
        """The ceiling for this many classes. The Brier score of two counts only one of them."""
        return self.ceiling / 2 if self.measure is measures.brier and classes == 2 else self.ceiling

    def score(self, labels: Labels, predictions: np.ndarray, decision: Decision | None = None) -> float:
        """The default decision is the best for these very rows."""
        return self.measure(labels, predictions, decision or self.rule(labels, predictions))

    def loss(self, labels: Labels, predictions: np.ndarray, decision: Decision | None = None) -> float:
        """The score, signed so that lower is better. An undefined score is the worst."""
        score = self.score(labels, predictions, decision)
        if np.isnan(score):
            return np.inf
        return -score if self.higher_is_better else score


def _cost(miss_cost: float) -> Metric:
    return Metric(
        "cost",
        "cost",
        "classification",
        partial(measures.cost, miss_cost=miss_cost),
        ceiling=max(miss_cost, 1),
        rule=partial(rules.least_cost, miss_cost=miss_cost),
        listed=False,
        meaning="What the mistakes cost for each row, counting a false alarm as 1.",
    )


_of_classes = partial(Metric, task="classification")
_gain = partial(_of_classes, higher_is_better=True, ceiling=1)
_of_values = partial(Metric, task="regression")

_ENTRIES = [
    _of_classes(
        "error",
        "error",
        measure=measures.error,
        ceiling=1,
        meaning="The share of rows that get the wrong class.",
    ),
    _gain(
        "balanced_accuracy",
        "balanced accuracy",
        measure=measures.balanced_accuracy,
        rule=rules.best_balanced_accuracy,
        meaning="The share of each class that is found, averaged so that a rare class counts fully.",
    ),
    _gain(
        "f1",
        "F1",
        measure=measures.f1,
        rule=rules.best_f1,
        meaning="A balance of how many true cases are found and how many of those flagged are true.",
    ),
    _gain(
        "auc",
        "AUC",
        measure=measures.auc,
        meaning="The chance that a true case is ranked above a row that is not one. A coin scores 0.5.",
    ),
    _gain(
        "average_precision",
        "average precision",
        measure=measures.average_precision,
        meaning="The share of flagged rows that are true cases, averaged as more and more are flagged.",
    ),
    _of_classes(
        "log_loss",
        "log loss",
        measure=measures.log_loss,
        meaning="How far the probabilities are from what happened. Confident mistakes count heavily.",
    ),
    _of_classes(
        "brier",
        "Brier score",
        measure=measures.brier,
        ceiling=2,
        meaning="The mean squared gap between the probabilities and what happened.",
    ),
    _cost(1.0),
    _of_values(
        "rmse",
        "RMSE",
        measure=measures.rmse,
        meaning="The typical size of a miss, in the target's units, with large misses counting more.",
    ),
    _of_values(
        "mae",
        "MAE",
        measure=measures.mae,
        fitting_loss="absolute",
        meaning="The average size of a miss, in the target's units.",
    ),
    _of_values(
        "rmsle",
        "RMSLE",
        measure=measures.rmsle,
        fitting_loss="squared_log",
        meaning="The typical miss in proportion to the true value: 0.1 is about 10%.",
    ),
]
METRICS = {metric.name: metric for metric in _ENTRIES}


@dataclass(frozen=True)
class Goal:
    """What the user asked for. `miss_cost` is what a missed positive costs, in false alarms."""

    metric: str = "auto"
    miss_cost: float | None = None

    def resolve(self, labels: Labels) -> Metric:
        """The metric for these training labels, checked against their task."""
        require_choice("metric", self.metric, ["auto", *METRICS])
        if self.miss_cost is not None:
            return self._with_costs(self.miss_cost, labels)
        if self.metric == "cost":
            raise InputError("The metric cost needs `miss_cost`: what a miss costs, in false alarms.")
        if self.metric != "auto":
            return _suited(METRICS[self.metric], labels)
        if not labels.classes:
            return METRICS["rmse"]
        return METRICS["error" if rare_class(labels) is None else "balanced_accuracy"]

    def _with_costs(self, miss_cost: float, labels: Labels) -> Metric:
        if not 0 < miss_cost < np.inf:
            raise InputError(f"miss_cost must be a number above zero, not {miss_cost!r}.")
        if labels.classes != 2:
            raise InputError("`miss_cost` weighs a miss against a false alarm, so it needs two classes.")
        costed = _cost(miss_cost)
        if self.metric in ("auto", "cost"):
            return costed
        return replace(_suited(METRICS[self.metric], labels), rule=costed.rule)


def rare_class(labels: Labels) -> int | None:
    """The code of the rarest class, if it is so rare that the least error may come of never predicting it."""
    totals = labels.totals
    rows = np.bincount(labels.y, labels.weight > 0, labels.classes)
    present = np.count_nonzero(totals)
    learnable = rows >= (1 if present == 2 else RARE_CLASS_ROWS)
    rare = np.flatnonzero(learnable & (totals < RARE * totals.sum() / present))
    return int(rare[totals[rare].argmin()]) if len(rare) else None


def metrics_for(classes: int) -> list[Metric]:
    """The metrics that every run of this kind reports."""
    task = "classification" if classes else "regression"
    return [metric for metric in METRICS.values() if metric.task == task and metric.listed]


def smooth_metric(classes: int) -> Metric:
    """The squared error, which breaks ties in metrics that move in steps."""
    return METRICS["brier" if classes else "rmse"]


def _suited(metric: Metric, labels: Labels) -> Metric:
    suitable = metrics_for(labels.classes)
    if metric.task != suitable[0].task:
        raise InputError(
            f"The metric {metric.name} does not apply to {suitable[0].task}. "
            f"Use {', '.join(each.name for each in suitable)}, or set `task`."
        )
    if metric.fitting_loss == "squared_log" and (lowest := labels.y[labels.weight > 0].min()) < 0:
        raise InputError(f"The metric {metric.name} needs a target of 0 or more, but one is {lowest:g}.")
    return metric
