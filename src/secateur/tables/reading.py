"""Any supported file as a Table, whole or in batches."""

import csv
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from secateur.errors import InputError, require_choice
from secateur.tables import libsvm
from secateur.tables.arff import read_arff
from secateur.tables.cells import as_text, shown_decimal
from secateur.tables.dates import shown_day_first
from secateur.tables.delimited import read_delimited
from secateur.tables.formats import (
    FORMATS,
    Opener,
    binary_format,
    detected_encoding,
    is_utf8,
    named_format,
    opener,
    text_format,
    text_opener,
)
from secateur.tables.header import HEAD_ROWS
from secateur.tables.parquet import read_parquet
from secateur.tables.spreadsheet import read_sheet
from secateur.tables.table import Table, find_column, listing, match_column, require_distinct

DAMAGE = (OSError, EOFError, ValueError, csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def read_table(path: str | Path, **options: Any) -> Table:
    """Read a whole file. The options are those of `read_batches`."""
    first, *rest = read_batches(path, **options)
    if not rest:
        return first
    frame = _stack([table.frame for table in (first, *rest)])
    frame.attrs = first.frame.attrs
    return Table(frame, notes=[note for table in (first, *rest) for note in table.notes])


def read_batches(
    path: str | Path,
    *,
    format: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    categorical: Sequence[str] | None = None,
    rows: int = 65_536,
    keep_empty: bool = False,
) -> Iterator[Table]:
    """Yield CSV, TSV and Parquet in tables of about `rows` rows, and other formats as one table.

    With `keep_empty`, a record whose cells are all empty stays a row, as predictions must line up.
    """
    path = Path(path)
    require_choice("format", format, [None, *FORMATS])
    require_choice("decimal", decimal, [None, ".", ","])
    require_choice("day_first", day_first, [None, True, False])
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and not re.fullmatch(r"[\t !#-~]", separator):
        raise InputError(f"The separator must be one character, such as ';', or 'tab', not {separator!r}.")
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(
            f"Unknown encoding {encoding!r}. Examples are utf-8, cp1250 and shift_jis."
        ) from None
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")

    hints: dict[str, Any] = {}
    offset = 0
    try:
        for table in _read(path, format, sheet, encoding, separator, rows, keep_empty):
            frame = table.frame
            if not len(frame):
                continue
            if not hints:
                declared = [categorical] if isinstance(categorical, str) else categorical or []
                declared = [find_column(name, frame.columns) for name in declared]
                hints = {**frame.attrs, **_conventions(frame)}
                declared += hints.get("categorical", [])
                hints.update(decimal=decimal, day_first=day_first, categorical=declared, file=path.name)
            frame.attrs = {**hints, "offset": offset}
            yield Table(frame, table.sparse, table.notes)
            offset += len(frame)
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"Cannot read {path}: it is not {encoding or 'UTF-8'} text throughout. Name its encoding in the "
            "option encoding, such as cp1252, or set the option format if it is not a text file."
        ) from error
    except (*DAMAGE, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}, which may be damaged or in another format: {error}") from error
    if not offset:
        raise InputError(f"{path} has no rows of data.")


def _read(
    path: Path,
    format: str | None,
    sheet: str | None,
    encoding: str | None,
    separator: str | None,
    rows: int,
    keep_empty: bool,
) -> Iterator[Table]:
    with opener(path) as open_file:
        format = format or binary_format(_head(open_file)) or named_format(path)
        if sheet is not None and format != "xlsx":
            raise InputError(f"the option sheet is for workbooks, and this is {format or 'text'}.")
        if format == "parquet":
            with open_file() as stream:
                yield from read_parquet(stream if stream.seekable() else pa.BufferReader(stream.read()), rows)
        elif format == "xlsx":
            with open_file() as stream:
                yield read_sheet(io.BytesIO(stream.read()), sheet, keep_empty)
        else:
            found = encoding or detected_encoding(open_file)
            notes = (
                [] if encoding or is_utf8(found) else [f"Read as {found}; the option encoding names another."]
            )
            with text_opener(open_file, found) as open_text:
                for table in _read_text(open_text, format, separator, rows, keep_empty):
                    yield Table(table.frame, table.sparse, notes + table.notes)
                    notes = []


def _read_text(
    open_text: Opener, format: str | None, separator: str | None, rows: int, keep_empty: bool
) -> Iterator[Table]:
    format = format or text_format(_head(open_text))
    if format in ("csv", "tsv"):
        yield from read_delimited(open_text, separator, rows, keep_empty)
        return
    with open_text() as stream:
        content = stream.read()
    yield read_arff(content.decode("utf-8-sig")) if format == "arff" else libsvm.read_libsvm(content)


def _head(open_file: Opener) -> bytes:
    with open_file() as stream:
        return stream.read(50_000)


def _conventions(frame: pd.DataFrame) -> dict[str, Any]:
    """Return what the text cells at the top left show. They are the same for any batch size."""
    corner = frame.iloc[:HEAD_ROWS, :100]
    chunks = [
        chunk for _, column in corner.items() if column.dtype == "str" for chunk in as_text(column).chunks
    ]
    text = pa.chunked_array(chunks, pa.large_string()).combine_chunks()
    return {"seen_decimal": shown_decimal(text), "seen_day_first": shown_day_first(text)}


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(frames, ignore_index=True)
    for name in frames[0].select_dtypes("category"):
        stacked[name] = stacked[name].astype("category")  # Lost if the parts' categories differ.
    return stacked


def concatenate(tables: Sequence[Table]) -> Table:
    """Stack the files of one data set. Their columns may come in any order, but must be the same."""
    first, *rest = tables
    if not rest:
        return first
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    hints = dict(first.frame.attrs)
    hints["parts"] = [(table.frame.attrs.get("file"), len(table.frame)) for table in tables]
    if all("first_index" in table.frame.attrs for table in tables):
        from scipy import sparse

        parts = [libsvm.indexed_features(table) for table in tables]
        for part in parts:
            part.resize(part.shape[0], max(other.shape[1] for other in parts))
        leads = [table.frame.filter([libsvm.QUERY, libsvm.LABEL]) for table in tables]
        stacked = libsvm.libsvm_table(sparse.vstack(parts, "csr"), _stack(leads))
        stacked.frame.attrs = hints | stacked.frame.attrs
        return Table(stacked.frame, stacked.sparse, notes)

    given = [table.frame for table in tables]
    # Rows that state no weight have the weight 1.
    if weight := next((frame.attrs["weight"] for frame in given if "weight" in frame.attrs), None):
        given = [frame if weight in frame else frame.assign(**{weight: 1.0}) for frame in given]
        hints.update(weight=weight, aside=[weight])
    names = list(given[0].columns)
    frames = given[:1]
    for frame in given[1:]:
        frame = frame.rename(columns=lambda name: match_column(name, names) or name)
        require_distinct(frame.columns)
        if odd := sorted(set(frame.columns) ^ set(names)):
            raise InputError(f"The files need the same columns, but only some have {listing(odd)}.")
        frames.append(frame[names])
    for hint, what in (("seen_decimal", "decimal marks"), ("seen_day_first", "orders of day and month")):
        seen = {frame.attrs.get(hint) for frame in frames} - {None}
        if len(seen) > 1:
            raise InputError(f"The files use different {what}. Save them in the same way.")
        hints[hint] = next(iter(seen), None)
    frame = _stack(frames)
    frame.attrs = hints
    return Table(frame, notes=notes)
