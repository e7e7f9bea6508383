"""Rows of findings as series to plot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from secateur.evaluation.findings import Rows


def grouped(rows: Rows, by: str) -> dict[Any, Rows]:
    groups: dict[Any, Rows] = {}
    for row in rows:
        groups.setdefault(row[by], []).append(row)
    return groups


def column(rows: Rows, name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], dtype=float)


def curve(axes: Axes, x: np.ndarray, rows: Rows, name: str, look: dict[str, Any]) -> Line2D:
    """Means, in a band of one standard deviation over folds where there are several."""
    order = np.argsort(x, kind="stable")
    x, mean, sd = x[order], column(rows, name)[order], column(rows, f"{name}_sd")[order]
    axes.fill_between(x, mean - sd, mean + sd, color=look["color"], alpha=0.12, linewidth=0)
    return axes.plot(x, mean, **look)[0]


def log_x(axes: Axes) -> None:
    """Plain numbers on a log axis, whose usual labels need mathtext. Call it after plotting."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=8))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
