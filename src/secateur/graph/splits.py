"""The graph over a training view's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.graph.laplacian import Laplacian, build_laplacian
from secateur.graph.settings import GraphSettings
from secateur.split.preprocessing import Preprocessor
from secateur.split.view import TrainingView


@dataclass(frozen=True)
class RowGraph:
    """`inside` marks those of the view's `held_rows` that the Laplacian is over."""

    inside: np.ndarray
    laplacian: Laplacian


def scaled_laplacian(X: Any, categorical: list[int], **settings: Any) -> Laplacian:
    """The Laplacian over a schema's matrix, imputed, one-hot coded and standardised."""
    return build_laplacian(Preprocessor.fit(X, categorical, "standard").transform(X), **settings)


def view_graph(view: TrainingView, settings: GraphSettings) -> RowGraph:
    """Each distinct row counts once, so that a weight of 2 and a repeated row give the same graph."""
    held = view.held_rows
    eligible = view.weight[held] > 0
    if settings.rows == "labelled":
        eligible &= ~np.isnan(view.y[held])
    places = np.flatnonzero(eligible)
    first = np.unique(view.keys[held[places]], return_index=True)[1]
    inside = np.zeros(len(held), bool)
    inside[places[first]] = True
    shape = {"kind": settings.kind, "neighbours": settings.neighbours, "gamma": settings.gamma}
    # Words' codes are no coordinates. Texts alone are placed by their rarest word, for want of better.
    X = view.X[held[inside]][:, : max(view.schema.plain_width, 1)]
    return RowGraph(inside, scaled_laplacian(X, view.categorical, **shape))
