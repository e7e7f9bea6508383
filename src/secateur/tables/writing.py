"""The one CSV writer."""

import io
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from secateur.files import atomic
from secateur.tables.cells import as_text

BATCH_ROWS = 65_536
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
HARMLESS = r"^([+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?|[+-])$"


def write_csv(rows: Any, destination: str | Path | IO[Any], header: bool = True) -> None:
    """Write a DataFrame, or dicts with the same keys, as UTF-8 to a path (atomically) or to a stream.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Floats read back exactly.
    """
    if isinstance(destination, str | Path):
        with atomic(Path(destination)) as scratch, scratch.open("wb") as stream:
            write_csv(rows, stream, header)
        return
    # Objects keep a column of integers with gaps from turning into floats.
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), dtype=object)
    if not frame.shape[1]:
        return
    if header:
        _write(pd.DataFrame([[str(name) for name in frame.columns]], dtype="str"), destination)
    for start in range(0, len(frame), BATCH_ROWS):
        _write(frame.iloc[start : start + BATCH_ROWS], destination)


def _write(frame: pd.DataFrame, stream: IO[Any]) -> None:
    """Join cells with Arrow's kernels, since its own writer quotes all text or none."""
    columns = [_cells(column).combine_chunks() for _, column in frame.items()]
    # A lone empty cell is quoted, or its row would read as a blank line.
    gap = '""' if len(columns) == 1 else ""
    comma, newline = (pa.scalar(mark, pa.large_string()) for mark in ",\n")
    lines = pc.binary_join_element_wise(*columns, comma, null_handling="replace", null_replacement=gap)
    text = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)[0]
    if hasattr(stream, "buffer"):  # Standard output need not be set to UTF-8.
        stream.flush()
        stream = stream.buffer
    if isinstance(stream, io.TextIOBase):
        stream.write(text.as_py() + "\n")
    else:
        stream.write(text.as_buffer().to_pybytes() + b"\n")


def _cells(column: pd.Series) -> pa.ChunkedArray:
    if column.dtype.kind in "iuf":
        return pa.table({"": column})[0].cast(pa.large_string())
    text = as_text(column)
    runs = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, HARMLESS))
    if pc.any(runs).as_py():
        text = pc.if_else(runs, pc.utf8_replace_slice(text, 0, 0, "'"), text)
    # Semicolons and tabs split cells in some locales, where what follows them could start a formula.
    special = pc.match_substring_regex(text, '[",;\t\r\n]')
    if pc.any(special).as_py():
        quoted = pc.replace_substring_regex(pc.replace_substring(text, '"', '""'), "(?s)^(.*)$", r'"\1"')
        text = pc.if_else(special, quoted, text)
    return text
