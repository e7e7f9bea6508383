"""The links, over the last axis."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.model.links import (
    LARGEST_EXPONENT,
    LARGEST_PAIR,
    MARGIN_SLOPE,
    PLATT_FLOOR,
    PLATT_SWEEPS,
    PLATT_TOLERANCE,
    output_count,
    pair_signs,
)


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
        "pair_votes": lambda: _pair_votes(scores, output_count(link, count)),
        "platt": lambda: _platt(scores, max(output_count(link, count), 2)),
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


def _pair_votes(margins: Tensor, classes: int) -> Tensor:
    signs = pair_signs(classes)
    wins, total = (margins >= 0).doubles() @ signs + (signs < 0).sum(axis=0), margins @ signs
    return softmax(MARGIN_SLOPE * (wins + total / (3 * total.op("Abs") + 3)))


def _platt(scores: Tensor, classes: int) -> Tensor:
    is_first, is_second = pair_signs(classes) > 0, pair_signs(classes) < 0
    wins = logistic(scores).maximum(PLATT_FLOOR).minimum(1 - PLATT_FLOOR)
    losses = 1 - wins
    diagonal = (losses * losses) @ is_first + (wins * wins) @ is_second

    def slopes(p: Tensor) -> Tensor:
        # p Q p is the sum over the pairs of these squared.
        mismatch = losses * (p @ is_first.T) - wins * (p @ is_second.T)
        Qp = (losses * mismatch) @ is_first - (wins * mismatch) @ is_second
        return Qp - (p * Qp).sum(-1, keep=True)

    def sweep(turn: Tensor, p: Tensor) -> Tensor:
        moving = (slopes(p).op("Abs").op("ReduceMax", [-1]) >= PLATT_TOLERANCE / classes).doubles()
        for own in np.eye(classes):
            p = _shares(p - own * moving * slopes(p) / diagonal)
        return p

    p = scores.graph.loop(max(PLATT_SWEEPS, classes), 0 * diagonal + 1 / classes, sweep)
    return p.take([1], axis=-1) if classes == 2 else p
