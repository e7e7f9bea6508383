"""The links, over the last axis."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.model.links import LARGEST_EXPONENT, LARGEST_PAIR, output_count


def exponential(scores: Tensor) -> Tensor:
    return scores.minimum(LARGEST_EXPONENT).op("Exp")


def logistic(scores: Tensor) -> Tensor:
    return 1 / (1 + exponential(scores.op("Neg")))


def softmax(scores: Tensor) -> Tensor:
    return scores.op("Softmax", axis=-1)


def apply_link(link: str, scores: Tensor, count: int) -> Tensor:
    """`count` is the length of the last axis."""
    return {
        "identity": lambda: scores,
        "logistic": lambda: logistic(scores),
        "exponential": lambda: exponential(scores),
        "step": lambda: (scores > 0).doubles(),
        "softmax": lambda: softmax(scores),
        "one_against_rest": lambda: _shares(logistic(scores)),
        "pairs": lambda: _pairs(scores, output_count(link, count)),
    }[link]()


def _shares(values: Tensor) -> Tensor:
    return values / values.sum(-1, keep=True)


def _pairs(scores: Tensor, classes: int) -> Tensor:
    first, second = np.triu_indices(classes, 1)
    pair, sign = np.zeros((classes, classes), int), np.zeros((classes, classes))
    pair[first, second] = pair[second, first] = np.arange(len(first))
    sign[first, second], sign[second, first] = -1, 1
    # (..., i, j) odds of j against i, which are 1 where they are the same class.
    odds = (scores.maximum(-LARGEST_PAIR).minimum(LARGEST_PAIR).take(pair, axis=-1) * sign).op("Exp")
    return _shares(1 / odds.sum(-1))
