"""Charts of the formulas."""

from secateur.evaluation.findings import Findings
from secateur.figures import scales
from secateur.figures.chart import Chart, Line, Mark, Plot, Strip
from secateur.figures.series import bar, column, grouped, level, strip_plot
from secateur.figures.style import BLUE, GREY, VERMILION, metric_label, series_look

TOP_TERMS = 15


def bags(findings: Findings, method: str) -> Chart:
    """Oi and Ninomiya's figures 2 and 3, in the run's metric."""
    rows = grouped(findings.tables.get("bags", []), "method").get(method)
    if not rows:
        return []
    x = scales.linear("Bags averaged", column(rows, "count"), whole=True)
    marks: list[Mark] = [
        Line(
            column(own, "count"), column(own, findings.metric), series_look(index), f"{100 * rate:g}% removed"
        )
        for index, (rate, own) in enumerate(sorted(grouped(rows, "rate").items()))
    ]
    summary = grouped(findings.tables["summary"], "method")
    # Both modes are listed where the main formula may have bends, which bags lack.
    alike = {"grafting-batch", "grafting-online"} <= set(summary)
    name, label = (
        ("grafting-batch", "one formula without bends") if alike else ("grafting", "the main formula")
    )
    marks.append(level(x, summary[name][0][findings.metric], GREY, label))
    return [Plot(method, x, scales.upward(metric_label(findings.metric), marks), marks)]


def terms(findings: Findings) -> Chart:
    if not (rows := findings.tables.get("terms")):
        return []
    strips = []
    for row in sorted(rows, key=lambda row: -row["importance"])[:TOP_TERMS]:
        name = f"{row['output']}: {row['term']}" if findings.task == "multiclass" else row["term"]
        colour, sign = (BLUE, "positive") if row["coefficient"] > 0 else (VERMILION, "negative")
        strips.append(Strip(name, [bar(row["importance"], colour, f"{sign} coefficient")]))
    return [strip_plot("", f"Importance (top {len(strips)} of {len(rows):,} terms)", strips)]
