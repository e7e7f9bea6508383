"""Data sets from a URL or from OpenML."""

import re
import shutil
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit
from urllib.request import urlopen

from secateur import files
from secateur.errors import InputError


def fetch(url: str, sha256: str, folder: str | Path, *, timeout: float = 60) -> Path:
    """Return the file with this checksum in `folder`, downloading it if it is not there."""
    sha256 = sha256.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InputError(f"The sha256 of {url} must be 64 hexadecimal digits, not {sha256!r}.")
    if not re.match("https?://[^/]", url, re.IGNORECASE):
        raise InputError(f"Cannot download {url!r}: the address must start with http:// or https://.")
    try:
        name = PurePosixPath(unquote(urlsplit(url).path)).name
        name = name if name.strip(".") else "download"
        # A different file under the plain name is the user's, so ours goes in a folder beside it.
        places = [Path(folder) / name, Path(folder) / sha256[:12] / name]
        for path in places:
            if path.is_file() and files.sha256(path) == sha256:
                return path
        path = places[1] if places[0].exists() else places[0]
        with files.atomic(path) as scratch:
            _download(url, scratch, timeout)
            if (found := files.sha256(scratch)) != sha256:
                raise InputError(
                    f"{url} has the wrong checksum: expected SHA-256 {sha256}, received {found}. "
                    "Check the address, or correct sha256 if the file was meant to change."
                )
    except InputError:
        raise
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"Could not download {url}: {error}. Try again, or put the file in {folder} yourself."
        ) from error
    return path


def _download(url: str, path: Path, timeout: float) -> None:
    with urlopen(url, timeout=timeout) as response, path.open("wb") as stream:
        shutil.copyfileobj(response, stream)
        promised = int(response.headers.get("Content-Length", 0))
        if stream.tell() < promised:
            raise OSError(f"it was cut short after {stream.tell():,} of {promised:,} bytes")


def fetch_openml(id: int, folder: str | Path) -> Path:
    """Return an OpenML data set as a Parquet file in `folder`, with its default target last."""
    if not re.fullmatch("[0-9]+", str(id)):
        raise InputError(f"An OpenML id is a whole number such as 1489, not {id!r}.")
    path = Path(folder) / f"openml-{id}.parquet"
    if path.is_file():
        return path

    from sklearn import datasets

    try:
        with TemporaryDirectory() as cache:
            bunch = datasets.fetch_openml(data_id=int(id), as_frame=True, data_home=cache)
        with files.atomic(path) as scratch:
            bunch.frame[[*bunch.feature_names, *bunch.target_names]].to_parquet(scratch, index=False)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"Could not fetch OpenML data set {id}: {error}") from error
    return path
