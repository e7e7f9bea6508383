"""A figure of a set width and type size: its panels, title and legend, and its files."""

import io
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine

CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans", "Hiragino Sans", "Yu Gothic", "Meiryo",
             "IPAexGothic", "IPAGothic", "Microsoft YaHei", "PingFang SC", "Malgun Gothic",
             "WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS")  # fmt: skip
STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "secateur",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    "grid.color": "#E8E8E8",
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "figure.titlesize": "medium",
}
# No dates, so that the same findings give the same bytes. Harder PNG compression costs more than it saves.
SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    "pdf": {"metadata": {"CreationDate": None}},
}
# Lengths are in ems of the figure's type, so that a layout holds at any width and font size.
LETTER = 0.62
PANEL_WIDTH = 20
PANEL_HEIGHT = 21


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


def shorten(text: object, ems: float) -> str:
    """One line about this wide at most. The middle goes, since long names tend to differ at their ends."""
    # Control characters are illegal in SVG.
    line = "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in str(text))
    widths = _widths(line)
    if sum(widths) <= ems:
        return line
    head, tail = (sum(w <= (ems - 1) / 2 for w in accumulate(each)) for each in (widths, widths[::-1]))
    return f"{line[:head]}…{line[len(line) - tail :]}"


def _widths(text: str) -> list[float]:
    return [
        1 if unicodedata.east_asian_width(c) in "WF" or c in "MWmw@%" else 0.75 if c.isupper() else LETTER
        for c in text
    ]


class Sheet:
    def __init__(self, title: str, width: float, dpi: int = 72) -> None:
        self.em = mpl.rcParams["font.size"] / 72
        self.ems = width / self.em
        self.title, self.height = title, 0.0
        self.figure = Figure((width, 1), dpi)
        self.entries: dict[str, Any] = {}
        FigureCanvasAgg(self.figure)

    def panels(self, count: int = 1) -> list[Axes]:
        """Side by side if they fit, else one above the other."""
        rows, columns = (1, count) if self.ems >= count * PANEL_WIDTH else (count, 1)
        self._grow(rows * PANEL_HEIGHT)
        panels = list(self.figure.subplots(rows, columns, squeeze=False).flat)
        for axes in panels:
            axes.grid(axis="y")
            axes.locator_params(nbins=5)
        return panels

    def rows(self, labels: Sequence[str], widths: Sequence[float] = (1,), pitch: float = 1.6) -> list[Axes]:
        """Panels that share a row per label, with row i at y = i from the top."""
        stacked = len(widths) > 1 and self.ems < len(widths) * PANEL_WIDTH
        self._grow((len(labels) * pitch + 4) * (len(widths) if stacked else 1))
        shape: dict[str, Any] = (
            {"nrows": len(widths)} if stacked else {"ncols": len(widths), "width_ratios": widths}
        )
        panels = list(self.figure.subplots(squeeze=False, **shape).flat)
        # On a narrow sheet labels get a larger share, so that the names of methods stay whole.
        room = max(0.42 * self.ems, min(12.5, 0.55 * self.ems))
        for axes in panels:
            shown = [shorten(label, room) for label in labels] if stacked or axes is panels[0] else []
            axes.set_yticks(range(len(shown)), shown)
            axes.set_ylim(len(labels) - 0.4, -0.6)
            axes.tick_params(axis="y", length=0)
            axes.grid(axis="x")
            axes.locator_params(axis="x", nbins=5 if self.ems >= 2 * PANEL_WIDTH else 2)
        return panels

    def key(self, label: str, artist: Any) -> None:
        """Add an entry to the one legend under the panels."""
        self.entries.setdefault(label, artist)

    def files(self, formats: Sequence[str]) -> dict[str, bytes]:
        if self.title:
            self._grow(2)
            self.figure.suptitle(shorten(self.title, 0.85 * self.ems), x=0.01, ha="left", weight="bold")
        if self.entries:
            self._legend()
        # An engine attached to the figure would lay it out again for each format.
        ConstrainedLayoutEngine(w_pad=0.5 * self.em, h_pad=0.4 * self.em).execute(self.figure)
        files = {}
        for kind in formats:
            stream = io.BytesIO()
            self.figure.savefig(stream, format=kind, **SAVING[kind])
            files[kind] = stream.getvalue()
        return files

    def _legend(self) -> None:
        labels = [shorten(label, self.ems - 6) for label in self.entries]
        fitting = max(1, int((self.ems - 1) / (max(sum(_widths(label)) for label in labels) + 3.2)))
        lines = -(-len(labels) // fitting)
        self._grow(1.5 * lines + 1)
        # Labels are set afterwards because Matplotlib may drop those with a leading underscore.
        legend = self.figure.legend(
            list(self.entries.values()),
            ["-"] * len(labels),
            loc="outside lower center",
            ncols=-(-len(labels) // lines),
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)

    def _grow(self, ems: float) -> None:
        self.height += ems
        self.figure.set_figheight(self.height * self.em)
