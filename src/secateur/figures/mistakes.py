"""Charts of where the shipped procedure is right and wrong."""

from secateur.evaluation.findings import Findings
from secateur.figures import scales
from secateur.figures.chart import Chart, Line, Look, Mark, Plot, Tile, TileMap
from secateur.figures.series import band, column, level
from secateur.figures.style import BLUE, GREY, series_look, tint

MOST_CLASSES = 10


def confusion(findings: Findings) -> Chart:
    """Rows counted, and shaded by their share of the actual class."""
    cells = findings.tables.get("confusion")
    if not cells or len(findings.classes) > MOST_CLASSES:
        return []
    counts = {(cell["actual"], cell["predicted"]): cell["rows"] for cell in cells}
    tiles = []
    for actual in findings.classes:
        row = {predicted: counts.get((actual, predicted), 0) for predicted in findings.classes}
        total = max(sum(row.values()), 1)
        tiles.append(
            [Tile(f"{n:,}", tint(n / total * (1 if said == actual else -1))) for said, n in row.items()]
        )
    names = [str(name) for name in findings.classes]
    return [TileMap("", "Actual", "Predicted", names, names, tiles)]


def thresholds(findings: Findings) -> Chart:
    if not (rows := findings.tables.get("thresholds")):
        return []
    at = column(rows, "threshold")
    x = scales.linear(f"Threshold on the probability of {findings.classes[1]}", at)
    rates: list[Mark] = [
        Line(at, column(rows, name), series_look(index), name)
        for index, name in enumerate(("precision", "recall"))
    ]
    lifts: list[Mark] = [Line(at, column(rows, "lift"), series_look(2), "lift")]
    plots = [
        (scales.linear("Precision and recall", [0, 1], percent=True), rates),
        (scales.upward("Lift over picking at random", lifts, 1), lifts),
    ]
    shipped = [row["threshold"] for row in rows if row["shipped"]] * 2
    return [
        Plot("", x, y, [Line(shipped, [y.low, y.high], Look(GREY, line="dashed"), "shipped"), *marks])
        for y, marks in plots
    ]


def residuals(findings: Findings) -> Chart:
    rows = [row for row in findings.tables.get("residuals", []) if row["group"] != "all"]
    if len(rows) < 2:
        return []
    at = column(rows, "predicted")
    x = scales.linear(f"Predicted {findings.target}", at)
    marks: list[Mark] = [
        band(at, column(rows, "p5"), column(rows, "p95"), BLUE, "nine rows in ten"),
        band(at, column(rows, "p25"), column(rows, "p75"), BLUE, "half of the rows", 0.3),
        level(x, 0, GREY),
        Line(at, column(rows, "p50"), series_look(0), "median"),
    ]
    return [Plot("", x, scales.upward("Actual less predicted", marks), marks)]
