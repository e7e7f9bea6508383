"""A chart's marks as SVG that stretches to any box. Its text is HTML, and so keeps its size on a phone."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from markupsafe import Markup
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from secateur.figures.chart import UNIT, Area, Look, Mark, Scale

# The side of the square that lines and areas are drawn in, before it is stretched.
SIDE = 1000
MARKER_PIXELS = 7
STRETCHED = Markup(f'<svg viewBox="0 0 {SIDE} {SIDE}" preserveAspectRatio="none">{{}}</svg>')


def svg(marks: Iterable[Mark], x: Scale = UNIT, y: Scale = UNIT) -> Markup:
    shapes, markers = [], []
    for mark in marks:
        points = SIDE * np.column_stack([x.share(mark.x), 1 - y.share(mark.y)])
        if isinstance(mark, Area):
            area = Markup('<path d="{}" fill="{}" opacity="{}"/>')
            shapes.append(area.format(_path(points), mark.colour, mark.opacity))
            continue
        if mark.look.line != "none":
            line = Markup('<path d="{}" stroke="{}" class="{}"/>')
            shapes.append(line.format(_path(points), mark.look.colour, mark.look.line))
        if mark.look.marker:
            markers.append(_markers(points, mark.look))
    stretched = STRETCHED.format(Markup().join(shapes))
    return Markup('<svg aria-hidden="true">{}{}</svg>').format(stretched, Markup().join(markers))


def grid(x: Scale = UNIT, y: Scale = UNIT) -> Markup:
    """A line at each tick."""
    lines = [f"M{SIDE * share:.0f} 0V{SIDE}" for share in x.share(list(x.ticks))]
    lines += [f"M0 {SIDE * (1 - share):.0f}H{SIDE}" for share in y.share(list(y.ticks))]
    path = Markup('<path class="solid" d="{}"/>').format("".join(lines))
    return Markup('<svg class="grid" aria-hidden="true">{}</svg>').format(STRETCHED.format(path))


def _path(points: np.ndarray) -> str:
    steps, command = [], "M"
    for (x, y), known in zip(points.tolist(), np.isfinite(points).all(axis=1), strict=True):
        if known:
            steps.append(f"{command}{x:.0f} {y:.0f}")
        command = "L" if known else "M"
    return "".join(steps)


def _markers(points: np.ndarray, look: Look) -> Markup:
    """Placed by percentages outside the stretched square, so that they keep their shape."""
    places = dict.fromkeys(
        map(tuple, (100 / SIDE * points[np.isfinite(points).all(axis=1)]).round(1).tolist())
    )
    marker = _marker(look.marker)
    placed = Markup("".join(marker.format(x, y) for x, y in places))
    return Markup('<g fill="{0}" stroke="{0}">{1}</g>').format(look.colour, placed)


@cache
def _marker(code: str) -> str:
    """With places for its x and y."""
    if code == "o":
        return f'<circle cx="{{}}%" cy="{{}}%" r="{MARKER_PIXELS / 2}"/>'
    style = MarkerStyle(code)
    transform = style.get_transform() + Affine2D().scale(MARKER_PIXELS, -MARKER_PIXELS)
    outlines = style.get_path().to_polygons(transform, closed_only=False)
    path = "".join("M" + " ".join(f"{value:z.1f}" for value in np.ravel(outline)) for outline in outlines)
    return f'<svg x="{{}}%" y="{{}}%"><path d="{path}"/></svg>'
