"""From a shape's (..., scores) to (..., outputs): a value, the second of two classes, or every class."""

from collections.abc import Callable
from functools import cache
from math import isqrt

import numpy as np

# exp overflows soon after this.
LARGEST_EXPONENT = 700.0
# No pair of classes is surer than these log odds.
LARGEST_PAIR = 30.0
# A margin of 1 stands for odds of e^2 = 7.4 to 1. Platt's fitted slope would cost five more fits.
MARGIN_SLOPE = 2.0
# LIBSVM's own settings.
PLATT_FLOOR, PLATT_TOLERANCE, PLATT_SWEEPS = 1e-7, 0.005, 100


def logistic(scores: np.ndarray) -> np.ndarray:
    odds = exponential(-scores)
    odds += 1
    return np.reciprocal(odds, out=odds)


def exponential(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(scores, LARGEST_EXPONENT))


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - np.maximum.reduce(scores, -1, keepdims=True))
    odds /= np.add.reduce(odds, -1, keepdims=True)
    return odds


def one_against_rest(scores: np.ndarray) -> np.ndarray:
    """Each class's own logistic, scaled so that they sum to 1."""
    shares = logistic(scores)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def pairs(scores: np.ndarray) -> np.ndarray:
    """From the log odds of i against j, for each i < j in order: 1 / p_i = 1 + sum_j p_j / p_i."""
    classes = output_count("pairs", scores.shape[-1])
    odds = np.exp(np.minimum(np.maximum(scores, -LARGEST_PAIR), LARGEST_PAIR))
    table = np.ones((*scores.shape[:-1], classes, classes))
    first, second = _pair_classes(classes)
    table[..., first, second], table[..., second, first] = 1 / odds, odds
    shares = 1 / np.add.reduce(table, -1)
    return shares / np.add.reduce(shares, -1, keepdims=True)


def pair_votes(margins: np.ndarray) -> np.ndarray:
    """As scikit-learn's SVC scores a class: the pairs that it wins, and up to a third for their margins."""
    signs = pair_signs(output_count("pair_votes", margins.shape[-1]))
    wins, total = (margins >= 0) @ signs + (signs < 0).sum(axis=0), margins @ signs
    return softmax(MARGIN_SLOPE * (wins + total / (3 * np.abs(total) + 3)))


def platt(scores: np.ndarray) -> np.ndarray:
    """From pairs' log odds as LIBSVM does it, by the second method of Wu, Lin and Weng (2004).

    It minimises p Q p among probabilities, one class at a time, and where it stops shows in the result.
    """
    classes = _paired_classes(scores.shape[-1])
    first, second = _pair_classes(classes)
    wins = logistic(scores).clip(PLATT_FLOOR, 1 - PLATT_FLOOR)
    Q = np.zeros((*scores.shape[:-1], classes, classes))
    Q[..., first, second] = Q[..., second, first] = wins * (wins - 1)
    signs, diagonal = pair_signs(classes), np.arange(classes)
    Q[..., diagonal, diagonal] = (1 - wins) ** 2 @ (signs > 0) + wins**2 @ (signs < 0)

    def slopes(p: np.ndarray) -> np.ndarray:
        Qp = np.einsum("...ij,...j->...i", Q, p)
        return Qp - (p * Qp).sum(axis=-1, keepdims=True)

    p = np.full(Q.shape[:-1], 1 / classes)
    for _ in range(max(PLATT_SWEEPS, classes)):
        if not (moving := np.abs(slopes(p)).max(axis=-1) >= PLATT_TOLERANCE / classes).any():
            break
        for own in range(classes):
            p[..., own] -= moving * slopes(p)[..., own] / Q[..., own, own]
            p /= p.sum(axis=-1, keepdims=True)
    p[np.isnan(scores).any(axis=-1)] = np.nan
    return p[..., 1:] if classes == 2 else p


@cache
def _pair_classes(classes: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(classes, 1)


def pair_signs(classes: int) -> np.ndarray:
    """(pairs, classes): 1 at each pair's first class, and -1 at its second."""
    first, second = _pair_classes(classes)
    return np.eye(classes)[first] - np.eye(classes)[second]


def output_count(link: str, scores: int) -> int:
    """The number of outputs that a link makes of so many scores."""
    of_pairs = link in ("pairs", "pair_votes") or (link == "platt" and scores > 1)
    return _paired_classes(scores) if of_pairs else scores


def _paired_classes(pairs: int) -> int:
    return (1 + isqrt(1 + 8 * pairs)) // 2


LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda scores: scores,
    "logistic": logistic,
    "exponential": exponential,
    "step": lambda scores: np.heaviside(scores, 0.0),
    "softmax": softmax,
    "one_against_rest": one_against_rest,
    "pairs": pairs,
    "pair_votes": pair_votes,
    "platt": platt,
}
