"""From the branches' outcomes to findings, and the outcome to ship."""

from typing import Any

import numpy as np

from secateur.evaluation.choice import choose
from secateur.evaluation.findings import Findings, Verdict
from secateur.evaluation.outcome import Branch, Outcome
from secateur.evaluation.scores import Scorer
from secateur.scoring.metrics import resolve_metric
from secateur.split.dataset import Dataset
from secateur.versions import library_versions

ORDER = ("best-single", "average-all", "greedy", "stacking", "rse", "rse-w", "rse-soft",
         "grafting", "grafting-rows", "grafting-features")  # fmt: skip
CALIBRATED = ("best-single", "greedy", "rse-soft", "grafting")


def evaluate(dataset: Dataset, branches: list[Branch], metric: str, ship: str) -> tuple[Findings, Outcome]:
    metric, scorer = resolve_metric(metric, dataset.classes), Scorer(dataset)
    outcomes = [outcome for branch in branches for outcome in branch.outcomes]
    outcomes.sort(key=lambda outcome: ORDER.index(outcome.method) if outcome.method in ORDER else len(ORDER))
    tested, final = ([o for o in outcomes if (o.split == "final") == wanted] for wanted in (False, True))
    *chosen, shipped = (
        choose(dataset, [o for o in outcomes if o.split == split.name], metric, ship)
        for split in dataset.folds.splits
    )
    by_method = {outcome.method: [o for o in tested if o.method == outcome.method] for outcome in tested}
    binary = dataset.classes == 2

    tables = {name: rows for branch in branches for name, rows in branch.tables.items()}
    tables["summary"] = scorer.summary(tested)
    tables["folds"] = [
        {"fold": o.split, "method": o.method, **scorer.scores(o)}
        | {tag: o.tags.get(tag, np.nan) for tag in ("lam", "rate", "count")}
        | ({"threshold": o.decision.threshold} if binary else {})
        for o in tested
    ]
    tables["latency"] = [
        {"method": method, "latency": float(np.mean([o.latency for o in each]))}
        for method, each in by_method.items()
        if not np.isnan(each[0].latency)
    ]
    for name, points in (curve for branch in branches for curve in branch.curves.items()):
        tables[name] = scorer.summary(points, tagged=True, latency=name == "frontier")
    shown = [method for method in by_method if method in (*CALIBRATED, shipped.method)]
    tables["calibration"] = [row for method in shown for row in scorer.calibration(by_method[method])]

    facts = {name: fact for branch in branches for name, fact in branch.facts.items()}
    score, interval = scorer.expectation(metric, chosen)
    lead, lead_interval = scorer.lead(metric, chosen, by_method["best-single"]) if facts else (None, None)
    verdict = Verdict(
        shipped.method, score, interval, lead, lead_interval, [outcome.method for outcome in chosen],
        int(shipped.size), shipped.latency, facts.get("pool_size"), facts.get("pool_latency"),
        shipped.decision.threshold if binary else None, shipped.tags,
    )  # fmt: skip
    target, formula = dataset.about["target"], _best_formula(dataset, final, shipped, metric)
    text = None
    if formula:
        text, tables["terms"] = _spell(dataset, *formula.design)
    notes = [*dataset.about["notes"], *(note for branch in branches for note in branch.notes)]
    findings = Findings(
        target["task"], target["name"], target["classes"], len(dataset.y), len(chosen), metric, verdict,
        tables, text, formula.method if formula else None, notes, library_versions(),
    )  # fmt: skip
    return findings, shipped


def _best_formula(dataset: Dataset, final: list[Outcome], shipped: Outcome, metric: str) -> Outcome | None:
    if shipped.method.startswith("grafting"):
        return shipped
    formulas = [outcome for outcome in final if outcome.method.startswith("grafting")]
    return choose(dataset, formulas, metric, "auto") if formulas else None


def _spell(dataset: Dataset, preprocessor: Any, formula: Any) -> tuple[str, list[dict[str, Any]]]:
    names = preprocessor.names(dataset.about["names"], dict(dataset.about["categories"]))
    labels = dataset.about["target"]["classes"] or None
    gaps = [preprocessor.numeric.index(column) for column in preprocessor.gaps]
    fills = [f"An empty {names[at]} counts as {preprocessor.fill[at]:.6g}." for at in gaps]
    return "\n".join([formula.text(names, labels), *fills]), formula.table(names, labels)
