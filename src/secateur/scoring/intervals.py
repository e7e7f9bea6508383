"""95% intervals for a score on new rows, or for a lead. docs/intervals.md has the reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

TAIL = 0.025
# The sizes of change between periods that are weighed, as multiples of the largest spread in sight.
CHANGES = np.geomspace(0.03, 5, 12)


@dataclass(frozen=True)
class Span:
    """The values that a score or a lead can take, and a scale on which its noise is about even.

    For a score with no ceiling, that is its `root`.
    """

    floor: float
    ceiling: float
    root: int = 2

    def even(self, values: np.ndarray | Sequence[float] | float) -> np.ndarray:
        inside = np.clip(values, self.floor, self.ceiling)
        if self.floor < 0:
            return inside
        return (
            inside ** (1 / self.root) if np.isinf(self.ceiling) else np.arcsin(np.sqrt(inside / self.ceiling))
        )

    def restore(self, values: np.ndarray) -> np.ndarray:
        inside = np.clip(values, *self.even([self.floor, self.ceiling]))
        if self.floor < 0:
            return inside
        return inside**self.root if np.isinf(self.ceiling) else self.ceiling * np.sin(inside) ** 2


def sampling_interval(
    draws: np.ndarray, pooled: float, units: int, widening: float, span: Span
) -> np.ndarray:
    """Around the value `pooled` of all test rows, from its bootstrap `draws` over independent `units`."""
    values, centre = span.even(draws), span.even(pooled)
    # A few hundred draws say little about a 2.5% tail, so each side's root mean square stands for it.
    middle = np.median(values)
    sides = np.sqrt(
        2 * np.mean(np.square([np.minimum(values - middle, 0), np.maximum(values - middle, 0)]), 1)
    )
    units = max(units, 2)
    reach = widening * stdtrit(units - 1, 1 - TAIL) * np.sqrt(units / (units - 1))
    ends = middle + reach * sides * [-1, 1]
    return span.restore(np.array([min(ends[0], centre), max(ends[1], centre)]))


def next_period_interval(values: np.ndarray, noise: np.ndarray, span: Span) -> np.ndarray:
    """For the period after those with these `values`, whose sampling noise has the deviations `noise`.

    On the even scale, value = level + a passing change + noise, and the level walks at random. The sizes of
    the passing changes and of the walk's steps are unknown, so each pair counts by its likelihood.
    """
    values, count = span.even(values), len(values)
    unit = max(values.std(), noise.mean())
    if not unit:
        return span.restore(values[[0, 0]])
    # Steps from one period to the next do not depend on the level. The last step is the one to come.
    steps, difference = np.diff(values) / unit, np.diff(np.eye(count + 1), axis=0)
    variances = np.append(noise**2, np.mean(noise**2)) / unit**2
    passing, walk = (each.reshape(-1, 1, 1) ** 2 for each in np.meshgrid(CHANGES, CHANGES))
    covariance = (difference * (variances + passing)) @ difference.T + walk * np.eye(count)
    past, link = covariance[:, :-1, :-1], covariance[:, -1, :-1]
    inverse = np.linalg.inv(past)
    likelihood = -(steps @ inverse @ steps + np.linalg.slogdet(past)[1]) / 2
    belief = np.exp(likelihood - likelihood.max())
    slopes = np.einsum("kij,kj->ki", inverse, link)
    means, deviations = slopes @ steps, np.sqrt(covariance[:, -1, -1] - (slopes * link).sum(axis=1))
    return span.restore(values[-1] + unit * _mixture_ends(belief / belief.sum(), means, deviations))


def _mixture_ends(shares: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    reach = -ndtri(TAIL) * deviations
    grid = np.linspace((means - reach).min(), (means + reach).max(), 400)
    below = ndtr((grid[:, None] - means) / deviations) @ shares
    return np.interp([TAIL, 1 - TAIL], below, grid)
