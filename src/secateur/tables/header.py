"""Where the data start and end in a text file or a sheet: titles, the header, units and totals."""

import re
from collections import Counter
from collections.abc import Sequence

from secateur.errors import InputError
from secateur.tables.table import listing, require_distinct

HEAD_ROWS = 200

Rows = Sequence[Sequence[str]]


def usual_width(rows: Rows) -> tuple[int, int]:
    """Return the commonest number of cells in a row (the larger on a tie), and how many rows have it."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def find_header(rows: Rows) -> tuple[int, list[str], list[str]]:
    """Return the position of the header's last row among rows of trimmed cells, the names, and notes."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise InputError("it is empty.")
    width, most = usual_width(rows)[0], max(filled)
    # A title fills few cells. pandas leaves the first name empty, above its index.
    wide = [
        at
        for at, row in enumerate(rows)
        if filled[at] and len(row) >= width and 2 * (filled[at] + (not row[0])) > most
    ]
    at = wide[0] if wide else filled.index(most)
    # "Exported, 2024-01-31" can be as wide as a narrow table, but a blank row or a real header follows it.
    for later in wide[1:5]:
        if filled[later] > filled[at] and _has_number(rows[at]) and not _is_data(rows, later):
            at = later
    above = [before for before in range(at) if filled[before]]
    while above and filled[above[-1]] > 1 and _is_data(rows, at):
        at = above.pop()  # A header that lacks some names is no title.

    names = [" ".join(name.split()) or f"column {place + 1}" for place, name in enumerate(rows[at])]
    notes = []
    if above:
        titles = [" ".join(filter(None, rows[before]))[:60] for before in above]
        notes.append(f"Skipped the lines above the header: {listing(titles, 3)}.")
    decimals = sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in names)
    if 2 * decimals >= len(names):
        notes.append(f"The column names look like data ({listing(names, 3)}). Is the header line missing?")
    require_distinct(names)
    below = rows[at + 1] if at + 2 < len(rows) else []
    if any(below) and all(re.fullmatch(r"-*|[(\[]\D.*[)\]]", cell) for cell in below):
        at += 1
        notes.append(f"Skipped the line of units below the header: {listing(filter(None, below), 3)}.")
    return at, names, notes


def total_note(last: Sequence[str], head: Rows) -> str:
    """Return a note if the last row is a sum of the others, given the first rows of data."""
    word, *amounts = last
    if not re.fullmatch(r"(?i)(grand )?totals?:?|sum:?", word) or not any(amounts):
        return ""
    # In the first rows, the word is a category like any other.
    if any(row and row[0] == word for row in head if row != last) or sum(map(any, head)) < 3:
        return ""
    return f"Skipped the last row, {word!r}." if all(_has_number([cell]) for cell in amounts if cell) else ""


def _has_number(row: Sequence[str]) -> bool:
    return any(re.fullmatch(r"[+-]?\d[\d.,:/ eE+-]*", cell) for cell in row)


def _is_data(rows: Rows, at: int) -> bool:
    """Tell whether a row holds a number, or a value that recurs below it."""
    return _has_number(rows[at]) or any(
        cell and cell == other for row in rows[at + 1 :] for cell, other in zip(rows[at], row, strict=False)
    )
