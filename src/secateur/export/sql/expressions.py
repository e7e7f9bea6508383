"""The pieces that a query is made of, and the steps that it is built in."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

Expression = Any
# Longer sums and argument lists are cut into runs, to stay within the databases' limits on depth and length.
_RUN = 40


def number(value: float) -> Expression:
    """With an exponent, since DuckDB takes any other literal for a decimal, whose products overflow."""
    digits = repr(abs(float(value))).removesuffix(".0")
    literal = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def string(value: str) -> Expression:
    return exp.Literal.string(value)


def call(name: str, *arguments: Expression) -> Expression:
    return exp.Anonymous(this=name, expressions=list(arguments))


def cast(value: Expression, kind: str) -> Expression:
    return exp.Cast(this=value.copy(), to=exp.DataType.build(kind))


def is_null(value: Expression) -> Expression:
    return exp.Is(this=value.copy(), expression=exp.Null())


def among(value: Expression, strings: Iterable[str]) -> Expression:
    return exp.In(this=value.copy(), expressions=[string(each) for each in strings])


def case(branches: Sequence[tuple[Expression, Expression]], otherwise: Expression) -> Expression:
    ifs = [exp.If(this=condition, true=value) for condition, value in branches]
    return exp.Case(ifs=ifs, default=otherwise.copy()) if ifs else otherwise.copy()


def flag(condition: Expression) -> Expression:
    return case([(condition, number(1))], number(0))


def total(values: Sequence[Expression]) -> Expression:
    if len(values) > _RUN:
        return total([exp.Paren(this=total(values[at : at + _RUN])) for at in range(0, len(values), _RUN)])
    result = values[0]
    for value in values[1:]:
        result = exp.Add(this=result, expression=value)
    return result


def quotient(numerator: Expression, denominator: Expression) -> Expression:
    """Of doubles, so that no dialect adds a cast."""
    return exp.Div(this=numerator.copy(), expression=denominator.copy(), typed=True, safe=False)


def greatest(values: Sequence[Expression], dialect: str) -> Expression:
    if len(values) > _RUN:
        values = [greatest(values[at : at + _RUN], dialect) for at in range(0, len(values), _RUN)]
    return call("MAX" if dialect == "sqlite" else "GREATEST", *values) if len(values) > 1 else values[0]


@dataclass
class Layer:
    """One step of the query. A value that later steps use several times is written here once, and named."""

    prefix: str
    columns: list[Expression] = field(default_factory=list)
    _names: dict[Hashable, str] = field(default_factory=dict)

    def named(self, key: Hashable, build: Callable[[], Expression]) -> Expression:
        if key not in self._names:
            value, name = build(), f"{self.prefix}{len(self._names)}"
            self._names[key] = name
            self.columns.append(exp.Alias(this=value, alias=exp.to_identifier(name)))
        return exp.column(self._names[key])
