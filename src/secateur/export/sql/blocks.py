"""A formula's derived columns, one at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from secateur.export.sql.expressions import Expression, among, call, case, flag, is_null, number, quotient
from secateur.model.columns import Copies, Gaps, Levels, Numbers
from secateur.model.level_values import LevelValues
from secateur.model.steps import Steps

# A bound beyond this is no bound.
_HUGE = 1e300


def standardised(x: Expression, centre: float, scale: float) -> Expression:
    if scale == -1:
        return number(centre) - x
    x = x - number(centre) if centre else x
    return x if scale == 1 else quotient(exp.Paren(this=x), number(scale))


def _numbers(block: Numbers, place: int, x: Expression, levels: Sequence[str]) -> Expression:
    branches = [(is_null(x), number(block.fill[place]))]
    if block.floor[place] > -_HUGE:
        branches.append((x < number(block.floor[place]), number(block.low[place])))
    if block.ceiling[place] < _HUGE:
        branches.append((x > number(block.ceiling[place]), number(block.high[place])))
    return standardised(case(branches, x), block.centre[place], block.scale[place])


def _steps(block: Steps, place: int, x: Expression, levels: Sequence[str]) -> Expression:
    return flag(call("COALESCE", x, number(block.fill[place])) >= number(block.knots[place]))


def _level_values(block: LevelValues, place: int, x: Expression, levels: Sequence[str]) -> Expression:
    *values, otherwise = block.run(place)
    listed: dict[float, list[str]] = {}
    for code in np.flatnonzero(np.not_equal(values, otherwise)).tolist():
        listed.setdefault(values[code], []).append(levels[code])
    return case([(among(x, listed[value]), number(value)) for value in sorted(listed)], number(otherwise))


# Each takes the block, the place of one of its columns, that column's input, and the input's levels.
BLOCKS: dict[type, Callable[[Any, int, Expression, Sequence[str]], Expression]] = {
    Copies: lambda block, place, x, levels: x,
    Gaps: lambda block, place, x, levels: flag(is_null(x)),
    Levels: lambda block, place, x, levels: flag(among(x, [levels[int(block.codes[place])]])),
    Numbers: _numbers,
    Steps: _steps,
    LevelValues: _level_values,
}
