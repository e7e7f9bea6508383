"""The functions of one column that a formula multiplies, and how they are written.

A column is one of a schema's matrix: NaN is a gap, and a category is a code, with -1 for an unseen value.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# The bound of a number that has none. A saved model holds no infinities.
UNBOUNDED = sys.float_info.max


@dataclass(frozen=True)
class Wording:
    """The user's words for a matrix's columns, for its categories' codes, and for the classes.

    `units` say what a column's numbers mean, where its name does not.
    """

    names: Sequence[str]
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    labels: Sequence[Any] | None = None
    units: Mapping[int, str] = field(default_factory=dict)

    def level(self, column: int, code: int) -> str:
        return str(self.levels[column][code] if column in self.levels else code)


@dataclass(frozen=True)
class Quantity:
    """A column as a number within [low, high], with `fill` for a gap.

    With `means` the column is a category, and the number is its level's mean of the target, or its share
    of the class `of_class`. An unseen level then gets `fill` too.
    """

    column: int
    fill: float
    low: float
    high: float
    means: tuple[float, ...] = ()
    of_class: int | None = None

    def spell(self, words: Wording) -> str:
        name = words.names[self.column]
        if not self.means:
            return name
        if self.of_class is None:
            return f"mean({name})"
        return f"share({self.of_class if words.labels is None else words.labels[self.of_class]} | {name})"

    def define(self, words: Wording) -> str:
        """Say all that a reader needs to get the number from a cell."""
        if not self.means:
            facts = [words.units[self.column]] if self.column in words.units else []
            if self.high < UNBOUNDED:
                facts.append(f"is kept within {exact(self.low)} to {exact(self.high)}")
            return f"{self.spell(words)} " + ", and ".join([*facts, f"is {exact(self.fill)} if missing"])
        listed: dict[float, list[str]] = {}
        for code, mean in enumerate(self.means):
            listed.setdefault(mean, []).append(words.level(self.column, code))
        listed.pop(self.fill, None)
        cases = [f"{exact(mean)} for {', '.join(listed[mean])}" for mean in sorted(listed)]
        return f"{self.spell(words)} is " + "; ".join([*cases, f"{exact(self.fill)} otherwise"])


@dataclass(frozen=True)
class NumberFactor:
    """A factor that reads a number."""

    quantity: Quantity

    @property
    def column(self) -> int:
        return self.quantity.column


@dataclass(frozen=True)
class Plain(NumberFactor):
    """The number itself."""

    def spell(self, words: Wording) -> str:
        return self.quantity.spell(words)


@dataclass(frozen=True)
class Ramp(NumberFactor):
    """How far the number has come from `start` towards `end`, which may be the smaller of the two."""

    start: float
    end: float

    def spell(self, words: Wording) -> str:
        name, quantity, rising = self.quantity.spell(words), self.quantity, self.start < self.end
        if quantity.low < self.end < quantity.high:
            name = f"{'min' if rising else 'max'}({name}, {exact(self.end)})"
        if not rising:
            distance = f"{exact(self.start)} - {name}"
        else:
            distance = (
                f"{name} {'+' if self.start < 0 else '-'} {exact(abs(self.start))}" if self.start else name
            )
        if quantity.low < self.start < quantity.high:
            return f"max(0, {distance})"
        return name if distance == name else f"({distance})"


@dataclass(frozen=True)
class Step(NumberFactor):
    """1 from the knot upwards if `rising`, or else 1 below the knot."""

    knot: float
    rising: bool

    def spell(self, words: Wording) -> str:
        return f"[{self.quantity.spell(words)} {'>=' if self.rising else '<'} {exact(self.knot)}]"


@dataclass(frozen=True)
class LevelGroup:
    """1 for these levels of a category if `inside`, or else 1 for all others, gaps and unseen ones too."""

    column: int
    codes: tuple[int, ...]
    inside: bool = True

    def spell(self, words: Wording) -> str:
        name, levels = words.names[self.column], [words.level(self.column, code) for code in self.codes]
        if len(levels) == 1:
            return f"[{name} {'=' if self.inside else '!='} {levels[0]}]"
        # A level with a comma of its own would read as two.
        listed = ", ".join(f'"{level}"' if "," in level else level for level in levels)
        return f"[{name} {'in' if self.inside else 'not in'} {{{listed}}}]"


@dataclass(frozen=True)
class Gap:
    """1 where the cell is missing, or where it is not."""

    column: int
    missing: bool = True

    def spell(self, words: Wording) -> str:
        return f"[{words.names[self.column]} is {'missing' if self.missing else 'not missing'}]"


Factor = Plain | Ramp | Step | LevelGroup | Gap


def exact(value: float) -> str:
    """Write a number with no digit lost."""
    return repr(float(value) + 0.0).removesuffix(".0")


def quantities(factors: Sequence[Factor]) -> list[Quantity]:
    """The distinct numbers that these factors read, in the order of the columns."""
    found = dict.fromkeys(factor.quantity for factor in factors if isinstance(factor, NumberFactor))
    return sorted(found, key=lambda quantity: quantity.column)
