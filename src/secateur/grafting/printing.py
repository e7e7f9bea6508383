"""A formula as text that a reader can recompute, and as a table of its terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.factors import Wording, quantities
from secateur.grafting.formula import Formula, Term, output_count


@dataclass(frozen=True)
class TermRow:
    """`output` is a class's label, or "value". `importance` and `share` are as in `Formula`."""

    output: Any
    term: str
    coefficient: float
    importance: float
    share: float


def term_rows(formula: Formula, words: Wording) -> list[TermRow]:
    """List each output's terms, most important first."""
    names, importance = _factor_names(formula, words), formula.importance
    return [
        TermRow(
            label,
            _spell(formula.terms[t], names),
            float(formula.coefficients[output, t]),
            float(importance[output, t]),
            float(formula.share[output, t]),
        )
        for output, label in enumerate(output_labels(formula, words))
        for t in _ranked(formula, output)
    ]


def formula_text(formula: Formula, words: Wording, digits: int = 6) -> str:
    """Write out all that is needed to recompute a prediction by hand."""
    symbols, definitions = _factor_names(formula, words), []
    used = sorted({j for term in formula.terms for j in term})
    for j in used:
        centre, scale = float(formula.centre[j]), float(formula.scale[j])
        if centre or scale != 1:
            # A centre far from zero needs more digits, or its rounding would swamp the spread.
            more = int(np.log10(max(abs(centre) / scale, 1)))
            shifted = f"({symbols[j]} {_signed(-centre, digits + more)})" if centre else symbols[j]
            symbols[j] = f"z({symbols[j]})"
            definitions.append(f"{symbols[j]} = {shifted} / {scale:.{digits}g}")
    if formula.factors is not None:
        definitions += [quantity.define(words) for quantity in quantities([formula.factors[j] for j in used])]
    labels, lines = output_labels(formula, words), []
    for output, label in enumerate(labels):
        head = f"score({label})" if formula.classes else "value" if formula.link == "identity" else "score"
        lines.append(f"{head} = {formula.intercepts[output]:.{digits}g}")
        lines += [
            f"    {_signed(formula.coefficients[output, t], digits)} * {_spell(formula.terms[t], symbols)}"
            for t in _ranked(formula, output)
        ]
    lines += _link_lines(formula, labels[0])
    if definitions:
        lines += ["where", *(f"    {definition}" for definition in definitions)]
    return "\n".join(lines)


def output_labels(formula: Formula, words: Wording) -> list[Any]:
    if formula.classes == 0:
        return ["value"]
    labels = range(formula.classes) if words.labels is None else words.labels
    if len(labels) != formula.classes:
        raise InputError(f"The formula has {formula.classes} classes, but got {len(labels)} labels.")
    return list(labels)[-output_count(formula.classes) :]


def _link_lines(formula: Formula, label: Any) -> Iterator[str]:
    if formula.classes == 1:
        yield f"P({label}) = 1"
    elif formula.link == "logistic":
        yield f"P({label}) = 1 / (1 + exp(-score({label})))"
    elif formula.link == "one_against_rest":
        yield "P(c) = s(c) / (sum of s over the classes), s(c) = 1 / (1 + exp(-score(c)))"
    elif formula.link == "softmax":
        yield "P(c) = exp(score(c)) / (sum of exp(score) over the classes)"
    elif formula.link == "exponential":
        yield "value = exp(score)"


def _factor_names(formula: Formula, words: Wording) -> list[str]:
    if len(words.names) != formula.inputs:
        raise InputError(f"The formula has {formula.inputs} columns, but got {len(words.names)} names.")
    if formula.factors is None:
        return [str(name) for name in words.names]
    return [factor.spell(words) for factor in formula.factors]


def _ranked(formula: Formula, output: int) -> list[int]:
    order = np.argsort(-formula.importance[output], kind="stable")
    return order[formula.coefficients[output, order] != 0].tolist()


def _spell(term: Term, names: list[str]) -> str:
    return " * ".join(
        names[j] + (f"^{term.count(j)}" if term.count(j) > 1 else "") for j in dict.fromkeys(term)
    )


def _signed(value: float, digits: int) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"
