"""Which columns of the matrix a model reads. The rest need no work, and their reasons are exactly 0.

Parts are looked up by `kind`, so that a formula does not import the compiled ones. A part that is not
listed counts as reading all its inputs, which costs time and changes no result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from secateur.model.ensemble import Ensemble
from secateur.model.features import Features
from secateur.model.fit import Fit
from secateur.model.shape import Separate, Shape

# The inputs that a shape reads, as an index.
SHAPES: dict[str, Callable[[Any], Any]] = {
    "shape.Constant": lambda shape: [],
    "products.Products": lambda shape: shape.used,
    "trees.Trees": lambda shape: shape.feature,
    "symmetric.SymmetricTrees": lambda shape: shape.feature,
    "layers.Layers": lambda shape: shape.weights[0].any(axis=1),
    "nesting.Fed": lambda shape: _behind(shape.features, _read_by(shape.shape, shape.features.width)),
}
# Blocks whose output j comes from the input `columns[j]` alone.
ONE_TO_ONE = [
    *("columns.Copies", "columns.Numbers", "columns.Gaps", "columns.Levels"),
    *("ranks.Ranks", "steps.Steps", "level_values.LevelValues"),
]
# The inputs behind a block's wanted outputs, as an index.
BLOCKS: dict[str, Callable[[Any, np.ndarray], Any]] = {
    **dict.fromkeys(ONE_TO_ONE, lambda block, wanted: block.columns[wanted]),
    "arithmetic.Arithmetic": lambda block, wanted: np.append(block.left[wanted], block.right[wanted]),
    "embeddings.Embeddings": lambda block, wanted: block.columns,
    "lookups.Lookups": lambda block, wanted: block.columns,
    "words.WordScores": lambda block, wanted: slice(block.start, block.stop),
}


def read_columns(predictor: Ensemble, width: int) -> np.ndarray:
    """A flag for each column of the schema's matrix."""
    read = np.full(width, bool(predictor.given or predictor.recall))
    for fit in predictor.walk():
        if isinstance(fit, Fit):
            read |= _behind(fit.features, _read_by(fit.shape, fit.features.width))
    return read


def _read_by(shape: Shape, inputs: int) -> np.ndarray:
    if isinstance(shape, Separate):
        return np.any([_read_by(each, inputs) for each in shape.shapes], axis=0)
    read = np.zeros(inputs, dtype=bool)
    read[SHAPES[shape.kind](shape) if shape.kind in SHAPES else slice(None)] = True
    return read


def _behind(features: Features, wanted: np.ndarray) -> np.ndarray:
    """The inputs from which the `wanted` outputs are derived."""
    if features.blocks is None:
        return wanted
    read, start = np.zeros(features.source.width if features.source else features.inputs, dtype=bool), 0
    for block in features.blocks:
        own = wanted[start : start + block.width]
        start += block.width
        if own.any():
            read[BLOCKS[block.kind](block, own) if block.kind in BLOCKS else slice(None)] = True
    return _behind(features.source, read) if features.source else read
