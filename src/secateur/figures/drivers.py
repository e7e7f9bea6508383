"""Charts of what the shipped model's predictions depend on."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from secateur.evaluation.findings import Findings
from secateur.explain.drivers import Drivers
from secateur.explain.effects import EffectPoint
from secateur.figures import scales
from secateur.figures.chart import Chart, Line, Look, Mark, Panel, Plot, Scale, Strip, StripPlot
from secateur.figures.series import EMPTY, bar, dot, level, strip_plot, whisker
from secateur.figures.style import BLUE, metric_name, series_look

TOP_COLUMNS = 12
MOST_CLASSES = 6
PALE = "#BBBBBB"

# Each class's label and look. A target with one curve has an empty label.
Curves = dict[str | None, tuple[str, Look]]


def importance(drivers: Drivers) -> Chart:
    strips = []
    for each in drivers.importance[:TOP_COLUMNS]:
        colour, label = (BLUE, "beyond noise") if each.low > 0 else (PALE, "within noise")
        interval = whisker(each.low, each.high, "#000000", "95% interval")
        strips.append(Strip(each.column, [bar(each.importance, colour, label), interval]))
    label = f"How much worse {metric_name(drivers.metric)} gets when the column is shuffled"
    return [strip_plot("", label, strips)] if strips else []


def effects(findings: Findings, drivers: Drivers) -> Chart:
    """A panel for each column, all on one scale so that their effects can be compared."""
    curves = _curves(drivers.effects)
    points = [point for point in drivers.effects if point.label in curves]
    if findings.task == "regression":
        label = f"Predicted {findings.target}"
    else:
        label = f"Probability of {findings.classes[1] if findings.task == 'binary' else 'each class'}"
    predictions = [point.prediction for point in points]
    scale = scales.linear(label, predictions, percent=findings.task != "regression")
    columns = dict.fromkeys(point.column for point in points)
    return [_panel([point for point in points if point.column == name], curves, scale) for name in columns]


def _curves(points: Sequence[EffectPoint]) -> Curves:
    """Of the classes whose probability moves most."""
    by_label: dict[str | None, list[float]] = {}
    for point in points:
        by_label.setdefault(point.label, []).append(point.prediction)
    moving = sorted(by_label, key=lambda label: -np.ptp(by_label[label]))[:MOST_CLASSES]
    shown = [label for label in by_label if label in moving]
    return {label: (str(label) if len(shown) > 1 else "", series_look(i)) for i, label in enumerate(shown)}


def _panel(points: list[EffectPoint], curves: Curves, scale: Scale) -> Panel:
    return (_categories if points[0].kind == "category" else _numbers)(points, curves, scale)


def _categories(points: list[EffectPoint], curves: Curves, scale: Scale) -> StripPlot:
    strips = []
    for value in dict.fromkeys(point.value for point in points):
        own = [point for point in points if point.value == value]
        dots = [dot(point.prediction, curves[point.label][1], curves[point.label][0]) for point in own]
        strips.append(Strip(EMPTY if value is None else str(value), dots))
    return StripPlot(points[0].column, scale, strips)


def _numbers(points: list[EffectPoint], curves: Curves, scale: Scale) -> Plot:
    dated = points[0].kind == "date"
    places = {
        value: scales.day_number(datetime.fromisoformat(str(value))) if dated else float(value)
        for point in points
        if (value := point.value) is not None
    }
    name, spanned = points[0].column, list(places.values())
    x = scales.dates("", spanned) if dated else scales.linear("", spanned)
    marks: list[Mark] = []
    for key, (label, look) in curves.items():
        own = {point.value: point.prediction for point in points if point.label == key}
        marks.append(Line(spanned, [own[value] for value in places], look, label))
        if None in own:
            marks.append(level(x, own[None], look.colour, EMPTY))
    return Plot(name, x, scale, marks)
