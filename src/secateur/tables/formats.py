"""Which format a file is in, and its bytes without their compression and as UTF-8."""

import codecs
import lzma
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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
PACKED = (".gz", ".bz2", ".zst", ".xz", ".zip")
# Compression goes by content, since servers and browsers unpack files without renaming them.
SIGNATURES = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d(1AY&SY|\x17rE8P)", "zstd": rb"\x28\xb5\x2f\xfd"}
XZ_SIGNATURE = b"\xfd7zXZ\0"

# These show themselves beyond doubt. Among code pages a detector only guesses, and can even prefer one to
# UTF-8, so all other text is taken for Excel's.
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16")
CODE_PAGE = "Windows-1252"
ENCODING_BYTES = 16 << 20

Opener = Callable[[], pa.NativeFile]


@contextmanager
def opener(path: Path) -> Iterator[Opener]:
    """Yield a function that opens the file's uncompressed bytes."""
    with path.open("rb") as stream:
        head = stream.read(16)
    if path.suffix.lower() == ".zip" or head.startswith(XZ_SIGNATURE):
        with _copied(lzma.open(path) if head.startswith(XZ_SIGNATURE) else _open_zip(path)) as open_copy:
            yield open_copy
    else:
        codec = next((codec for codec, sign in SIGNATURES.items() if re.match(sign, head)), None)
        yield partial(pa.input_stream, path, compression=codec)


def detected_encoding(open_file: Opener) -> str:
    import chardet

    with open_file() as stream:
        head = stream.read(ENCODING_BYTES + 1)  # The extra byte tells chardet that its sample is cut.
    found = chardet.detect(head, max_bytes=ENCODING_BYTES, include_encodings=UNICODE, no_match_encoding=None)
    return found["encoding"] or CODE_PAGE


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig")


def text_opener(open_file: Opener, encoding: str) -> AbstractContextManager[Opener]:
    """Return a context that yields a function which opens the same text as UTF-8."""
    if is_utf8(encoding):
        return nullcontext(open_file)
    return _copied(pa.transcoding_input_stream(open_file(), encoding, "utf-8"))


@contextmanager
def _copied(source: Any) -> Iterator[Opener]:
    """Arrow reads ahead on a thread, which can hang Python's exit if the stream runs Python code."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        with source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield partial(pa.input_stream, path)


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
        if len(names) != 1:
            raise InputError(f"the archive must hold one file, not {len(names)}. {listing(names)}")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # A password, or a compression method that Python lacks.
            raise InputError(f"unpack it first ({error}).") from error


def named_format(path: Path) -> str | None:
    endings = [suffix for suffix in map(str.lower, path.suffixes) if suffix not in PACKED]
    for format, suffixes in FORMATS.items():
        if endings and endings[-1] in suffixes:
            return format
    if endings and endings[-1] in (".json", ".jsonl", ".xml", ".html", ".npy", ".npz", ".pkl", ".feather"):
        raise InputError(f"the formats that can be read are {', '.join(FORMATS)}.")
    return None


def binary_format(head: bytes) -> str | None:
    """Recognise Parquet and workbooks by their first bytes."""
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    return "xlsx" if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else None


def text_format(head: bytes) -> str:
    signs = {
        "arff": rb"(?im)^(\xef\xbb\xbf)?[ \t]*@(relation|attribute)\s",
        "libsvm": rb"(?m)^[ \t]*[+-]?[\d.]+([ \t]+qid:\d+)?[ \t]+\d+:[+-]?[\d.eE+-]+( |\t\d+:|\r?$)",
    }
    return next((format for format, sign in signs.items() if re.search(sign, head)), "csv")
