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
from secateur.tables.cells import as_text, conventions
from secateur.tables.delimited import read_delimited
from secateur.tables.formats import FORMATS, named_format, opener, sniffed_format
from secateur.tables.header import HEAD_ROWS
from secateur.tables.spreadsheet import read_sheet
from secateur.tables.table import Table, find_column, listing, match_column, require_distinct

__all__ = ["FORMATS", "OPTIONS", "Table", "concatenate", "read_batches", "read_table"]

OPTIONS = ("format", "sheet", "separator", "decimal", "day_first", "categorical")
DAMAGE = (OSError, EOFError, ValueError, csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def read_table(path: str | Path, **options: Any) -> Table:
    """Read a whole file. The options are those of `read_batches`."""
    first, *rest = read_batches(path, **options)
    if not rest:
        return first
    frame = pd.concat([table.frame for table in (first, *rest)], ignore_index=True)
    for name in first.frame.select_dtypes("category"):
        frame[name] = frame[name].astype("category")  # Lost if the batches' categories differ.
    frame.attrs = first.frame.attrs
    return Table(frame, notes=[note for table in (first, *rest) for note in table.notes])


def read_batches(
    path: str | Path,
    *,
    format: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    categorical: Sequence[str] | None = None,
    rows: int = 65_536,
) -> Iterator[Table]:
    """Yield CSV, TSV and Parquet in tables of about `rows` rows, and other formats as one table."""
    path = Path(path)
    require_choice("format", format, [None, *FORMATS])
    require_choice("decimal", decimal, [None, ".", ","])
    require_choice("day_first", day_first, [None, True, False])
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and not re.fullmatch(r"[\t !#-~]", separator):
        raise InputError(f"The separator must be one character, such as ';', or 'tab', not {separator!r}.")
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")

    hints: dict[str, Any] = {}
    offset = 0
    try:
        for table in _read(path, format, sheet, separator, rows):
            frame = table.frame
            if not len(frame):
                continue
            if not hints:
                declared = [categorical] if isinstance(categorical, str) else categorical or []
                declared = [find_column(name, frame.columns) for name in declared]
                hints = {**frame.attrs, **conventions(_sample(frame))}
                declared += hints.get("categorical", [])
                hints.update(decimal=decimal, day_first=day_first, categorical=declared)
            frame.attrs = {**hints, "offset": offset}
            yield Table(frame, table.sparse, table.notes)
            offset += len(frame)
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"Cannot read {path}: it is not UTF-8 text. Save it again as UTF-8 ('CSV UTF-8' in Excel), "
            "or set the option format if it is not a text file."
        ) from error
    except (*DAMAGE, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}, which may be damaged or in another format: {error}") from error
    if not offset:
        raise InputError(f"{path} has no rows of data.")


def _read(
    path: Path, format: str | None, sheet: str | None, separator: str | None, rows: int
) -> Iterator[Table]:
    format = format or named_format(path)
    with opener(path) as open_file:
        format = format or sniffed_format(open_file().read(10_000))
        if sheet is not None and format != "xlsx":
            raise InputError(f"the option sheet is for workbooks, and this is {format}.")
        if format in ("csv", "tsv"):
            yield from read_delimited(open_file, separator, rows)
            return
        with open_file() as stream:
            if format == "parquet":
                yield from _read_parquet(
                    stream if stream.seekable() else pa.BufferReader(stream.read()), rows
                )
            elif format == "xlsx":
                yield read_sheet(io.BytesIO(stream.read()), sheet)
            elif format == "arff":
                yield read_arff(stream.read().decode("utf-8-sig"))
            else:
                yield libsvm.read_libsvm(stream.read())


def _read_parquet(stream: pa.NativeFile, rows: int) -> Iterator[Table]:
    from pyarrow import parquet

    def keep_whole(kind: pa.DataType) -> Any:
        # A gap would otherwise turn long ids into rounded floats, and only in some batches.
        if pa.types.is_integer(kind):
            return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
        return pd.BooleanDtype() if pa.types.is_boolean(kind) else None

    file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    require_distinct(names)
    for batch in file.iter_batches(rows, columns=names):
        yield Table(batch.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=keep_whole))


def _sample(frame: pd.DataFrame) -> pa.Array:
    """Return the text cells at the top left, which are the same for any batch size."""
    corner = frame.iloc[:HEAD_ROWS, :100]
    chunks = [
        chunk for _, column in corner.items() if column.dtype == "str" for chunk in as_text(column).chunks
    ]
    return pa.chunked_array(chunks, pa.large_string()).combine_chunks()


def concatenate(tables: Sequence[Table]) -> Table:
    """Stack the files of one data set. Their columns may come in any order, but must be the same."""
    first, *rest = tables
    if not rest:
        return first
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    hints = dict(first.frame.attrs)
    if all("first_index" in table.frame.attrs for table in tables):
        from scipy import sparse

        parts = [libsvm.indexed_features(table) for table in tables]
        for part in parts:
            part.resize(part.shape[0], max(other.shape[1] for other in parts))
        labels = pd.concat([table.frame[libsvm.LABEL] for table in tables], ignore_index=True)
        stacked = libsvm.libsvm_table(sparse.vstack(parts, "csr"), labels)
        stacked.frame.attrs = hints | stacked.frame.attrs
        return Table(stacked.frame, stacked.sparse, notes)

    names = list(first.frame.columns)
    frames = [first.frame]
    for table in rest:
        frame = table.frame.rename(columns=lambda name: match_column(name, names) or name)
        require_distinct(frame.columns)
        if odd := sorted(set(frame.columns) ^ set(names)):
            raise InputError(f"The files need the same columns, but only some have {listing(odd)}.")
        frames.append(frame[names])
    for hint, what in (("seen_decimal", "decimal marks"), ("seen_day_first", "orders of day and month")):
        seen = {frame.attrs.get(hint) for frame in frames} - {None}
        if len(seen) > 1:
            raise InputError(f"The files use different {what}. Save them in the same way.")
        hints[hint] = next(iter(seen), None)
    frame = pd.concat(frames, ignore_index=True)
    frame.attrs = hints
    return Table(frame, notes=notes)
