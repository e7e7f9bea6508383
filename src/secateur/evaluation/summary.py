"""From the stages' trials to findings, and the outcome to ship."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from secateur.evaluation import tables as tabulate
from secateur.evaluation.findings import BestSingle, Findings, Rows, Verdict
from secateur.evaluation.mistakes import mistake_tables
from secateur.evaluation.outcome import Outcome, Trials
from secateur.evaluation.predictions import coverage_table, fold_bounds, predictions_table
from secateur.evaluation.scores import Scorer
from secateur.methods.catalogue import METHODS
from secateur.methods.choice import choose
from secateur.methods.contract import Evidence, NewRows, metric_of
from secateur.methods.ensembles import pool_costs
from secateur.methods.settings import ChoiceSettings
from secateur.pool.matrix import Pool
from secateur.scoring.metrics import rare_class
from secateur.split.dataset import Dataset
from secateur.split.folds import FINAL
from secateur.versions import library_versions

# The methods whose calibration is shown, beside the shipped one's.
CALIBRATED = ("best-single", "greedy", "rse-soft", "grafting")
RECALLS = (
    "Equal rows agreed on their target more than the blend expected. So the model also recalls its training "
    "rows, and a new row that equals some of them leans towards their target."
)
HURRIED = (
    "The time limit is short for a table of this size, so the run kept to what its model needs: "
    "no graph, no table of faster models, and no formula unless it ships."
)


@dataclass(frozen=True)
class Assessment:
    """`shipped` is the final split's outcome to save, and `predictions` has a line for each test row."""

    findings: Findings
    shipped: Outcome
    predictions: pd.DataFrame


def evaluate(dataset: Dataset, stages: list[Trials], settings: ChoiceSettings) -> Assessment:
    evidence, own = {}, Trials()
    for split in dataset.folds.splits:
        view = dataset.view(split)
        evidence[split.name] = Evidence(view, metric_of(view, settings.goal))
        own.run("evaluate", split, evidence[split.name], NewRows(dataset.X[dataset.folds.rows(split.test)]))
    outcomes = [outcome for trials in (own, *stages) for outcome in trials.outcomes]
    outcomes.sort(key=lambda outcome: list(METHODS).index(outcome.method))
    *chosen, shipped = (
        _chosen(evidence[name], [outcome for outcome in outcomes if outcome.split == name], settings.ship)
        for name in evidence
    )
    bounds = {} if dataset.classes else fold_bounds(dataset, chosen)

    # Every choice has now been made, and only now are test labels read.
    scorer = Scorer(dataset, evidence[FINAL].metric)
    pool = next((trials.pool for trials in stages if trials.pool), None)
    tables = _tables(scorer, outcomes, shipped, stages, pool)
    tables |= mistake_tables(scorer, chosen, shipped)
    tables["coverage"] = coverage_table(dataset, bounds)
    formula, text, effects = _best_formula(evidence[FINAL], outcomes, shipped), None, None
    if formula:
        text, tables["terms"] = formula.fit.design.spell(dataset.schema, dataset.target)
        effects = formula.fit.design.effects(evidence[FINAL].view, dataset.target)
    notes = [
        *dataset.notes,
        *_metric_notes(dataset, evidence[FINAL], settings),
        *(pool.notes if pool else ()),
        *([HURRIED] if settings.hurried else []),
        *([RECALLS] if shipped.fit.recall else []),
    ]
    notes += dict.fromkeys(note for outcome in outcomes for note in outcome.fit.notes)
    findings = Findings(
        task=dataset.target.task,
        target=dataset.target.name,
        classes=dataset.target.classes,
        rows=len(dataset.y),
        folds=len(chosen),
        metric=scorer.metric.name,
        verdict=_verdict(scorer, outcomes, chosen, shipped, pool),
        tables=tables,
        formula=text,
        effects=effects,
        formula_method=formula.method if formula else None,
        notes=notes,
        versions=library_versions(),
    )
    return Assessment(findings, shipped, predictions_table(dataset, chosen, bounds))


