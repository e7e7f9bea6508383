"""A Matplotlib figure to draw on in ems from its top left corner, and its files.

Charts bring their own scales and ticks, so Matplotlib's axes and layout engine would only add to the time.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D

from secateur.figures.chart import Look, Numbers

CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans", "Hiragino Sans", "Yu Gothic", "Meiryo",
             "IPAexGothic", "IPAGothic", "Microsoft YaHei", "PingFang SC", "Malgun Gothic",
             "WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS")  # fmt: skip
STYLE = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "secateur", "pdf.fonttype": 42}
# No dates, so that the same findings give the same bytes. Harder PNG compression costs more than it saves.
SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    "pdf": {"metadata": {"CreationDate": None}},
}
LINE_HEIGHT = 1.25
# From the top of a line of text to its baseline.
ASCENT = 0.95


@contextmanager
def styled(font_size: float) -> Iterator[None]:
    """Sheets are drawn and saved inside this, which also sets aside the user's matplotlibrc."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in CJK_FONTS if name in installed), "sans-serif"]
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        sizes = {"font.family": fonts, "font.size": font_size, "lines.markersize": font_size / 2}
        mpl.rcParams.update(STYLE | sizes)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Sheet:
    def __init__(self, inches: float, dpi: int) -> None:
        self.inches_per_em = mpl.rcParams["font.size"] / 72
        self.width = inches / self.inches_per_em
        self.figure = Figure((inches, 1), dpi)
        self._to_inches = Affine2D()
        self._transform = self._to_inches + self.figure.dpi_scale_trans

    def write(
        self, x: float, top: float, lines: Sequence[str], align: str = "left", bold: bool = False
    ) -> float:
        """Returns the foot of the text."""
        weight = "bold" if bold else "normal"
        for number, line in enumerate(lines):
            baseline = top + number * LINE_HEIGHT + ASCENT
            self.figure.text(x, baseline, line, ha=align, weight=weight, transform=self._transform)
        return top + len(lines) * LINE_HEIGHT

    def write_upward(self, middle: float, foot: float, lines: Sequence[str]) -> None:
        """Turned a quarter to the left."""
        turned: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor"}
        for number, line in enumerate(lines):
            baseline = middle + (number - len(lines) / 2) * LINE_HEIGHT + ASCENT
            self.figure.text(baseline, foot, line, transform=self._transform, **turned)

    def line(self, x: Numbers, y: Numbers, look: Look, points: float = 1.3) -> None:
        style: dict[str, Any] = {"color": look.colour, "marker": look.marker, "linestyle": look.line}
        self.figure.add_artist(Line2D(x, y, linewidth=points, transform=self._transform, zorder=2, **style))

    def fill(self, x: Numbers, y: Numbers, colour: str, opacity: float = 1.0) -> None:
        style: dict[str, Any] = {"facecolor": colour, "alpha": opacity, "linewidth": 0}
        self.figure.add_artist(Polygon(np.column_stack([x, y]), transform=self._transform, zorder=2, **style))

    def box(self, left: float, top: float, right: float, foot: float, colour: str) -> None:
        self.fill([left, right, right, left], [top, top, foot, foot], colour)

    def cut(self, foot: float) -> None:
        """Set the height, once all is drawn."""
        inches = foot * self.inches_per_em
        self.figure.set_figheight(inches)
        self._to_inches.clear().scale(self.inches_per_em, -self.inches_per_em).translate(0, inches)

    def file(self, kind: str) -> bytes:
        stream = io.BytesIO()
        self.figure.savefig(stream, format=kind, **SAVING[kind])
        return stream.getvalue()
