"""A formula's text, cut to a page's length at the cost of its least terms only."""

from itertools import groupby

from secateur.report.numbers import counted

MOST_TERMS = 400
LEAST_PER_SUM = 5
SIGNS = ("+ ", "- ")


def abridged(formula: str) -> list[str]:
    """Its lines. Each sum lists its terms by importance, and keeps the first. Every definition stays."""
    runs = [(is_sum, list(lines)) for is_sum, lines in groupby(formula.splitlines(), _is_term)]
    sums = [lines for is_sum, lines in runs if is_sum]
    if sum(map(len, sums)) <= MOST_TERMS:
        return formula.splitlines()
    most, shown = max(LEAST_PER_SUM, MOST_TERMS // len(sums)), []
    for is_sum, lines in runs:
        if is_sum and len(lines) > most:
            lines = [*lines[:most], f"    … and {counted(len(lines) - most, 'more term')}, in formula.txt"]
        shown += lines
    return shown


def _is_term(line: str) -> bool:
    return line.startswith(" ") and line.lstrip().startswith(SIGNS)
