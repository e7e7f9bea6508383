"""What the first block of a delimited file shows: its separator, its header and its quoting."""

import codecs
import csv
import io
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from secateur.tables.header import HEAD_ROWS, find_header, usual_width
from secateur.tables.quotes import quotes_are_text

# In order of preference: commas also turn up inside the cells of the others.
SEPARATORS = "\t;|,"
SAMPLE_BYTES = 100_000


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    notes: list[str]
    records: list[list[str]]  # the first rows of data
    start: int | None  # the byte at which the data begin, if there are any
    quoting: bool  # whether a quote at the start of a cell protects separators and line ends
    unwrap: bool  # whether Arrow leaves quotes around cells


def find_layout(head: bytes, separator: str | None) -> Layout:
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
