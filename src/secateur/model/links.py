"""From a shape's (..., scores) to (..., outputs): a value, the second of two classes, or every class."""

from collections.abc import Callable
from math import isqrt

import numpy as np

# exp overflows soon after this.
LARGEST_EXPONENT = 700.0
# No pair of classes is surer than these log odds.
LARGEST_PAIR = 30.0


def logistic(scores: np.ndarray) -> np.ndarray:
    odds = exponential(-scores)
    odds += 1
    return np.reciprocal(odds, out=odds)


def exponential(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(scores, LARGEST_EXPONENT))


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def one_against_rest(scores: np.ndarray) -> np.ndarray:
    """Each class's own logistic, scaled so that they sum to 1."""
    shares = logistic(scores)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def pairs(scores: np.ndarray) -> np.ndarray:
    """From the log odds of i against j, for each i < j in order: 1 / p_i = 1 + sum_j p_j / p_i."""
    classes = output_count("pairs", scores.shape[-1])
    odds = np.exp(scores.clip(-LARGEST_PAIR, LARGEST_PAIR))
    inverse, start = np.ones((*scores.shape[:-1], classes)), 0
    for i in range(classes - 1):
        against_later = odds[..., start : start + classes - 1 - i]
        inverse[..., i] += (1 / against_later).sum(axis=-1)
        inverse[..., i + 1 :] += against_later
        start += classes - 1 - i
    shares = 1 / inverse
    return shares / shares.sum(axis=-1, keepdims=True)


def output_count(link: str, scores: int) -> int:
    return (1 + isqrt(1 + 8 * scores)) // 2 if link == "pairs" else scores


LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda scores: scores,
    "logistic": logistic,
    "exponential": exponential,
    "step": lambda scores: np.heaviside(scores, 0.0),
    "softmax": softmax,
    "one_against_rest": one_against_rest,
    "pairs": pairs,
}
