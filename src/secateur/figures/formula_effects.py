"""A formula as a curve for each column and a map for each pair, and its loss at each size."""

import math

import numpy as np

from secateur.evaluation.findings import Findings
from secateur.figures import scales
from secateur.figures.chart import (
    Chart,
    Line,
    Look,
    Mark,
    Panel,
    Plot,
    Scale,
    Strip,
    StripPlot,
    Tile,
    TileMap,
)
from secateur.figures.series import EMPTY, bar, level
from secateur.figures.style import BLUE, GREY, VERMILION, direction, metric_name, tint
from secateur.grafting.effects import EffectAxis, EffectCurve, EffectMap

MOST_CURVES, MOST_MAPS = 16, 4
MOST_LEVELS, MAP_ROWS, MAP_COLUMNS = 12, 8, 6
# A curve with more points than this is a line without markers.
MARKED_POINTS = 10


def curves(findings: Findings) -> Chart:
    """All on one scale, so that their effects can be compared."""
    shown = findings.effects.curves[:MOST_CURVES] if findings.effects else ()
    values = [value for curve in shown for value in (*curve.scores, curve.missing or 0)]
    scale = scales.linear("Added to the score", [0, *values])
    return [_curve(curve, _title(findings, curve.axis.name, curve.output), scale) for curve in shown]


def pairs(findings: Findings) -> Chart:
    shown = findings.effects.maps[:MOST_MAPS] if findings.effects else ()
    return [_map(findings, each) for each in shown]


def sizes(findings: Findings) -> Chart:
    effects = findings.effects
    if effects is None or len(effects.sizes) < 2:
        return []
    terms, scores = zip(*sorted((size.terms, size.score) for size in effects.sizes), strict=True)
    # A formula can have no terms, and the first few gain the most.
    x = scales.labelled("Terms", {math.log1p(count): str(count) for count in (*terms, effects.terms)})
    y = scales.linear(
        f"Held-out {metric_name(effects.size_metric)} ({direction(effects.size_metric)})", scores
    )
    chosen = [math.log1p(effects.terms)] * 2
    marks = [
        Line(chosen, [y.low, y.high], Look(GREY, line="dashed"), f"this formula's {effects.terms:,}"),
        Line(np.log1p(terms), scores, Look(VERMILION, "o")),
    ]
    return [Plot("", x, y, marks)]


def _title(findings: Findings, columns: str, output: str) -> str:
    return f"{columns}, for {output}" if findings.task == "multiclass" else columns


def _curve(curve: EffectCurve, title: str, scale: Scale) -> Panel:
    axis = curve.axis
    if axis.numbers is None:
        kept = _telling_points(axis, np.abs(curve.scores), MOST_LEVELS)
        if len(kept) < len(axis.labels):
            title += f" ({len(kept)} of {len(axis.labels)} values)"
        bars = [bar(score, BLUE if score > 0 else VERMILION) for score in curve.scores]
        return StripPlot(title, scale, [Strip(axis.labels[point], [bars[point]]) for point in kept])
    x = scales.linear("", axis.numbers)
    look = Look(BLUE, "o" if len(axis.numbers) <= MARKED_POINTS else "")
    marks: list[Mark] = [Line(axis.numbers, curve.scores, look)]
    if curve.missing is not None:
        marks.append(level(x, curve.missing, VERMILION, EMPTY))
    return Plot(title, x, scale, marks)


def _map(findings: Findings, effect: EffectMap) -> TileMap:
    """Categories go down the side, where their names have more room."""
    down, across, scores = effect.first, effect.second, effect.scores
    if len(across.labels) > len(down.labels):
        down, across, scores = across, down, scores.T
    rows = _telling_points(down, np.abs(scores).max(axis=1), MAP_ROWS)
    columns = _telling_points(across, np.abs(scores).max(axis=0), MAP_COLUMNS)
    largest = np.abs(scores).max() or 1
    tiles = [
        [Tile(scales.rounded(score, largest), tint(score / largest)) for score in row]
        for row in scores[np.ix_(rows, columns)]
    ]
    title = _title(findings, f"{down.name} (down) and {across.name} (across)", effect.output)
    return TileMap(title, "", "", _names(down, rows), _names(across, columns), tiles)


def _telling_points(axis: EffectAxis, effect: np.ndarray, most: int) -> np.ndarray:
    """In their order: numbers spread over the rows and the range, or the categories that matter most."""
    if len(axis.shares) <= most:
        return np.arange(len(axis.shares))
    if axis.numbers is None:
        return np.sort(np.argsort(-effect * np.sqrt(axis.shares), kind="stable")[:most])
    progress = np.cumsum(axis.shares) + (axis.numbers - axis.numbers[0]) / np.ptp(axis.numbers)
    marks = np.linspace(progress[0], progress[-1], most)
    return np.unique(np.abs(progress[:, None] - marks).argmin(axis=0))


def _names(axis: EffectAxis, points: np.ndarray) -> list[str]:
    if axis.numbers is None:
        return [axis.labels[point] for point in points]
    names = [scales.short(number) for number in axis.numbers[points]]
    return names if len(set(names)) == len(names) else [f"{number:.12g}" for number in axis.numbers[points]]