def _chosen(evidence: Evidence, outcomes: Sequence[Outcome], ship: str) -> Outcome:
    name = choose(evidence, {outcome.method: outcome.fit for outcome in outcomes}, ship)
    return next(outcome for outcome in outcomes if outcome.method == name)


def _tables(
    scorer: Scorer, outcomes: list[Outcome], shipped: Outcome, stages: list[Trials], pool: Pool | None
) -> dict[str, Rows]:
    tested = [outcome for outcome in outcomes if outcome.split != FINAL]
    calibrated = [
        own for name, own in tabulate.by_method(tested).items() if name in (*CALIBRATED, shipped.method)
    ]
    curves = {name: points for trials in stages for name, points in trials.curves.items()}
    tables = {
        "summary": scorer.summary(tested),
        "folds": tabulate.folds_table(scorer, tested),
        "latency": tabulate.latency_table(tested),
        "final": tabulate.final_table(outcomes),
        "calibration": [row for own in calibrated for row in scorer.calibration(own)],
        **tabulate.curve_tables(scorer, curves),
    }
    if pool:
        tables["weights"] = tabulate.weights_table(outcomes)
        tables["failures"] = [{"model": name, "reason": reason} for name, reason in pool.failures.items()]
    return tables


def _verdict(
    scorer: Scorer, outcomes: list[Outcome], chosen: list[Outcome], shipped: Outcome, pool: Pool | None
) -> Verdict:
    tested = tabulate.by_method([outcome for outcome in outcomes if outcome.split != FINAL])
    final = {outcome.method: outcome.fit for outcome in outcomes if outcome.split == FINAL}
    score, interval = scorer.expectation(chosen)
    lead, lead_interval, best_single, pool_latency = None, None, None, None
    if pool:
        lead, lead_interval = scorer.lead(chosen, tested["best-single"])
        best_single = BestSingle(final["best-single"].shares[0].model, final["best-single"].latency)
        pool_latency = pool_costs(pool).total(np.ones(len(pool.members)))
    return Verdict(
        method=shipped.method,
        score=score,
        interval=interval,
        lead=lead,
        lead_interval=lead_interval,
        chosen=[outcome.method for outcome in chosen],
        size=shipped.fit.size,
        latency=shipped.fit.latency,
        pool_size=len(pool.members) if pool else None,
        pool_latency=pool_latency,
        threshold=shipped.fit.decision.threshold if scorer.dataset.classes == 2 else None,
        settings=shipped.fit.tags,
        best_single=best_single,
        beats_constant=scorer.beats(chosen, tested["constant"]),
    )


def _best_formula(evidence: Evidence, outcomes: list[Outcome], shipped: Outcome) -> Outcome | None:
    if METHODS[shipped.method].is_formula:
        return shipped
    formulas = [each for each in outcomes if each.split == FINAL and METHODS[each.method].is_formula]
    return _chosen(evidence, formulas, "auto") if formulas else None


def _metric_notes(dataset: Dataset, evidence: Evidence, settings: ChoiceSettings) -> list[str]:
    goal, labels = settings.goal, evidence.view.labels(evidence.view.rows)
    if goal.miss_cost is not None:
        return [f"A missed {dataset.target.classes[1]!r} costs as much as {goal.miss_cost:g} false alarms."]
    if goal.metric != "auto" or not labels.classes or (rare := rare_class(labels)) is None:
        return []
    share = labels.totals[rare] / labels.weight.sum()
    return [
        f"Only {share:.1%} of the rows are {dataset.target.classes[rare]!r}, "
        f"so a model that never says so has a low error. The metric is therefore {evidence.metric.label}, "
        "and the decision rule is set to find that class. Set `metric` or `miss_cost` to choose otherwise."
    ]
