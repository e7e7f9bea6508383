"""From the columns of the user's table to those of the schema's matrix.

A number or a part of a date becomes a double. A category becomes the spelling that training knew.
Either is NULL where the cell is missing.
"""

from sqlglot import exp

from secateur.export.sql.expressions import Expression, among, call, case, cast, number, quotient, string
from secateur.tables.schema import Column
from secateur.tables.spellings import MISSING, NOT_A_VALUE, loose_spelling

# A longer list of categories is one of codes, which are matched only as they are spelt.
RESPELT_LEVELS = 200
_TRUTHS = ("true", "false", "0", "1", "0.0", "1.0")
_JULIAN_1970 = 2440587.5


def cell_value(column: Column, cell: Expression, dialect: str) -> Expression:
    """Cells are compared as text, so a column may have any type that holds its values."""
    text = call("TRIM", cast(cell, "text"))
    if column.kind == "category":
        return text
    value = cast(cell, "double") if column.kind == "number" else text
    if column.kind == "date" and dialect != "sqlite":
        value = cast(cell, "timestamp")
    return case([(among(call("LOWER", text), sorted(NOT_A_VALUE)), exp.Null())], value)


def level(column: Column, text: Expression) -> Expression:
    lower = call("LOWER", text.copy())
    branches = [(among(lower, others), string(usual)) for usual, others in _other_spellings(column).items()]
    branches.append((among(lower, sorted(MISSING)), exp.Null()))
    exact = [each for each in column.levels if len(branches) > 1 or each.lower() in MISSING]
    return case([(among(text, exact), text.copy())] * bool(exact) + branches, text)


def date_part(part: str, moment: Expression, dialect: str) -> Expression:
    if dialect == "sqlite":
        if part == "days":
            return call("JULIANDAY", moment) - number(_JULIAN_1970)
        code = {"month": "%m", "day": "%d", "weekday": "%w", "hour": "%H"}[part]
        value = cast(call("STRFTIME", string(code), moment), "integer")
        # SQLite's week starts on Sunday.
        return cast((value + 6) % 7 if part == "weekday" else value, "double")
    unit = {"days": "epoch", "weekday": "isodow"}.get(part, part)
    value = cast(call("DATE_PART", string(unit), moment), "double")
    if part == "days":
        return quotient(value, number(86_400))
    return value - number(1) if part == "weekday" else value


def _other_spellings(column: Column) -> dict[str, list[str]]:
    """For each level, the cells in lower case that the schema takes for it."""
    if len(column.levels) > RESPELT_LEVELS:
        return {}
    tried = {
        other for each in column.levels for other in (each.lower(), f"{each}.0", each.removesuffix(".0"))
    }
    found: dict[str, list[str]] = {}
    for other in sorted(tried.union(_TRUTHS)):
        code = column.vocabulary.loose.get(loose_spelling(other), -1)
        if code >= 0 and other == other.lower():
            found.setdefault(column.levels[int(code)], []).append(other)
    return found
