"""How methods, families and metrics look, the same in every figure."""

import zlib
from typing import Any

from secateur.methods.catalogue import METHODS
from secateur.pool.families import FAMILIES
from secateur.scoring.metrics import METRICS

GREY = "#767676"
BLUE, VERMILION = "#0072B2", "#D55E00"
# Paul Tol's colours: too many to tell apart by hue alone, so each family has a marker too.
FAMILY_COLOURS = ("#88CCEE", "#6699CC", "#999933", "#CC6677", "#882255", "#332288",
                  "#EE7733", "#117733", "#44AA99", "#DDCC77", "#AA4499", "#661100")  # fmt: skip
MARKERS = "osD^vP"
OTHER_COLOURS, OTHER_MARKERS = ("#000000", "#555555", "#999999"), "X*<>ph"


def method_look(method: str) -> dict[str, Any]:
    return {"color": METHODS[method].colour, "marker": METHODS[method].marker}


def family_look(family: str) -> dict[str, Any]:
    if family in FAMILIES:
        index, markers = list(FAMILIES).index(family), MARKERS
        return {"color": FAMILY_COLOURS[index % len(FAMILY_COLOURS)], "marker": markers[index % len(markers)]}
    # A checksum, since a class of the user's must look the same whatever else is in the pool.
    marker, colour = divmod(zlib.crc32(family.encode()), len(OTHER_COLOURS))
    return {"color": OTHER_COLOURS[colour], "marker": OTHER_MARKERS[marker % len(OTHER_MARKERS)]}


def family_name(family: str) -> str:
    return family.rpartition(".")[2]


def metric_name(metric: str) -> str:
    return METRICS[metric].label


def direction(metric: str) -> str:
    return "higher is better" if METRICS[metric].higher_is_better else "lower is better"


def metric_label(metric: str) -> str:
    return f"Test {metric_name(metric)}"
