"""Charts as image files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from secateur.figures.chart import Chart
from secateur.figures.drawing import draw
from secateur.figures.sheet import styled


def write_figures(
    charts: Mapping[str, Chart],
    folder: Path,
    title: str,
    formats: Sequence[str],
    dpi: int,
    width: float,
    font_size: float,
) -> None:
    """Write `<name>.<format>` in a new folder. `width` is in inches, and `font_size` in points."""
    folder.mkdir()
    with styled(font_size):
        for name, chart in charts.items():
            if not chart:
                continue
            sheet = draw(chart, title, width, dpi)
            for kind in formats:
                (folder / f"{name}.{kind}").write_bytes(sheet.file(kind))
