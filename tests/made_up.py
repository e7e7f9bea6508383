"""Findings with awkward names and every table, for the tests of the figures and the report."""

import math
from dataclasses import replace

import numpy as np

from secateur.evaluation import mistakes
from secateur.evaluation.findings import BestSingle, Findings, Verdict
from secateur.explain.drivers import Drivers
from secateur.explain.effects import EffectPoint
from secateur.explain.importance import ColumnImportance
from secateur.figures.catalogue import charts_of
from secateur.grafting.effects import EffectAxis, EffectCurve, EffectMap, FormulaEffects, SizeScore
from secateur.report.results import Result, SavedModel
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import METRICS
from secateur.shipping.latency import Latency

LONG_TERM = "[PaymentMethod = Bank transfer (automatic)] * [InternetService = Fiber optic]"
TERMS = ["<b>bold</b>", r"$\x$", "_under", "日本語", "bell\x07", "long " * 60, "w" * 90, LONG_TERM]
MEMBERS = {"knn(<k>)": ("knn", 0.25), "own._Own(" + "a_long_parameter=1," * 6 + ")": ("own._Own", 0.75)}
CLASSES = {
    "binary": ["no", "yes"],
    "multiclass": [f"The class called {c}" for c in "ABCDEFG"],
    "regression": [],
}
SAVED = SavedModel(Latency(row=55.0, batch=12.0), {})
VERDICT = Verdict(
    method="rse-soft",
    score=0.1,
    interval=(0.08, 0.12),
    lead=0.02,
    lead_interval=(0.01, 0.03),
    chosen=["rse-soft"] * 2,
    size=2,
    latency=10.0,
    pool_size=40,
    pool_latency=80.0,
    threshold=0.5,
    settings={"lam": 4.0},
    best_single=BestSingle("knn(<k>)", 2.0),
    beats_constant=True,
)


def make_result(dataset="data", findings=None, saved=SAVED, **variant):
    findings = findings or make_findings()
    name = "_".join(map(str, [dataset, *variant.values()]))
    return Result(name, {"dataset": dataset, **variant}, findings, saved, make_drivers(findings))


def make_charts(findings):
    return charts_of(findings, make_drivers(findings))


def make_drivers(findings):
    columns = {
        "income": ("number", [1e4, 5e4, 2.5e5, None]),
        "a column with a long name " * 3: ("category", ["Bank transfer (automatic)", "<i>", None]),
        "signed": ("date", ["2024-01-05", "2024-03-01", "2024-11-30T12:00:00"]),
        "born": ("date", ["1950-06-01", "1999-01-01"]),
    }
    labels = findings.classes[1:] if findings.task == "binary" else findings.classes or [None]
    effects = [
        EffectPoint(column, kind, value, 0.1, label, (place + 1) / (5 + number))
        for column, (kind, values) in columns.items()
        for place, value in enumerate(values)
        for number, label in enumerate(labels)
    ]
    importance = [
        ColumnImportance(column, size, size - 0.015, size + 0.015)
        for column, size in zip(columns, (0.08, 0.02, 0.01, -0.001), strict=True)
    ]
    return Drivers(importance, effects, findings.metric, 100, refitted=True)


def make_findings(
    rse=True, grafting=True, folds=2, lams=(1.0, 4.0, math.inf), task="binary", terms=TERMS, **changes
):
    metric = changes.pop("metric", "rmse" if task == "regression" else "error")
    metrics = [name for name, each in METRICS.items() if each.task == METRICS[metric].task]

    def scored(score, size, **head):
        sd = 0.01 if folds > 1 else math.nan
        scores = dict.fromkeys(metrics, score) | {f"{name}_sd": sd for name in metrics}
        return {**head, **scores, "size": size, "size_sd": sd}

    shipping = ["rse-soft", "greedy", "best-single"] * rse + ["grafting", "grafting-features"] * grafting
    scores = {"constant": 0.5} | {method: 0.1 + place / 50 for place, method in enumerate(shipping)}
    tables = {
        "summary": [scored(score, 3.5, method=method) for method, score in scores.items()],
        "folds": [
            scored(score + fold / 100, 2, fold=str(fold), method=method, threshold=0.5)
            for method, score in scores.items()
            for fold in range(folds)
        ],
        "latency": [{"method": method, "latency": 17.0} for method in shipping],
        "final": [{"method": method, "size": 2, "latency": 10.0} for method in shipping],
        "calibration": [{"method": shipping[0], "predicted": p, "observed": p * p} for p in (0.1, 0.5, 0.9)],
        **_mistakes(CLASSES[task], metric),
        **(_pool_tables(scored, folds, lams) if rse else {}),
        **(_formula_tables(scored, terms) if grafting else {}),
    }
    no_pool = dict.fromkeys(("lead", "lead_interval", "pool_size", "pool_latency", "best_single"))
    findings = Findings(
        task=task,
        target="y",
        classes=CLASSES[task],
        rows=100,
        folds=folds,
        metric=metric,
        verdict=VERDICT if rse else replace(VERDICT, method="grafting", chosen=["grafting"], **no_pool),
        tables=tables,
        formula="\n".join(["score = 1", *(f"    + 2 * {term}" for term in terms)]) if grafting else None,
        formula_method="grafting" if grafting else None,
        effects=_effects() if grafting and terms else None,
        notes=[],
        versions={"python": "3.11"},
    )
    return replace(findings, **changes)


