"""How the selected members' predictions become one.

The weighted mean m of the members' p_k may be corrected on the scale of log odds:

    z = a logit(m) + b (m - 1 / classes) + sum_k (g w_k + a_k) d_k + sum_k b_k (p_k - m) + bias

with d_k = logit(p_k) - logit(m). At a = g = 1 and the rest 0, that is the weighted mean of the log odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from secateur.model.links import logistic, softmax
from secateur.model.part import Part, prepared

# Probabilities are kept this far from 0 and 1 before their logs are taken. Saved models rely on it.
FLOOR = 1e-5
BLOCK_CELLS = 100_000


@dataclass(frozen=True)
class MemberScale(Part):
    """Puts members on the scale of true probabilities: p_k becomes link(slopes[k] x_k + biases[k]).

    x_k is logit(p_k), or the member's own values where it gives `scores`. Only the `changed` are touched.
    """

    changed: list[bool]
    scores: list[bool]
    slopes: list[float]
    biases: list[list[float]]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(len({len(each) for each in self.contents.values()}) == 1, "an entry for each member")

    def only(self, members: Sequence[int]) -> Self:
        return type(self)(*([entries[member] for member in members] for entries in self.contents.values()))

    def __call__(self, members: np.ndarray) -> np.ndarray:
        """(rows, members, outputs), in and out."""
        outputs = members.shape[2]
        changed, scores, slopes, biases = self._arrays
        values = np.where(scores, members, logit(members.astype(float).clip(0, 1), outputs))
        link = logistic if outputs == 1 else softmax
        return np.where(changed, link(slopes * values + biases), members)

    @prepared
    def _arrays(self) -> list[np.ndarray]:
        return [np.reshape(entries, (len(entries), -1)) for entries in self.contents.values()]


@dataclass(frozen=True)
class Blend(Part):
    """`votes` reduces each member to its most likely class first.

    `coefficients` are a, b, g, each a_k and each b_k, or None for the plain weighted mean.
    `scale` comes before all else. A `logarithmic` blend of values takes the mean of log(1 + value).
    """

    weights: list[float]
    votes: bool = False
    coefficients: list[float] | None = None
    bias: list[float] | None = None
    scale: MemberScale | None = None
    logarithmic: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(not self.scale or len(self.scale.slopes) == len(self.weights), "a scale for each member")
        if self.coefficients is not None:
            self.require(len(self.coefficients) == 3 + 2 * len(self.weights), "two coefficients a member")
            self.require(bool(self.bias), "a bias beside its coefficients")

    def __call__(self, members: np.ndarray) -> np.ndarray:
        """From (rows, members, outputs) to (rows, outputs)."""
        rows, count, outputs = members.shape
        step = max(BLOCK_CELLS // (count * outputs), 1)
        if rows <= step:
            return self._blend(members)
        return np.concatenate([self._blend(members[start : start + step]) for start in range(0, rows, step)])

    def reordered(self, order: Sequence[int]) -> Self:
        """The same blend, for members that come in another order."""
        weights = [self.weights[member] for member in order]
        moved = replace(self, weights=weights, scale=self.scale and self.scale.only(order))
        if self.coefficients is None:
            return moved
        places = [0, 1, 2, *(3 + member for member in order), *(3 + len(order) + member for member in order)]
        return replace(moved, coefficients=[self.coefficients[place] for place in places])

    @prepared
    def gathered(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """z as three sums: over each logit(p_k) and then logit(m), over each p_k, and a constant."""
        assert self.coefficients is not None and self.bias is not None
        (a, b, g), weights = self.coefficients[:3], self._weights
        a_k, b_k = np.reshape(self.coefficients[3:], (2, -1))
        of_logits = g * weights + a_k
        of_members = b_k + (b - b_k.sum()) * weights
        constant = np.array(self.bias) - b / max(len(self.bias), 2)
        return np.append(of_logits, a - of_logits.sum()), of_members, constant

    @prepared
    def _weights(self) -> np.ndarray:
        return np.array(self.weights)

    def _blend(self, members: np.ndarray) -> np.ndarray:
        rows, count, outputs = members.shape
        members = self.scale(members) if self.scale else members
        members = hard_votes(members) if self.votes else members
        # The last row is for the mean.
        table = np.empty((count + 1, rows * outputs))
        each = table[:count]
        each.reshape(count, rows, outputs)[...] = members.transpose(1, 0, 2)
        if self.logarithmic:
            return np.expm1(self._weights @ np.log1p(np.maximum(each, 0))).reshape(rows, outputs)
        if self.coefficients is None:
            return (self._weights @ each).reshape(rows, outputs)
        np.minimum(np.maximum(each, 0, out=each), 1, out=each)
        table[count] = self._weights @ each
        of_logits, of_members, constant = self.gathered
        scores = (of_logits @ logit(table, outputs) + of_members @ each).reshape(rows, outputs) + constant
        return logistic(scores) if outputs == 1 else softmax(scores)


def logit(probabilities: np.ndarray, outputs: int) -> np.ndarray:
    """The log odds of one output, or the logarithms of several."""
    raised = probabilities + FLOOR
    return np.log(raised / (1 + FLOOR - probabilities) if outputs == 1 else raised)


def hard_votes(probabilities: np.ndarray) -> np.ndarray:
    if probabilities.shape[-1] == 1:
        return (probabilities > 0.5).astype(float)
    return (probabilities.argmax(axis=-1)[..., None] == np.arange(probabilities.shape[-1])).astype(float)
