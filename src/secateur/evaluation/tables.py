"""The rows of each table in `Findings.tables`, from the outcomes and their scores."""

from collections.abc import Sequence

import numpy as np

from secateur.evaluation.findings import Rows
from secateur.evaluation.outcome import Outcome
from secateur.evaluation.scores import Scorer
from secateur.methods.catalogue import METHODS
from secateur.split.folds import FINAL


def by_method(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.method, []).append(outcome)
    return groups


def folds_table(scorer: Scorer, tested: Sequence[Outcome]) -> Rows:
    rows = []
    for outcome in tested:
        row = {"fold": outcome.split, "method": outcome.method, **scorer.scores(outcome)}
        row |= {tag: outcome.fit.tags.get(tag, np.nan) for tag in ("lam", "rate", "count")}
        if scorer.dataset.classes == 2:
            row["threshold"] = outcome.fit.decision.threshold
        rows.append(row)
    return rows


def latency_table(tested: Sequence[Outcome]) -> Rows:
    means = {name: np.mean([each.fit.latency for each in own]) for name, own in by_method(tested).items()}
    return [{"method": name, "latency": float(mean)} for name, mean in means.items() if not np.isnan(mean)]


def final_table(outcomes: Sequence[Outcome]) -> Rows:
    """What each method that can ship would save."""
    final = [outcome for outcome in outcomes if outcome.split == FINAL]
    return [{"method": each.method, "size": each.fit.size, "latency": each.fit.latency} for each in final]


def weights_table(outcomes: Sequence[Outcome]) -> Rows:
    """Of the methods that can ship: the others use the whole pool."""
    return [
        {"fold": outcome.split, "method": outcome.method, **vars(share)}
        for outcome in outcomes
        if METHODS[outcome.method].ships
        for share in outcome.fit.shares
    ]


def curve_tables(scorer: Scorer, curves: dict[str, list[Outcome]]) -> dict[str, Rows]:
    """Each point's test scores. The final split's own points say what would ship."""
    tables, final = {}, {}
    for name, points in curves.items():
        tested = [point for point in points if point.split != FINAL]
        final[name] = [point for point in points if point.split == FINAL]
        tables[name] = scorer.summary(tested, tagged=True, latency=name == "frontier")
    if "lam_path" in final:
        tables["weight_path"] = [
            {"method": point.method, **point.fit.tags, **vars(share)}
            for point in final["lam_path"]
            for share in point.fit.shares
        ]
    if "frontier" in final:
        tables["frontier"] = _with_shipped(tables["frontier"], final["frontier"])
    return tables


def _with_shipped(rows: Rows, final: list[Outcome]) -> Rows:
    fits = {(point.fit.tags["budget"], point.fit.tags["limit"]): point.fit for point in final}
    return [
        row
        | {
            "shipped_size": fit.size,
            "shipped_latency": fit.latency,
            "shipped_members": "; ".join(share.model for share in fit.shares),
        }
        for row in rows
        if (fit := fits.get((row["budget"], row["limit"])))
    ]