def _mistakes(classes, metric):
    random = np.random.default_rng(0)
    guess, weight = random.random(200), np.ones(200)
    if not classes:
        labels = Labels(1e6 * (guess + random.normal(0, 0.1, 200)), weight, 0)
        coverage = [
            {"level": level, "group": group, "coverage": level - 0.013, "width": 3e5, "rows": 40}
            for level in (0.8, 0.9)
            for group in ("all", 1, 2, 3, 4, 5)
        ]
        return {"residuals": mistakes.residuals(labels, 1e6 * guess), "coverage": coverage}
    labels = Labels(random.binomial(len(classes) - 1, guess), weight, len(classes))
    answers = (guess * len(classes)).astype(int)
    tables = {
        "confusion": mistakes.confusion(labels, answers, classes),
        "classes": mistakes.by_class(labels, answers, classes),
    }
    if len(classes) == 2:
        tables["thresholds"] = mistakes.by_threshold(labels, guess[:, None], 0.5, METRICS[metric])
    return tables


def _pool_tables(scored, folds, lams):
    members = [
        {"method": "rse-soft", "model": model, "family": family, "weight": weight}
        for model, (family, weight) in MEMBERS.items()
    ]
    # The limit, the score, and the members and time that it ships.
    limits = [
        ("max_models", 1, 0.15, ["knn(<k>)"], 2.0),
        ("max_models", 2, 0.1, list(MEMBERS), 10.0),
        ("max_latency", 0.75, 0.102, ["linear()", "tree()"], 0.7),
        ("max_latency", 1.5, 0.102, ["tree()", "linear()"], 0.7),
    ]
    frontier = [
        scored(score, 9.5, method="rse-soft", budget=budget, limit=limit, latency=99.0)
        | {"shipped_size": len(names), "shipped_latency": time, "shipped_members": "; ".join(names)}
        for budget, limit, score, names, time in limits
    ]
    return {
        "weights": [{"fold": fold, **row} for fold in [*map(str, range(folds)), "final"] for row in members],
        "weight_path": [{"lam": lam, **member} for lam in lams for member in members],
        "lam_path": [scored(0.1, 2, method="rse-soft", lam=lam) for lam in lams],
        "frontier": frontier,
    }


def _effects():
    """Income adds a millionth of itself, and kind n adds n / 10. Together they add the product of those."""
    income = EffectAxis("income", np.linspace(0, 250_000, 26), (), np.full(26, 1 / 26))
    kind = EffectAxis("kind", None, tuple(f"Kind number {n}" for n in range(20)), np.full(20, 0.05))
    by_income, by_kind = income.numbers / 1e6, np.arange(20) / 10
    return FormulaEffects(
        curves=(
            EffectCurve(kind, "yes", by_kind, None, 2.0),
            EffectCurve(income, "yes", by_income, -0.5, 1.0),
        ),
        maps=(
            EffectMap(income, kind, "yes", np.outer(by_income, by_kind), 1.0),
            EffectMap(kind, kind, "yes", -np.outer(by_kind, by_kind) / 10, 0.5),
        ),
        sizes=tuple(SizeScore(terms, 0.3 + 1 / (3 + terms)) for terms in (0, 1, 5, 20, 100)),
        size_metric="log_loss",
        terms=20,
    )


def _formula_tables(scored, terms):
    return {
        "bags": [
            scored(rate / count, 3, method=method, rate=rate, count=count)
            for method in ("grafting-rows", "grafting-features")
            for rate in (0.5, 0.9)
            for count in (1, 5)
        ],
        "terms": [
            {"output": "yes", "term": term, "coefficient": (-1) ** place, "importance": place + 1.0}
            for place, term in enumerate(terms)
        ],
    }
