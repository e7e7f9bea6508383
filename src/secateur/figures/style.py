"""How methods, families and metrics look, the same in every figure."""

import zlib
from typing import Any

from secateur.pool.spec import FAMILIES
from secateur.scoring.metrics import MAXIMISED

GREY = "#767676"
BLUE, VERMILION = "#0072B2", "#D55E00"
# Okabe and Ito's colours. Markers repeat the distinction, for print in grey.
METHODS = {
    "best-single": ("#000000", "s"),
    "greedy": ("#E69F00", "D"),
    "rse": ("#56B4E9", "v"),
    "rse-w": ("#009E73", "^"),
    "rse-soft": (BLUE, "o"),
    "grafting": (VERMILION, "P"),
    "grafting-rows": ("#CC79A7", "X"),
    "grafting-features": ("#882255", "p"),
}
# Paul Tol's colours: too many to tell apart by hue alone, so each family has a marker too.
FAMILY_COLOURS = ("#88CCEE", "#6699CC", "#999933", "#CC6677", "#882255", "#332288",
                  "#EE7733", "#117733", "#44AA99", "#DDCC77", "#AA4499", "#661100")  # fmt: skip
MARKERS = "osD^vP"
OTHER_COLOURS, OTHER_MARKERS = ("#000000", "#555555", "#999999"), "X*<>ph"
METRICS = {"f1": "F1", "auc": "AUC", "brier": "Brier score", "rmse": "RMSE", "mae": "MAE"}


def method_look(method: str) -> dict[str, Any]:
    colour, marker = METHODS.get(method, (GREY, "h"))
    return {"color": colour, "marker": marker}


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
    return METRICS.get(metric, metric.replace("_", " "))


def direction(metric: str) -> str:
    return "higher is better" if metric in MAXIMISED else "lower is better"


def metric_label(metric: str) -> str:
    return f"Test {metric_name(metric)}"
