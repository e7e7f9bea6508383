"""From a formula's scores to the columns that `secateur predict` writes."""

from typing import Any

from sqlglot import exp

from secateur.export.sql.expressions import Expression, call, case, greatest, number, quotient, string, total
from secateur.scoring.decision import Decision

# PostgreSQL raises an error where exp, or a quotient of two, would overflow or underflow.
_LARGEST_EXPONENT = 300.0


def unscaled(link: str, score: Expression) -> Expression:
    """The link, short of making several classes' shares add up to 1."""
    if link == "identity":
        return score
    if link in ("logistic", "one_against_rest"):
        return quotient(number(1), exp.Paren(this=number(1) + _exp(-score)))
    return _exp(score)


def sum_of(shares: list[Expression]) -> Expression:
    return total([share.copy() for share in shares])


def best_ratio(shares: list[Expression], decision: Decision, dialect: str) -> Expression:
    return greatest(_ratios(shares, decision), dialect)


def two_classes(share: Expression, labels: list[Any], decision: Decision) -> list[Expression]:
    """The prediction, and each class's probability."""
    chosen = case([(share > number(decision.threshold), _label(labels[1]))], _label(labels[0]))
    return [chosen, number(1) - share, share]


def many_classes(
    shares: list[Expression], whole: Expression, best: Expression, labels: list[Any], decision: Decision
) -> list[Expression]:
    """`whole` is the `sum_of` the shares, and `best` their `best_ratio`."""
    branches = [
        (ratio >= best, _label(label)) for ratio, label in zip(_ratios(shares, decision), labels, strict=True)
    ]
    return [case(branches[:-1], _label(labels[-1])), *(quotient(share, whole) for share in shares)]


def _ratios(shares: list[Expression], decision: Decision) -> list[Expression]:
    if decision.priors is None:
        return [share.copy() for share in shares]
    return [quotient(share, number(prior)) for share, prior in zip(shares, decision.priors, strict=True)]


def _exp(value: Expression) -> Expression:
    limit = _LARGEST_EXPONENT
    return call(
        "EXP", case([(value > number(limit), number(limit)), (value < number(-limit), number(-limit))], value)
    )


def _label(label: Any) -> Expression:
    return string(label) if isinstance(label, str) else exp.convert(label)
