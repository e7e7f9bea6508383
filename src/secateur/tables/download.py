"""Files from a URL."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from secateur import files
from secateur.errors import InputError

TIMEOUT = 60.0  # seconds of silence
RETRIES = 3
BACKOFF = 1.0  # The waits between tries are 0, 2 and 4 times this, in seconds.


def fetch(url: str, sha256: str, folder: str | Path, *, timeout: float = TIMEOUT) -> Path:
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
            if (found := _download(url, sha256, scratch, timeout)) != sha256:
                raise InputError(
                    f"{url} has the wrong checksum: expected SHA-256 {sha256}, received {found}. "
                    "Check the address, or correct sha256 if the file was meant to change."
                )
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {url}: {error}. Try again, or put the file in {folder} yourself."
        ) from error
    return path


def _download(url: str, sha256: str, path: Path, timeout: float) -> str:
    """Save the file and return its checksum."""
    # Some servers label a .gz file with a Content-Encoding. Its checksum is then that of the bytes as sent.
    for decode in (True, False):
        with request(url, timeout) as response, path.open("wb") as stream:
            response.raw.decode_content = decode
            shutil.copyfileobj(response.raw, stream)
        found = files.sha256(path)
        if found == sha256 or "Content-Encoding" not in response.headers:
            break
    return found


@contextmanager
def request(url: str, timeout: float) -> Iterator[Any]:
    """Yield the streamed response to a GET, retried while the server is at fault. A failure is an OSError."""
    import requests
    from urllib3 import Retry, exceptions

    retry = Retry(
        RETRIES,
        read=False,
        status_forcelist=[429, *range(500, 600)],
        backoff_factor=BACKOFF,
        raise_on_status=False,
        respect_retry_after_header=False,  # It can ask for hours.
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        with session.get(url, stream=True, timeout=timeout) as response:
            response.raise_for_status()
            try:
                yield response
            except exceptions.HTTPError as error:
                raise OSError(f"it was cut short or damaged ({error.args[0]})") from error
