"""From a formula's factors to the columns of a model, which is the one place where they are computed.

First come the distinct sources: numbers, gap flags, steps and lookups. Each factor then clips and shifts one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from secateur.grafting.factors import UNBOUNDED, Factor, Gap, LevelGroup, Plain, Ramp, Step
from secateur.model.columns import Copies, Gaps, Numbers
from secateur.model.features import Features
from secateur.model.level_values import LevelValues
from secateur.model.steps import Steps

_NUMBER, _GAP, _STEP, _LEVELS = range(4)


class _Source(NamedTuple):
    """`numbers` are a step's knot and fill, or a value for each level and then one for all others."""

    kind: int
    column: int
    numbers: tuple[float, ...] = ()


def derive(inputs: int, factors: Sequence[Factor]) -> Features:
    """A column for each factor, from a schema's matrix of `inputs` columns."""
    wanted = [_source(factor) for factor in factors]
    places = {source: place for place, source in enumerate(sorted(set(wanted)))}
    numbers, gaps, steps, levels = ([each for each in places if each.kind == kind] for kind in range(4))

    def columns(sources: list[_Source]) -> np.ndarray:
        return np.array([source.column for source in sources], int)

    sizes = np.array([len(source.numbers) - 1 for source in levels], int)
    blocks = (
        Copies(columns(numbers)),
        Gaps(columns(gaps)),
        Steps(columns(steps), *np.reshape([source.numbers for source in steps], (-1, 2)).T),
        LevelValues(columns(levels), sizes, np.concatenate([[], *(source.numbers for source in levels)])),
    )
    fill, low, high, centre, scale = np.reshape([_shaping(factor) for factor in factors], (-1, 5)).T
    chosen = np.array([places[source] for source in wanted], int)
    shaped = Numbers(chosen, fill.clip(low, high), centre, scale, low, low, high, high)
    return Features(inputs, (shaped,), Features(inputs, tuple(block for block in blocks if block.width)))


def _source(factor: Factor) -> _Source:
    if isinstance(factor, Gap):
        return _Source(_GAP, factor.column)
    if isinstance(factor, LevelGroup):
        flags = np.zeros(max(factor.codes) + 2)
        flags[list(factor.codes)] = 1
        return _Source(_LEVELS, factor.column, tuple(flags.tolist()))
    quantity = factor.quantity
    if quantity.means:
        means = np.array([*quantity.means, quantity.fill])
        values = (means >= factor.knot).astype(np.float64) if isinstance(factor, Step) else means
        return _Source(_LEVELS, factor.column, tuple(values.tolist()))
    if isinstance(factor, Step):
        return _Source(_STEP, factor.column, (factor.knot, quantity.fill))
    return _Source(_NUMBER, factor.column)


def _shaping(factor: Factor) -> tuple[float, float, float, float, float]:
    """Fill, low, high, centre and scale, for (clip(source, low, high) - centre) / scale."""
    if isinstance(factor, Plain):
        return factor.quantity.fill, factor.quantity.low, factor.quantity.high, 0, 1
    if isinstance(factor, Ramp):
        low, high = sorted((factor.start, factor.end))
        return factor.quantity.fill, low, high, factor.start, 1 if factor.start == low else -1
    as_it_is = (
        factor.rising
        if isinstance(factor, Step)
        else factor.missing
        if isinstance(factor, Gap)
        else factor.inside
    )
    return (0, -UNBOUNDED, UNBOUNDED, 0, 1) if as_it_is else (0, -UNBOUNDED, UNBOUNDED, 1, -1)
