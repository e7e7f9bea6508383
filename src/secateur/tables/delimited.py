"""CSV and TSV. The first rows give the layout, and Arrow reads the rest as text."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from secateur.errors import InputError
from secateur.tables.header import HEAD_ROWS, find_header, total_note, usual_width
from secateur.tables.table import Table

# In order of preference: commas also turn up inside the cells of the others.
SEPARATORS = "\t;|,"
BLOCK_BYTES = 2 << 20  # A row must fit in one block.
SAMPLE_BYTES = 100_000


def read_delimited(
    open_file: Callable[[], pa.NativeFile], separator: str | None, rows: int
) -> Iterator[Table]:
    """Yield tables of about `rows` rows."""
    with open_file() as stream:
        head = stream.read(BLOCK_BYTES)
    text = codecs.getincrementaldecoder("utf-8")().decode(head)
    if "\0" in text:
        raise UnicodeError
    lines = _first_lines(text.removeprefix("\ufeff"))
    separator = separator or max(SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    records, ends = _split(lines, separator)
    at, names, notes = find_header(records)
    start = len("".join(lines[: ends[at]]).encode()) + 3 * text.startswith("\ufeff")
    # Arrow takes a quote that follows a space for part of the cell.
    spaced_quotes = any(f'{separator} "' in line for line in lines)

    batches: list[pa.RecordBatch] = []
    stream = open_file()  # Arrow closes it, once its thread has stopped reading ahead.
    stream.read(start)
    for batch in _batches(stream, names, separator) if head[start:].strip() else []:
        tidy = _tidy(batch, spaced_quotes)
        if not len(tidy):
            continue
        if sum(map(len, batches)) >= rows and len(tidy) > 1:  # A lone row may be the total.
            yield _table(batches, separator, notes)
            batches, notes = [], []
        batches.append(tidy)
        ending = batch.columns[-1][-1].as_py() or ""
    if not batches:
        return
    if ending.endswith("\n") and ending.count(separator) >= len(names) - 1 and ending.count("\n") > 1:
        raise InputError(f"the quote before {ending[:40]!r} is never closed, and swallows the rows below.")
    if note := total_note([column[-1].as_py() or "" for column in batches[-1].columns], records[at + 1 :]):
        batches[-1], notes = batches[-1][:-1], [*notes, note]
    yield _table(batches, separator, notes)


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


def _batches(stream: pa.NativeFile, names: list[str], separator: str) -> Iterator[pa.RecordBatch]:
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    try:
        yield from arrow_csv.open_csv(
            stream,
            arrow_csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        if ragged:
            row = ragged[0]
            raise InputError(
                f"row {row.number:,} has {row.actual_columns} cells, but the header has {len(names)}: "
                f"{row.text[:80]!r}. Mend or delete that row, put quotes around cells that contain "
                f"{separator!r}, or set the option separator."
            ) from error
        if "UTF8" in str(error):
            raise UnicodeError from error
        if "straddl" in str(error):
            raise InputError("a quote is never closed, or a row is longer than 2 MB.") from error
        raise


def _tidy(batch: pa.RecordBatch, spaced_quotes: bool) -> pa.RecordBatch:
    """Trim the cells, and drop the rows that have none."""
    columns = batch.columns
    for at, column in enumerate(columns):
        # As signed bytes, every kind of space is at most 32. Most columns have none, and need no copy.
        if np.frombuffer(column.buffers()[2], np.int8).min(initial=127) <= 32:
            column = pc.utf8_trim_whitespace(column)
            if spaced_quotes:
                column = pc.replace_substring_regex(column, '^"(.*)"$', r"\1")
            columns[at] = pc.if_else(pc.equal(column, ""), None, column)
    batch = pa.record_batch(columns, schema=batch.schema)
    if all(column.null_count for column in columns):
        return batch.filter(reduce(pc.or_, map(pc.is_valid, columns)))
    return batch


def _table(batches: list[pa.RecordBatch], separator: str, notes: list[str]) -> Table:
    frame = pa.Table.from_batches(batches).to_pandas(use_threads=False)
    frame.attrs["separator"] = separator
    return Table(frame, notes=notes)
