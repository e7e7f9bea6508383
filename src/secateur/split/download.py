"""Take a checked copy of a data file, so that later stages read the bytes that their keys were made from."""

import shutil
from pathlib import Path

from secateur.errors import InputError
from secateur.files import sha256
from secateur.tables.download import fetch
from secateur.tables.openml import fetch_openml


def snapshot(path: Path, url: str | None, openml: int | None, checksum: str | None, copy: Path) -> None:
    """`path` is where the file is, or where a download is to be kept."""
    if url:
        path = fetch(url, str(checksum), path.parent)
    elif openml:
        path = fetch_openml(openml, path.parent)
    shutil.copyfile(path, copy)
    if checksum and sha256(copy) != checksum:
        raise InputError(f"{path} does not have the expected SHA-256. If it was being edited, run again.")
