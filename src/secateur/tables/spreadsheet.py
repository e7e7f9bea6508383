"""One sheet of a workbook."""

from collections.abc import Sequence
from datetime import date
from typing import IO, Any

import pandas as pd

from secateur.errors import InputError, nearest
from secateur.tables.header import HEAD_ROWS, find_header, total_note
from secateur.tables.table import Table, listing, match_column


def read_sheet(stream: IO[bytes], sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        name = book.sheet_names[0] if sheet is None else match_column(sheet, book.sheet_names)
        if name is None:
            raise InputError(f"there is no sheet {sheet!r}. {nearest(sheet, book.sheet_names)}")
        cells = book.get_sheet_by_name(name).to_python()
    except (CalamineError, IndexError) as error:
        raise ValueError(error) from error
    others = [other for other in book.sheet_names if other != name]
    choice = f" The option sheet selects another: {listing(others)}." if others else ""
    rows = [row for row in ([_tidy(cell) for cell in row] for row in cells) if row.count(None) < len(row)]
    # A single column ahead of other sheets is a cover page.
    if len(rows) < 2 or (len(rows[0]) == 1 and others and sheet is None):
        raise InputError(f"sheet {name!r} holds no table.{choice}")

    *head, last = (
        ["" if cell is None else str(cell) for cell in row] for row in rows[:HEAD_ROWS] + rows[-1:]
    )
    at, names, notes = find_header(head)
    if note := total_note(last, head[at + 1 :]):
        rows, notes = rows[:-1], [*notes, note]
    columns = map(_column, zip(*rows[at + 1 :], strict=True))
    frame = pd.DataFrame(dict(zip(names, columns, strict=False)))
    return Table(frame, notes=[f"Read sheet {name!r}.{choice}", *notes])


def _tidy(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip() or None
    # A workbook stores 7 as 7.0.
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell


def _column(cells: Sequence[Any]) -> pd.Series:
    """Keep the cells' type if they share one, and else make text of them."""
    kinds = {type(cell) for cell in cells if cell is not None}
    for shared, dtype in (({int}, "Int64"), ({int, float}, "float64"), ({bool}, "boolean")):
        if kinds <= shared:
            return pd.Series(cells, dtype=dtype)
    if all(issubclass(kind, date) for kind in kinds):
        return pd.Series(cells, dtype="datetime64[us]")
    return pd.Series([_spell(cell) for cell in cells], dtype="str")


def _spell(cell: Any) -> str | None:
    # The added zero keeps a true 1.234 from being taken for a thousand.
    if isinstance(cell, float) and len(str(cell).partition(".")[2]) == 3:
        return f"{cell}0"
    return None if cell is None else str(cell)
