"""Which format a file is in, and its bytes without their compression."""

import lzma
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pyarrow as pa

from secateur.errors import InputError
from secateur.tables.table import listing

FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx", ".xlsm", ".xls", ".ods"),
    "libsvm": (".libsvm", ".svm", ".svmlight"),
    "arff": (".arff",),
}
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


@contextmanager
def opener(path: Path) -> Iterator[Callable[[], pa.NativeFile]]:
    """Yield a function that opens the file's uncompressed bytes."""
    suffix = path.suffix.lower()
    if suffix not in UNPACKERS:
        yield partial(pa.input_stream, path, compression=CODECS.get(suffix))
        return
    # Arrow reads ahead on a thread, which can hang Python's exit if the stream is a Python object.
    with TemporaryDirectory() as folder:
        unpacked = Path(folder) / "table"
        with UNPACKERS[suffix](path) as source, unpacked.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield partial(pa.input_stream, unpacked)


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
        if len(names) != 1:
            raise InputError(f"the archive must hold one file, not {len(names)}. {listing(names)}")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # A password, or a compression method that Python lacks.
            raise InputError(f"unpack it first ({error}).") from error


UNPACKERS: dict[str, Callable[[Path], Any]] = {".xz": lzma.open, ".zip": _open_zip}


def named_format(path: Path) -> str | None:
    endings = [suffix for suffix in map(str.lower, path.suffixes) if suffix not in (*CODECS, *UNPACKERS)]
    for format, suffixes in FORMATS.items():
        if endings and endings[-1] in suffixes:
            return format
    if endings and endings[-1] in (".json", ".jsonl", ".xml", ".html", ".npy", ".npz", ".pkl", ".feather"):
        raise InputError(f"the formats that can be read are {', '.join(FORMATS)}.")
    return None


def sniffed_format(head: bytes) -> str:
    signs = {
        "parquet": rb"\APAR1",
        "xlsx": rb"\APK\x03\x04",
        "arff": rb"(?im)^@(relation|attribute)\s",
        "libsvm": rb"(?m)^[ \t]*[+-]?[\d.]+([ \t]+qid:\d+)?[ \t]+\d+:[+-]?[\d.eE+-]+( |\t\d+:|\r?$)",
    }
    return next((format for format, sign in signs.items() if re.search(sign, head)), "csv")
