"""CSV and TSV. The first rows give the layout, and Arrow reads the rest as text."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from secateur.errors import InputError
from secateur.tables.formats import Opener
from secateur.tables.header import HEAD_ROWS, find_header, total_note, usual_width
from secateur.tables.quotes import quotes_are_text, swallowing_cell
from secateur.tables.table import Table

# In order of preference: commas also turn up inside the cells of the others.
SEPARATORS = "\t;|,"
BLOCK_BYTES = 2 << 20  # A row must fit in one block.
SAMPLE_BYTES = 100_000
UNCLOSED = "is never closed, and swallows the rows below. Close or delete it."


@dataclass(frozen=True)
class Layout:
    """What the first block of a file shows."""

    separator: str
    names: list[str]
    notes: list[str]
    records: list[list[str]]  # the first rows of data
    start: int | None  # the byte at which the data begin, if there are any
    quoting: bool  # whether a quote at the start of a cell protects separators and line ends
    unwrap: bool  # whether Arrow leaves quotes around cells


def read_delimited(open_file: Opener, separator: str | None, rows: int, keep_empty: bool) -> Iterator[Table]:
    """Yield tables of about `rows` rows. With `keep_empty`, a record of empty cells is a row."""
    with open_file() as stream:
        layout = _layout(stream.read(BLOCK_BYTES), separator)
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


def _layout(head: bytes, separator: str | None) -> Layout:
    text = codecs.getincrementaldecoder("utf-8")().decode(head)
    mark = len(codecs.BOM_UTF8) * text.startswith("\ufeff")
    text = text.removeprefix("\ufeff")
    lines = _first_lines(text)
    if lines and "\0" in lines[0]:
        raise UnicodeError
    separator = separator or max(SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    records, ends = _split(lines, separator)
    at, names, notes = find_header(records)
    above = "".join(lines[: ends[at]])
    below = text[len(above) :]
    quoting = not quotes_are_text(below, separator, len(names))
    # Arrow takes a quote that follows a space for part of the cell.
    unwrap = not quoting or any(f'{separator} "' in line for line in lines)
    start = mark + len(above.encode()) if below.strip() else None
    return Layout(separator, names, notes, records[at + 1 :], start, quoting, unwrap)


def _first_lines(text: str) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in islice(io.StringIO(text, newline=""), HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > SAMPLE_BYTES and len(lines) >= 20:
            break
    return lines


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Return rows of trimmed cells, and the number of the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    records, ends = [], []
    # The csv module refuses cells over 128 kB, which is what a wrong separator makes of a wide row.
    with suppress(csv.Error):
        for record in reader:
            records.append([cell.strip() for cell in record])
            ends.append(reader.line_num)
    return records, ends


def _fit(lines: list[str], separator: str) -> float:
    """Count the rows that a separator cuts into the same number of cells."""
    if not any(separator in line for line in lines):
        return 0.5 if separator == "," else 0
    records = _split(lines, separator)[0]
    return usual_width([record for record in records if len(record) > 1])[1]


def _batches(stream: pa.NativeFile, layout: Layout) -> Iterator[pa.RecordBatch]:
    """Yield the records as they are written, without blank lines."""
    names, separator = layout.names, layout.separator
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.replace(separator, "").strip(" \t\xa0\x1a"):  # DOS ends a file with 1A.
            return "skip"
        ragged.append(row)
        return "error"

    done = 0
    try:
        for batch in arrow_csv.open_csv(
            stream,
            arrow_csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if layout.quoting else False,
                newlines_in_values=True,
                invalid_row_handler=skip_if_blank,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ):
            if found := swallowing_cell(batch.columns, separator):
                row, column = found
                opening = batch[column][row].as_py().splitlines()[0].split(separator)[0]
                raise InputError(
                    f"the quote before {opening[:40]!r} in column {names[column]!r}, row {done + row + 1:,}, "
                    f"{UNCLOSED}"
                )
            done += len(batch)
            if len(names) == 1:  # Arrow takes a line of spaces for this column's cell.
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
