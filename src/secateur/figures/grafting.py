"""Figures of the formulas."""

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from secateur.evaluation.findings import Findings
from secateur.figures.series import column, grouped
from secateur.figures.sheet import Sheet
from secateur.figures.style import BLUE, MARKERS, VERMILION, method_look, metric_label

TOP_TERMS = 15


def bags(sheet: Sheet, findings: Findings, method: str) -> None:
    """Oi and Ninomiya's figures 2 and 3."""
    rates = grouped([row for row in findings.tables.get("bags", []) if row["method"] == method], "rate")
    if not rates:
        return
    if findings.task == "regression":
        name, offset, factor, label = findings.metric, 0, 1, metric_label(findings.metric)
    else:
        name, offset, factor, label = "error", 100, -100, "Test accuracy (%)"
    (axes,) = sheet.panels()
    for index, (rate, rows) in enumerate(sorted(rates.items())):
        (line,) = axes.plot(
            column(rows, "count"),
            offset + factor * column(rows, name),
            color=colormaps["viridis"](0.85 * index / max(len(rates) - 1, 1)),
            marker=MARKERS[index % len(MARKERS)],
        )
        sheet.key(f"{100 * rate:g}% removed", line)
    (plain,) = grouped(findings.tables["summary"], "method")["grafting"]
    colour = method_look("grafting")["color"]
    sheet.key("plain grafting", axes.axhline(offset + factor * plain[name], color=colour, linestyle="--"))
    axes.set(title=method, xlabel="Bags averaged", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def terms(sheet: Sheet, findings: Findings) -> None:
    if not (rows := findings.tables.get("terms")):
        return
    top = sorted(rows, key=lambda row: -row["importance"])[:TOP_TERMS]
    (axes,) = sheet.rows(
        [f"{r['output']}: {r['term']}" if findings.task == "multiclass" else r["term"] for r in top]
    )
    importance, positive = column(top, "importance"), column(top, "coefficient") > 0
    for label, chosen, colour in (("positive", positive, BLUE), ("negative", ~positive, VERMILION)):
        if chosen.any():
            bars = axes.barh(np.flatnonzero(chosen), importance[chosen], 0.65, color=colour)
            sheet.key(f"{label} coefficient", bars)
    axes.set_xlabel(f"Importance\n(top {len(top)} of {len(rows):,} terms)")
