"""One sheet of a workbook."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import IO, Any

import pandas as pd

from secateur.errors import InputError, nearest
from secateur.tables.header import HEAD_ROWS, find_header, total_note
from secateur.tables.table import Table, listing, match_column

COVER_ROWS = 30  # A longer sheet is data, whatever it holds.


@dataclass(frozen=True)
class Merge:
    """Cells that show as one. Only the first holds the value."""

    rows: range
    columns: range


@dataclass(frozen=True)
class Grid:
    """A sheet's cells from the first that is filled, with None for an empty one."""

    name: str
    rows: list[list[Any]]
    merges: list[Merge]

    @property
    def filled(self) -> list[list[Any]]:
        return [row for row in self.rows if _count(row)]


def read_sheet(stream: IO[bytes], sheet: str | None, note_gaps: bool) -> Table:
    """Read the named sheet, or else the first that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        name = None if sheet is None else match_column(sheet, book.sheet_names)
        if sheet is not None and name is None:
            raise InputError(f"there is no sheet {sheet!r}. {nearest(sheet, book.sheet_names)}")
        grid = _first_table(book) if name is None else _grid(book, name)
    except (CalamineError, IndexError) as error:
        raise ValueError(error) from error
    others = [other for other in book.sheet_names if other != grid.name]
    choice = f" The option sheet selects another: {listing(others)}." if others else ""
    if len(grid.filled) < 2:
        raise InputError(f"sheet {grid.name!r} holds no table.{choice}")

    _join_header(grid)
    places = [at for at, row in enumerate(grid.rows) if _count(row)]
    head = [_spelt(grid.rows[at]) for at in places[:HEAD_ROWS]]
    header, names, notes = find_header(head)
    end = len(grid.rows)
    if note := total_note(_spelt(grid.rows[places[-1]]), head[header + 1 :]):
        end, notes = places[-1], [*notes, note]
    start = places[header] + 1
    _fill_merges(grid, start)
    used = [at for at in range(start, end) if _count(grid.rows[at])]
    if note_gaps and used and (gaps := used[-1] - used[0] + 1 - len(used)):
        notes.append(f"Skipped the blank rows among the data ({gaps:,}).")
    columns = map(_column, zip(*(grid.rows[at] for at in used), strict=True))
    frame = pd.DataFrame(dict(zip(names, columns, strict=False)))
    return Table(frame, notes=[f"Read sheet {grid.name!r}.{choice}", *notes])


def _first_table(book: Any) -> Grid:
    """Pass over hidden sheets, charts and cover pages. If that leaves none, take the fullest."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    covers = []
    for sheet in book.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            grid = _grid(book, sheet.name)
            if not _is_cover(grid.filled):
                return grid
            covers.append(grid)
    if not covers:
        return _grid(book, book.sheet_names[0])
    return max(covers, key=lambda grid: (sum(_count(row) > 1 for row in grid.rows), len(grid.filled)))


def _is_cover(rows: list[list[Any]]) -> bool:
    """Notes are single cells, or a few short rows, such as a glossary, with no column of numbers."""
    wide = [row for row in rows if _count(row) > 1]
    if len(wide) < 2:
        return not _has_numbers(rows) or len(rows) < 3
    return max(map(_count, wide)) <= 3 and len(wide) <= COVER_ROWS and not _has_numbers(wide)


def _has_numbers(rows: list[list[Any]]) -> bool:
    """Tell whether some column has a name, and only numbers below it."""
    return any(
        isinstance(name, str)
        and {type(cell) for cell in cells} - {type(None)} in ({int}, {float}, {int, float})
        for name, *cells in zip(*rows, strict=True)
    )


def _grid(book: Any, name: str) -> Grid:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, ranges = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = [[_tidy(cell) for cell in row] for row in sheet.to_python()]
    top, left = sheet.start or (0, 0)
    height, width = len(rows), len(rows[0]) if rows else 0
    merges = [
        Merge(range(first - top, min(last - top + 1, height)), range(low - left, min(high - left + 1, width)))
        for (first, low), (last, high) in sorted(ranges)
        if 0 <= first - top < height and 0 <= low - left < width
    ]
    return Grid(name, rows, [merge for merge in merges if _value(rows, merge) is not None])


def _value(rows: list[list[Any]], merge: Merge) -> Any:
    return rows[merge.rows[0]][merge.columns[0]]


def _join_header(grid: Grid) -> None:
    """Make one row of a header in tiers, where some names span the tiers and others head a group."""
    top = next((at for at, row in enumerate(grid.rows) if _count(row) > 1), None)
    merges = [merge for merge in grid.merges if merge.rows[0] == top]
    if top is None or not any(len(merge.columns) > 1 for merge in merges):
        return
    tiers = range(top, max(merge.rows.stop for merge in merges))
    if len(tiers) < 2:
        return
    for merge in grid.merges:
        if merge.rows[0] in tiers:
            for column in merge.columns:
                grid.rows[merge.rows[0]][column] = _value(grid.rows, merge)
    stacks = zip(*(_spelt(grid.rows[at]) for at in tiers), strict=True)
    names = [" ".join(filter(None, stack)) or None for stack in stacks]
    for at in tiers:
        grid.rows[at] = [None] * len(names)
    grid.rows[tiers[-1]] = names


def _fill_merges(grid: Grid, start: int) -> None:
    """Give every cell of a merge its value, from row `start` on."""
    for merge in grid.merges:
        # A caption that runs across the table is not a value of each column.
        if merge.rows[0] < start or (len(merge.columns) > 1 and _count(grid.rows[merge.rows[0]]) == 1):
            continue
        for row in merge.rows:
            for column in merge.columns:
                grid.rows[row][column] = _value(grid.rows, merge)


def _count(row: list[Any]) -> int:
    return len(row) - row.count(None)


def _spelt(row: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]


def _tidy(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip() or None
    # A workbook stores 7 as 7.0.
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell


def _column(cells: Sequence[Any]) -> pd.Series:
    """Give the column the type that its cells share. Otherwise each keeps its own."""
    kinds = {type(cell) for cell in cells if cell is not None}
    for shared, dtype in (({int}, "Int64"), ({int, float}, "float64"), ({bool}, "boolean"), ({str}, "str")):
        if kinds <= shared:
            return pd.Series(cells, dtype=dtype)
    return pd.Series(
        cells, dtype="datetime64[us]" if all(issubclass(kind, date) for kind in kinds) else object
    )
