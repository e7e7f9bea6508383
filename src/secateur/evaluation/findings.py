"""Everything that a run found for one data set, as plain rows for tables, figures and the report."""

from dataclasses import dataclass
from typing import Any

from secateur.grafting.effects import FormulaEffects

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class BestSingle:
    """The pool's best model on all training rows, and its microseconds a row."""

    name: str
    latency: float


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The method to ship, and what to expect of it.

    `score` and its 95% `interval` are of the whole procedure over the outer folds, the choice of method
    included; `chosen` lists each fold's choice. `lead` is the advantage over `best-single` (positive is
    better), or None without a pool. Latencies are microseconds a row. `threshold` is None unless binary.
    `beats_constant` says that the lead over `constant` is more than noise.
    """

    method: str
    score: float
    interval: tuple[float, float]
    lead: float | None
    lead_interval: tuple[float, float] | None
    chosen: list[str]
    size: int
    latency: float
    pool_size: int | None
    pool_latency: float | None
    threshold: float | None
    settings: dict[str, Any]
    best_single: BestSingle | None
    beats_constant: bool


@dataclass(frozen=True, kw_only=True)
class Findings:
    """`classes` are the user's labels, and `formula` the text of the best formula, from `formula_method`.
    `effects` are that formula's curves and maps.

    `tables` has those of these that apply. Scores are means over outer folds, with `<score>_sd` beside them.

    - summary: method, a column per metric, size
    - folds: fold, method, a column per metric, size, and the lam, rate, count and threshold chosen
    - weights: fold ("final" is the shipped fit), method, model, family, weight
    - weight_path: method, lam, model, family, weight, of the final fit; lam is infinite without a graph
    - lam_path: method, lam, metrics, size
    - frontier: method, budget (max_models or max_latency), limit, metrics, size, latency; then
      shipped_size, shipped_latency and shipped_members, of the model that a run with that limit saves
    - latency: method, latency
    - final: method, size, latency, of the fit on all rows of each method that can ship
    - bags: method, rate, count, metrics, size
    - terms: output, term, coefficient, importance, share, of `formula`
    - calibration: method, predicted, observed, rows; test rows in bins of the probability of the positive
      class, of the likeliest class, or of the predicted value
    - confusion, classes, thresholds, residuals: see `evaluation.mistakes`
    - coverage: level, group ("all", or a fifth of the test rows by width), coverage, width, rows
    - failures: model, reason
    """

    task: str
    target: str
    classes: list[Any]
    rows: int
    folds: int
    metric: str
    verdict: Verdict
    tables: dict[str, Rows]
    formula: str | None
    formula_method: str | None
    notes: list[str]
    versions: dict[str, str]
    effects: FormulaEffects | None = None
