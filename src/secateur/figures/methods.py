"""Charts that compare methods."""

from collections.abc import Mapping

import numpy as np

from secateur.evaluation.findings import Findings
from secateur.figures import scales
from secateur.figures.chart import Area, Chart, Line, Look, Mark, Plot, Strip, StripPlot
from secateur.figures.series import column, dot, grouped, level, strip_plot, whisker
from secateur.figures.style import BLUE, GREY, method_look, metric_label


def methods(findings: Findings) -> Chart:
    metric, folds = findings.metric, grouped(findings.tables["folds"], "method")
    rows, label, costs = findings.tables["summary"], metric_label(metric), method_costs(findings)
    if (far := _far_constant(findings)) is not None:
        rows = [row for row in rows if row["method"] != "constant"]
        label += f"; constant is off the scale, at {scales.short(far)}"
    strips = []
    for row in rows:
        method, mean, sd = row["method"], row[metric], row[f"{metric}_sd"]
        look, marks = method_look(method), []
        if findings.folds > 1:
            each = column(folds[method], metric)
            marks.append(whisker(mean - sd, mean + sd, look.colour, "± sd over folds"))
            marks.append(Line(each, [0.2] * len(each), Look(GREY, "|", "none"), "one fold"))
        size, shipped = f"size {costs[method][0]:,.0f}", method == findings.verdict.method
        strips.append(Strip(method, [*marks, dot(mean, look)], size, shipped))
    return [strip_plot("", label, strips)]


def method_costs(findings: Findings) -> dict[str, tuple[float, float | None]]:
    """Each method's size and microseconds: as it would ship, or else as means over the folds."""
    tables = findings.tables
    times = {row["method"]: row["latency"] for row in tables["latency"]}
    means = {row["method"]: (row["size"], times.get(row["method"])) for row in tables["summary"]}
    return means | {row["method"]: (row["size"], row["latency"]) for row in tables["final"]}


def calibration(findings: Findings) -> Chart:
    if not (rows := findings.tables.get("calibration")):
        return []
    if findings.task == "regression":
        across, up = f"Predicted {findings.target}", "Observed mean"
    elif findings.task == "binary":
        across, up = f"Predicted probability of {findings.classes[1]}", "Observed share"
    else:
        across, up = "Predicted probability of the likeliest class", "Share correct"
    x = scales.linear(across, column(rows, "predicted"))
    plain: list[Mark] = [Line([x.low, x.high], [x.low, x.high], Look(GREY, line="dashed"), "perfect")]
    gaps: list[Mark] = [level(x, 0, GREY)]
    for method, bins in grouped(rows, "method").items():
        predicted, observed = column(bins, "predicted"), column(bins, "observed")
        plain.append(Line(predicted, observed, method_look(method), method))
        gaps.append(Line(predicted, observed - predicted, method_look(method)))
    return [
        Plot("", x, scales.upward(up, plain), plain),
        Plot("", x, scales.upward("Observed less predicted", gaps), gaps),
    ]


def critical_difference(ranks: Mapping[str, float], difference: float) -> Chart:
    """Demšar's diagram with a row per method, so that any number fits. `ranks` are means, best first."""
    best = min(ranks.values())
    reach = min(best + difference, len(ranks))
    near = Area([best, reach, reach, best], [0, 0, 1, 1], BLUE, "not told apart from the best", 0.14)
    strips = []
    for method, rank in ranks.items():
        low, high = max(rank - difference / 2, 1), min(rank + difference / 2, len(ranks))
        line = whisker(low, high, GREY, "half the critical difference each way")
        strips.append(Strip(method, [near, line, dot(rank, method_look(method))], f"{rank:.2f}"))
    return [StripPlot("", scales.linear("Mean rank (1 is best)", [1, len(ranks)], whole=True), strips)]


def _far_constant(findings: Findings) -> float | None:
    """The score of `constant`, if showing it would squeeze the other methods into under half of the axis."""
    scores = {row["method"]: row[findings.metric] for row in findings.tables["summary"]}
    others = column([row for row in findings.tables["folds"] if row["method"] != "constant"], findings.metric)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    return (
        scores["constant"] if max(low - scores["constant"], scores["constant"] - high) > high - low else None
    )
