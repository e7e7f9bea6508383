"""Figures of the pruned pool."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from secateur.evaluation.findings import Findings, Rows
from secateur.figures.series import column, curve, grouped, log_x
from secateur.figures.sheet import Sheet
from secateur.figures.style import family_look, family_name, method_look, metric_label

BY_FAMILY = ("greedy", "rse-w", "rse-soft")
REFERENCES = ("best-single", "greedy")
LAM_TICKS = 6


def lam_path(sheet: Sheet, findings: Findings) -> None:
    if not (paths := _paths(findings.tables.get("lam_path", []))):
        return
    scores, sizes = sheet.panels(2)
    for axes, name in ((scores, findings.metric), (sizes, "size")):
        places = _lam_axis(axes, findings.tables["lam_path"])
        for method, rows in paths.items():
            x = np.array([places[row["lam"]] for row in rows])
            sheet.key(method, curve(axes, x, rows, name, method_look(method)))
    if findings.folds > 1:
        _band_key(sheet, scores)
    scores.set_ylabel(metric_label(findings.metric))
    sizes.set(ylabel="Members", ylim=(0, None))
    sizes.locator_params(axis="y", integer=True)


def weight_path(sheet: Sheet, findings: Findings) -> None:
    if not (paths := _paths(findings.tables.get("weight_path", []))):
        return
    for axes, (method, rows) in zip(sheet.panels(len(paths)), paths.items(), strict=True):
        places = _lam_axis(axes, rows)
        for family, members in sorted(grouped(rows, "family").items()):
            # One line per family, broken between its members, draws far faster than a line per member.
            x, y, marked = [], [], []
            for member in grouped(members, "model").values():
                weights = {row["lam"]: row["weight"] for row in member}
                x += [*places.values(), np.nan]
                y += [*(weights.get(lam, 0) for lam in places), np.nan]
                marked += [*(lam in weights for lam in places), False]
            look = family_look(family)
            sheet.key(family_name(family), axes.plot(x, y, markevery=marked, linewidth=1, **look)[0])
        axes.set(title=method, ylabel="Weight of each member")


def families(sheet: Sheet, findings: Findings) -> None:
    rows = [
        r for r in findings.tables.get("weights", []) if r["fold"] != "final" and r["method"] in BY_FAMILY
    ]
    if not rows:
        return
    totals = {family: column(each, "weight").sum() for family, each in grouped(rows, "family").items()}
    names, methods = sorted(totals, key=lambda family: -totals[family]), grouped(rows, "method")
    counts, weights = sheet.rows([family_name(name) for name in names], (1, 1), 0.7 * len(methods) + 0.5)
    height = 0.8 / len(methods)
    for index, (method, members) in enumerate(methods.items()):
        y, colour = np.arange(len(names)) - 0.4 + height * (index + 0.5), method_look(method)["color"]
        each = [column(grouped(members, "family").get(name, []), "weight") for name in names]
        sheet.key(method, counts.barh(y, [len(w) / findings.folds for w in each], height, color=colour))
        weights.barh(y, [w.sum() / findings.folds for w in each], height, color=colour)
    counts.set_xlabel("Mean members")
    weights.set_xlabel("Mean total weight")


def frontier(sheet: Sheet, findings: Findings) -> None:
    budgets, metric = grouped(findings.tables.get("frontier", []), "budget"), findings.metric
    if not budgets or findings.verdict.pool_size == 1:
        return
    latency = {row["method"]: row["latency"] for row in findings.tables["latency"]}
    references = [
        r | {"latency": latency[r["method"]]} for r in findings.tables["summary"] if r["method"] in REFERENCES
    ]
    for axes, (budget, rows) in zip(sheet.panels(len(budgets)), budgets.items(), strict=True):
        cost = "size" if budget == "max_models" else "latency"
        sheet.key("rse-soft, limited", curve(axes, column(rows, cost), rows, metric, method_look("rse-soft")))
        for row in references:
            look = method_look(row["method"])
            axes.axhline(row[metric], color=look["color"], linestyle=":", linewidth=1)
            sheet.key(row["method"], axes.plot(row[cost], row[metric], linestyle=":", **look)[0])
        axes.set_title(f"Limited by {budget}")
        axes.set_ylabel(metric_label(metric))
        if cost == "size":
            axes.set_xlabel("Members")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        else:
            axes.set_xlabel("Prediction time (µs a row)")
            if column(rows + references, cost).min() > 0:
                log_x(axes)
    if findings.folds > 1:
        _band_key(sheet, axes)


def _band_key(sheet: Sheet, axes: Axes) -> None:
    sheet.key("± sd over folds", axes.fill([], [], color="black", alpha=0.12, linewidth=0)[0])


def _paths(rows: Rows) -> dict[str, Rows]:
    """By method, without those solved at one lam only."""
    return {method: path for method, path in grouped(rows, "method").items() if len(grouped(path, "lam")) > 1}


def _lam_axis(axes: Axes, rows: Rows) -> dict[float, float]:
    """Label a log axis of lam, with infinity a step past its end. Returns each lam's place, in order."""
    places = {lam: math.log(lam) for lam in sorted(grouped(rows, "lam")) if lam < math.inf}
    step = (max(places.values()) - min(places.values())) / LAM_TICKS or 1
    ticks: dict[float, str] = {}
    for lam, place in places.items():
        if not ticks or place - max(ticks) >= 0.14 * len(f"{lam:.3g}") * step + 0.4 * step:
            ticks[place] = f"{lam:.3g}"
    if any(row["lam"] == math.inf for row in rows):
        places[math.inf] = max(places.values()) + 1.3 * step
        ticks[places[math.inf]] = "∞"
        axes.axvline(places[math.inf] - 0.65 * step, color="#BBBBBB", linestyle=":", linewidth=1)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlabel("lam (∞: no graph)" if math.inf in places else "lam")
    return places
