"""What a method is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import numpy as np

from secateur.grafting.effects import FormulaEffects
from secateur.methods.catalogue import Method
from secateur.model.recall import Recall
from secateur.scoring.decision import Decision
from secateur.scoring.metrics import Goal, Metric
from secateur.split.view import TrainingView
from secateur.tables.schema import Schema
from secateur.tables.target import Target


@dataclass(frozen=True)
class Evidence:
    """Training rows, and the metric to do well by."""

    view: TrainingView
    metric: Metric


@dataclass(frozen=True)
class NewRows:
    """Rows without labels: the schema's matrix and, if there is a pool, (rows, members, outputs) from it."""

    X: Any
    members: np.ndarray | None = None


class Design:
    """What a method decided."""

    def predict(self, rows: NewRows) -> np.ndarray:
        """(rows, outputs)."""
        raise NotImplementedError

    def predictor(self, view: TrainingView) -> Any:
        """What a saved model predicts with, fitted on the view's rows. Only a method that ships has one."""
        raise NotImplementedError

    def spell(self, schema: Schema, target: Target) -> tuple[str, list[dict[str, Any]]]:
        """A formula's text, and a row for each of its terms."""
        raise NotImplementedError

    def effects(self, view: TrainingView, target: Target) -> FormulaEffects:
        """A formula's curves and maps, over the view's rows."""
        raise NotImplementedError


@dataclass(frozen=True)
class Share:
    """A member's part in an ensemble."""

    model: str
    family: str
    weight: float


@dataclass(frozen=True)
class HeldOut:
    """Training rows, with predictions by models that did not train on them."""

    rows: np.ndarray
    predictions: np.ndarray


@dataclass(frozen=True)
class MethodFit:
    """`size` counts models or terms, and `latency` is in microseconds a row. `tags` say what was chosen.

    `recall` follows the design. It knows the labels of all the held-out rows, so `held_out` is without it.
    `study` yields the alternatives that figures show, each with its curve's name. Only the workflow calls it.
    """

    design: Design
    decision: Decision
    size: int
    latency: float = np.nan
    held_out: HeldOut | None = None
    tags: dict[str, float | str] = field(default_factory=dict)
    shares: tuple[Share, ...] = ()
    notes: tuple[str, ...] = ()
    study: Callable[[], Iterable[tuple[str, "MethodFit"]]] | None = None
    recall: Recall | None = None

    def predict(self, rows: NewRows) -> np.ndarray:
        predictions = self.design.predict(rows)
        return self.recall(rows.X, predictions) if self.recall else predictions


def metric_of(view: TrainingView, goal: Goal) -> Metric:
    return goal.resolve(view.labels(view.rows))


def fit_method(method: Method, evidence: Evidence) -> MethodFit | None:
    """None where the method does not apply."""
    task = {0: "regression", 2: "binary"}.get(evidence.view.classes, "multiclass")
    return resolve_name(method.fit)(evidence) if task in method.tasks else None
