"""Stray quotes in a delimited file. One that opens a cell by accident swallows the rows below it."""

import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SAMPLE_CELLS = 50


def quotes_are_text(text: str, separator: str, width: int) -> bool:
    """Tell whether a file's writer quotes nothing: a line has an odd quote, yet every line is a whole row.

    Commas are too common inside cells for their number to show that.
    """
    if separator in ", " or width < 2 or '"' not in text:
        return False
    lines = [line for line in io.StringIO(text, newline="") if line.strip()]
    odd = any(line.count('"') % 2 for line in lines)
    return odd and all(line.count(separator) == width - 1 for line in lines[:-1])  # The last may be cut.


def swallowing_cell(columns: list[pa.Array], separator: str) -> tuple[int, int] | None:
    """Return the row and column of a cell whose lines are really rows of the table, if there is one."""
    for at, column in enumerate(columns):
        # As signed bytes, line ends are at most 13. This spares most columns the search.
        if np.frombuffer(column.buffers()[2], np.int8).min(initial=127) > 13:
            continue
        broken = pc.match_substring_regex(column, r"[\r\n]").fill_null(False)
        rows = np.flatnonzero(broken.to_numpy(zero_copy_only=False))[:SAMPLE_CELLS].tolist()
        suspects = [row for row in rows if _holds_rows(column[row].as_py(), at, columns, separator)]
        # Among many paragraphs, a few look like rows by chance.
        if suspects and 2 * len(suspects) >= len(rows):
            return suspects[0], at
    return None


def _holds_rows(cell: str, at: int, columns: list[pa.Array], separator: str) -> bool:
    """Tell whether a cell of column `at` ends one row, goes on with whole ones, and begins another."""
    width = len(columns)
    unclosed = cell.endswith(("\r", "\n")) and at == width - 1
    first, *rest = (line.split(separator) for line in re.split(r"\s*?[\r\n]+", cell.rstrip("\r\n")))
    if not rest or (width == 1 and not unclosed):
        return False
    whole = sum(len(pieces) == width for pieces in rest)
    if unclosed and whole == len(rest):
        return True
    # A second stray quote in the same column ends the cell. The file's end does so for the last column.
    ends_fit = len(first) >= width - at and len(rest[-1]) >= at + 1
    if not ends_fit or 2 * whole < len(rest) - 1:
        return False

    # An address of two lines can have just the right commas, so the pieces must resemble their columns too.
    placed = list(zip(range(width - 1, at, -1), reversed(first), strict=False))
    for pieces in rest[:5]:
        placed += [(place, piece) for place, piece in enumerate(pieces[:width]) if place != at]
    shapes = {place: _shapes(columns[place]) for place, _ in placed}
    alike = sum(_shape(piece) in shapes[place] for place, piece in placed)
    return 2 * alike >= len(placed) or (whole >= 3 and width >= 3)


def _shapes(column: pa.Array) -> set[str]:
    return {_shape(cell or "") for cell in column[:SAMPLE_CELLS].to_pylist()}


def _shape(cell: str) -> str:
    return re.sub(r"-?\d[\d.]*", "0", cell.strip())
