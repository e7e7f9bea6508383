"""How methods, families and metrics look, the same in every figure."""

import zlib

from matplotlib.colors import to_hex, to_rgb

from secateur.figures.chart import Look
from secateur.methods.catalogue import METHODS
from secateur.pool.families import FAMILIES
from secateur.scoring.metrics import METRICS

GREY = "#767676"
BLUE, VERMILION = "#0072B2", "#D55E00"
# Okabe and Ito's colours, for series that have no look of their own.
SERIES_COLOURS = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# Paul Tol's colours: too many to tell apart by hue alone, so each family has a marker too.
FAMILY_COLOURS = ("#88CCEE", "#6699CC", "#999933", "#CC6677", "#882255", "#332288",
                  "#EE7733", "#117733", "#44AA99", "#DDCC77", "#AA4499", "#661100")  # fmt: skip
MARKERS = "osD^vP"
OTHER_COLOURS, OTHER_MARKERS = ("#000000", "#555555", "#999999"), "X*<>ph"


def method_look(method: str) -> Look:
    return Look(METHODS[method].colour, METHODS[method].marker)


def family_look(family: str) -> Look:
    if family in FAMILIES:
        index = list(FAMILIES).index(family)
        return Look(FAMILY_COLOURS[index % len(FAMILY_COLOURS)], MARKERS[index % len(MARKERS)])
    # A checksum, since a class of the user's must look the same whatever else is in the pool.
    marker, colour = divmod(zlib.crc32(family.encode()), len(OTHER_COLOURS))
    return Look(OTHER_COLOURS[colour], OTHER_MARKERS[marker % len(OTHER_MARKERS)])


def series_look(index: int) -> Look:
    return Look(SERIES_COLOURS[index % len(SERIES_COLOURS)], MARKERS[index % len(MARKERS)])


def tint(strength: float) -> str:
    """From vermilion at -1 through white to blue at 1, pale enough to write on."""
    share = 0.6 * min(abs(strength), 1)
    red, green, blue = (1 - share * (1 - part) for part in to_rgb(BLUE if strength > 0 else VERMILION))
    return to_hex((red, green, blue))


def family_name(family: str) -> str:
    return family.rpartition(".")[2]


def metric_name(metric: str) -> str:
    return METRICS[metric].label


def direction(metric: str) -> str:
    return "higher is better" if METRICS[metric].higher_is_better else "lower is better"


def metric_label(metric: str) -> str:
    return f"Test {metric_name(metric)} ({direction(metric)})"
