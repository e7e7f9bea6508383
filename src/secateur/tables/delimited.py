"""CSV and TSV. The first rows give the layout, and Arrow reads the rest as text."""

import re
import threading
import weakref
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from secateur.errors import InputError
from secateur.tables.formats import Opener
from secateur.tables.header import total_note
from secateur.tables.layout import Layout, find_layout
from secateur.tables.quotes import swallowing_cell
from secateur.tables.table import Table

BLOCK_BYTES = 2 << 20  # A row must fit in one block.
NO_RECORD = re.compile(r"[\s\x1a]*|```\s*")  # Spaces, the byte with which DOS ends a file, or a code fence.
UNCLOSED = "is never closed, and swallows the rows below. Close or delete it."


def read_delimited(open_file: Opener, separator: str | None, rows: int, keep_empty: bool) -> Iterator[Table]:
    """Yield tables of about `rows` rows. With `keep_empty`, a record of empty cells is a row."""
    with open_file() as stream:
        layout = find_layout(stream.read(BLOCK_BYTES), separator)
    if layout.start is None:
        return
    stream = open_file()  # Arrow closes it, once its thread has stopped reading ahead.
    stream.read(layout.start)

    batches: list[pa.RecordBatch] = []
    notes = layout.notes
    for batch in _batches(stream, layout):
        batch = _tidy(batch, layout.unwrap)
        filled = _filled(batch)
        # A lone row may be the total, which is known only at the end.
        if sum(map(len, batches)) >= rows and np.count_nonzero(filled) > 1:
            yield _table(pa.Table.from_batches(batches), layout, notes)
            batches, notes = [], []
        batches.append(batch if keep_empty or filled.all() else batch.filter(filled))
    if batches:
        last, ending = _without_ending(pa.Table.from_batches(batches), layout)
        yield _table(last, layout, notes + ending)


def _batches(stream: pa.NativeFile, layout: Layout) -> Iterator[pa.RecordBatch]:
    """Yield the records as they are written, without blank lines."""
    ragged: list[Any] = []
    done = 0
    try:
        for batch in _arrow_batches(stream, layout, ragged):
            if found := swallowing_cell(batch.columns, layout.separator):
                row, column = found
                opening = batch[column][row].as_py().splitlines()[0].split(layout.separator)[0]
                raise InputError(
                    f"the quote before {opening[:40]!r} in column {layout.names[column]!r}, "
                    f"row {done + row + 1:,}, {UNCLOSED}"
                )
            done += len(batch)
            if len(layout.names) == 1:  # Arrow takes a line of spaces for this column's cell.
                batch = batch.filter(pc.invert(pc.utf8_is_space(batch[0]).fill_null(False)))
            yield batch
    except pa.ArrowInvalid as error:
        if ragged:
            raise InputError(_ragged_message(ragged[0], layout)) from error
        if "UTF8" in str(error):
            raise UnicodeError from error
        if "straddl" in str(error):
            raise InputError(
                f"row {done + 1:,} has a quote that is never closed, or is longer than 2 MB."
            ) from error
        raise


def _arrow_batches(stream: pa.NativeFile, layout: Layout, ragged: list[Any]) -> Iterator[pa.RecordBatch]:
    """A row with the wrong number of cells is added to `ragged`, and ends the reading."""

    def skip_if_blank(row: Any) -> str:
        if NO_RECORD.fullmatch(row.text.replace(layout.separator, "")):
            return "skip"
        ragged.append(row)
        return "error"

    reading = arrow_csv.ReadOptions(column_names=layout.names, block_size=BLOCK_BYTES, use_threads=False)
    parsing = arrow_csv.ParseOptions(
        delimiter=layout.separator,
        quote_char='"' if layout.quoting else False,
        newlines_in_values=True,
        invalid_row_handler=skip_if_blank,
    )
    converting = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(layout.names, pa.large_string()),
        null_values=[""],
        strings_can_be_null=True,
    )
    released = threading.Event()
    weakref.finalize(skip_if_blank, released.set)
    try:
        yield from arrow_csv.open_csv(stream, reading, parsing, converting)
    finally:
        # Arrow's own thread may be the last to hold the handler. Dropping it while Python exits aborts.
        del skip_if_blank, parsing
        released.wait(1)


def _ragged_message(row: Any, layout: Layout) -> str:
    first_line, *others = row.text.splitlines()
    if others and first_line.count('"') % 2:
        advice = f"Unless it is meant to span lines, its quote {UNCLOSED}"
    else:
        advice = (
            f"Mend or delete that row, put quotes around cells that contain {layout.separator!r}, "
            "or set the option separator."
        )
    return (
        f"row {row.number:,} has {row.actual_columns} cells, but the header has {len(layout.names)}: "
        f"{first_line[:80]!r}. {advice}"
    )


def _tidy(batch: pa.RecordBatch, unwrap: bool) -> pa.RecordBatch:
    """Trim the cells."""
    columns = batch.columns
    for at, column in enumerate(columns):
        # As signed bytes, every kind of space is at most 32. Most columns have none, and need no copy.
        if unwrap or np.frombuffer(column.buffers()[2], np.int8).min(initial=127) <= 32:
            column = pc.utf8_trim_whitespace(column)
            if unwrap:
                wrapped = pc.match_substring_regex(column, '^"([^"]|"")*"$')
                inner = pc.replace_substring(pc.utf8_slice_codeunits(column, 1, -1), '""', '"')
                column = pc.if_else(wrapped, inner, column)
            columns[at] = pc.if_else(pc.equal(column, ""), None, column)
    return pa.record_batch(columns, schema=batch.schema)


def _filled(records: pa.RecordBatch | pa.Table) -> np.ndarray:
    """Mark the records that have a cell."""
    if not all(column.null_count for column in records.columns):
        return np.ones(len(records), bool)
    return reduce(pc.or_, map(pc.is_valid, records.columns)).to_numpy(zero_copy_only=False)


def _without_ending(records: pa.Table, layout: Layout) -> tuple[pa.Table, list[str]]:
    """Drop a last row of totals, and the run of empty records that a spreadsheet leaves below a table."""
    filled = np.flatnonzero(_filled(records)).tolist()
    if not filled:
        return records, []
    if note := total_note([column[filled[-1]].as_py() or "" for column in records.columns], layout.records):
        return records[: filled[-2] + 1 if len(filled) > 1 else 0], [note]
    if (padding := len(records) - filled[-1] - 1) > 1:
        return records[:-padding], [f"Skipped the {padding:,} rows of bare separators below the data."]
    return records, []


def _table(records: pa.Table, layout: Layout, notes: list[str]) -> Table:
    frame = records.to_pandas(use_threads=False)
    frame.attrs["separator"] = layout.separator
    return Table(frame, notes=notes)
