"""The graph of each split, over its training rows alone."""

from typing import Any

import numpy as np

from secateur.graph.laplacian import Laplacian, build_laplacian
from secateur.split.dataset import Dataset
from secateur.split.folds import Split
from secateur.split.preprocessing import Preprocessor


def scaled_laplacian(X: Any, categorical: list[int], **settings: Any) -> Laplacian:
    """The Laplacian over a schema's matrix, imputed, one-hot coded and standardised."""
    return build_laplacian(Preprocessor.fit(X, categorical, "standard").transform(X), **settings)


def split_graph(dataset: Dataset, split: Split, rows: str, **settings: Any) -> tuple[np.ndarray, Laplacian]:
    """Which of the split's out-of-fold rows are in its graph, and the Laplacian over them."""
    held = dataset.folds.held_rows(split)
    inside = np.ones(len(held), bool) if rows == "all" else ~np.isnan(dataset.y[held])
    return inside, scaled_laplacian(dataset.X[held[inside]], dataset.categorical, **settings)
