"""Turn a margin, whose scale means nothing, into log odds."""

from dataclasses import replace

import numpy as np

from secateur.grafting.candidates import Candidates
from secateur.grafting.columns import DenseColumns
from secateur.grafting.newton import newton
from secateur.grafting.problem import ProductLasso


def calibrate(problem: ProductLasso, margins: np.ndarray, penalty: float) -> tuple[float, float]:
    """Return the (slope, intercept) for (rows,) margins that minimises the loss + penalty * |slope|."""
    one = np.ones(1, dtype=bool)
    line = replace(
        problem,
        columns=DenseColumns(margins[None]),
        candidates=Candidates(1, one, ~one),
        lam=penalty,
        single=False,
    )
    point = newton(line, line.origin().joined(line.candidates.keys([(0,)])), 1e-7)
    return float(point.weights[0]), point.intercept
