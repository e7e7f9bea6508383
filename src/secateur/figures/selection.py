"""Charts of the pruned pool."""

import math

import numpy as np

from secateur.evaluation.findings import Findings, Rows
from secateur.figures import scales
from secateur.figures.chart import Chart, Line, Mark, Plot, Scale, Strip
from secateur.figures.series import bar, column, curve, grouped, level, strip_plot
from secateur.figures.style import VERMILION, family_look, family_name, method_look, metric_label

LIMIT_UNITS = {"max_models": "members", "max_latency": "µs a row"}


def lam_path(findings: Findings) -> Chart:
    if not (paths := _paths(findings.tables.get("lam_path", []))):
        return []
    x, places = _lam_scale(findings.tables["lam_path"])
    scores: list[Mark] = []
    sizes: list[Mark] = []
    for method, rows in paths.items():
        at = [places[row["lam"]] for row in rows]
        scores += curve(at, rows, findings.metric, method_look(method), method)
        sizes += curve(at, rows, "size", method_look(method), method)
    return [
        Plot("", x, scales.upward(metric_label(findings.metric), scores), scores),
        Plot("", x, scales.upward("Members", sizes, 0, whole=True), sizes),
    ]


def weight_path(findings: Findings) -> Chart:
    chart: Chart = []
    for method, rows in _paths(findings.tables.get("weight_path", [])).items():
        x, places = _lam_scale(rows)
        marks = []
        for family, members in sorted(grouped(rows, "family").items()):
            # One line per family, broken between its members, draws far faster than a line per member.
            at: list[float] = []
            weights: list[float] = []
            for member in grouped(members, "model").values():
                by_lam = {row["lam"]: row["weight"] for row in member}
                at += [*places.values(), np.nan]
                weights += [*(by_lam.get(lam, 0) for lam in places), np.nan]
            marks.append(Line(at, weights, family_look(family), family_name(family)))
        chart.append(Plot(method, x, scales.upward("Weight of each member", marks, 0), marks))
    return chart


def families(findings: Findings) -> Chart:
    """Of the methods that weigh their members. One that takes a lone model or an equal vote says little."""
    tested = [row for row in findings.tables.get("weights", []) if row["fold"] != "final"]
    methods = grouped(tested, "method")
    methods = {name: rows for name, rows in methods.items() if _weighs(rows)} or methods
    if not methods:
        return []
    by_family = grouped([row for rows in methods.values() for row in rows], "family")
    counts, weights, height = [], [], 0.84 / len(methods)
    for family in sorted(by_family, key=lambda family: -column(by_family[family], "weight").sum()):
        count_bars, weight_bars = [], []
        for index, method in enumerate(methods):
            own = column(grouped(by_family[family], "method").get(method, []), "weight")
            colour, top = method_look(method).colour, 0.92 - index * height
            count_bars.append(bar(len(own) / findings.folds, colour, method, top - height, top))
            weight_bars.append(bar(own.sum() / findings.folds, colour, method, top - height, top))
        counts.append(Strip(family_name(family), count_bars))
        weights.append(Strip(family_name(family), weight_bars))
    return [strip_plot("", "Mean members", counts), strip_plot("", "Mean total weight", weights)]


def frontier(findings: Findings) -> Chart:
    if findings.verdict.pool_size == 1:
        return []
    chart: Chart = []
    for budget, rows in grouped(findings.tables.get("frontier", []), "budget").items():
        limits, method = column(rows, "limit"), rows[0]["method"]
        x = scales.logarithmic(f"{budget} ({LIMIT_UNITS[budget]})", limits)
        marks = curve(np.log(limits), rows, findings.metric, method_look(method), f"{method} under the limit")
        marks.append(level(x, findings.verdict.score, VERMILION, "the shipped model"))
        chart.append(Plot("", x, scales.upward(metric_label(findings.metric), marks), marks))
    return chart


def _weighs(members: Rows) -> bool:
    return any(np.ptp(column(rows, "weight")) > 0 for rows in grouped(members, "fold").values())


def _paths(rows: Rows) -> dict[str, Rows]:
    """By method, without those solved at one lam only."""
    return {method: path for method, path in grouped(rows, "method").items() if len(grouped(path, "lam")) > 1}


def _lam_scale(rows: Rows) -> tuple[Scale, dict[float, float]]:
    """A log axis of lam with infinity a step past its end, and each lam's place on it, in order."""
    places = {lam: math.log(lam) for lam in sorted(grouped(rows, "lam")) if lam < math.inf}
    ticks = {place: scales.short(lam) for lam, place in places.items()}
    if all(row["lam"] < math.inf for row in rows):
        return scales.labelled("lam", ticks), places
    places[math.inf] = max(ticks) + ((max(ticks) - min(ticks)) / 5 or 1)
    return scales.labelled("lam (∞: no graph)", ticks | {places[math.inf]: "∞"}), places
