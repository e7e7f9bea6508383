"""What a method hands to evaluation. No test label has been read by then."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from secateur.scoring.decision import Decision
from secateur.scoring.metrics import Labels
from secateur.split.dataset import Dataset


@dataclass(frozen=True)
class Outcome:
    """One method on one split.

    `test` is (test rows, outputs). `size` counts models or terms, and `latency` is in microseconds a row.
    `validation` is training rows with their held-out predictions, for methods that compete to be shipped.
    `design` is what shipping needs. `tags` tell apart the points of a curve, or list what was chosen.
    """

    split: str
    method: str
    test: np.ndarray
    decision: Decision
    size: float = np.nan
    latency: float = np.nan
    tags: dict[str, Any] = field(default_factory=dict)
    validation: tuple[np.ndarray, np.ndarray] | None = None
    design: Any = None


@dataclass
class Branch:
    """`curves` holds the outcomes behind each figure's points, and `tables` rows that need no scoring."""

    outcomes: list[Outcome] = field(default_factory=list)
    curves: dict[str, list[Outcome]] = field(default_factory=dict)
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def plot(self, curve: str, outcome: Outcome) -> None:
        self.curves.setdefault(curve, []).append(outcome)

    def tabulate(self, table: str, rows: list[dict[str, Any]]) -> None:
        self.tables.setdefault(table, []).extend(rows)


def training_labels(dataset: Dataset, rows: np.ndarray) -> Labels:
    return Labels.of(dataset.y[rows], dataset.weight[rows], dataset.classes)
