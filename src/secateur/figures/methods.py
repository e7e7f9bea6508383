"""Figures that compare methods."""

from secateur.evaluation.findings import Findings
from secateur.figures.series import column, grouped
from secateur.figures.sheet import Sheet, shorten
from secateur.figures.style import GREY, direction, method_look, metric_label


def methods(sheet: Sheet, findings: Findings) -> None:
    summary, metric = findings.tables["summary"], findings.metric
    folds = grouped(findings.tables["folds"], "method")
    scores, sizes = sheet.rows([row["method"] for row in summary], (2, 1))
    for y, row in enumerate(summary):
        look = method_look(row["method"])
        if findings.folds > 1:
            mean, sd, each = row[metric], row[f"{metric}_sd"], column(folds[row["method"]], metric)
            scores.plot(each, [y + 0.3] * len(each), "|", color=look["color"], alpha=0.6)
            scores.plot([mean - sd, mean + sd], [y, y], color=look["color"])
        scores.plot(row[metric], y, **look)
        if row["method"] == findings.verdict.method:
            scores.get_yticklabels()[y].set_fontweight("bold")
            sheet.key("shipped", scores.axhspan(y - 0.5, y + 0.5, color="#FFF3C4", linewidth=0, zorder=0))
    if findings.folds > 1:
        sheet.key("mean ± sd", scores.plot([], [], "o-", color=GREY)[0])
        sheet.key("one fold", scores.plot([], [], "|", color=GREY)[0])
    scores.set_xlabel(f"{metric_label(metric)}\n({direction(metric)})")
    size = column(summary, "size")
    bars = sizes.barh(range(len(size)), size, 0.6, color=[method_look(r["method"])["color"] for r in summary])
    sizes.bar_label(bars, [f"{round(value, 1):g}" for value in size], padding=2)
    sizes.set(xlabel="Size\n(models or terms)", xlim=(0, 1.35 * max(size.max(), 1)), xticks=[])


def calibration(sheet: Sheet, findings: Findings) -> None:
    if not (rows := findings.tables.get("calibration")):
        return
    plain, gaps = sheet.panels(2)
    for method, bins in grouped(rows, "method").items():
        predicted, observed = column(bins, "predicted"), column(bins, "observed")
        look = method_look(method)
        sheet.key(method, plain.plot(predicted, observed, **look)[0])
        gaps.plot(predicted, observed - predicted, **look)
    span = column(rows, "predicted").min(), column(rows, "predicted").max()
    sheet.key("perfect", plain.plot(span, span, "--", color=GREY, zorder=1)[0])
    gaps.axhline(0, linestyle="--", color=GREY, zorder=1)
    if findings.task == "regression":
        across, up = f"Predicted {shorten(findings.target, 10)}", "Observed mean"
    elif findings.task == "binary":
        across, up = f"Predicted P({shorten(findings.classes[1], 8)})", "Observed share"
    else:
        across, up = "Predicted P(likeliest class)", "Share correct"
    plain.set(xlabel=across, ylabel=up)
    gaps.set(xlabel=across, ylabel="Observed less predicted")
    for axes in (plain, gaps):
        axes.locator_params(axis="x", nbins=3 if findings.task == "regression" else 5)
