"""Writes that are whole or absent and remove nothing of anyone else's, and checksums."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from secateur.errors import InputError

PARTIAL = ".partial-"
MANIFEST = "manifest.json"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and put that at `path` if the block succeeds.

    A link is followed, and a pipe or device is written into. A replaced file keeps its permissions.
    An existing folder gains the new files and keeps its others.
    """
    descriptor = _standard_stream(path)
    if descriptor or (path.exists() and not path.is_file() and not path.is_dir()):
        with TemporaryDirectory() as folder:
            scratch = Path(folder, path.name)
            yield scratch
            destination = os.fdopen(os.dup(descriptor), "wb") if descriptor else path.open("wb")
            with destination, scratch.open("rb") as source:
                shutil.copyfileobj(source, destination)
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    # Only the end of the name is kept, which leaves the suffix and stays within the limit on a name's length.
    scratch = target.with_name(f"{PARTIAL}{uuid4().hex[:8]}-{path.name[-50:]}")
    try:
        yield scratch
        _move(scratch, target)
    finally:
        remove(scratch)


def replace_model(folder: Path, manifest: bytes, files: Mapping[str, bytes | Path]) -> None:
    """Put a saved model in `folder`, in place of any that is there. `files` gives contents or their paths.

    Files are named by their content, so the manifest on disk always names a whole model: the new files come
    first, then the manifest, and last the files that only the old manifest named are removed.
    """
    old_files = model_files(folder)
    if old_files is None and (folder / MANIFEST).exists():
        raise InputError(
            f"{folder / MANIFEST} is not a saved model's manifest. Remove it, or save to another folder."
        )
    for name, content in (*files.items(), (MANIFEST, manifest)):
        with atomic(folder / name) as scratch:
            if isinstance(content, Path):
                shutil.copyfile(content, scratch)
            else:
                scratch.write_bytes(content)
    for name in set(old_files or ()) - set(files):
        (folder / name).unlink(missing_ok=True)


def model_files(folder: Path) -> list[str] | None:
    """The files that a saved model's manifest names, or None if the folder holds no saved model."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] == 1 and "method" in manifest:
            names = [fit["file"] for fit in manifest.get("fits", ())]
        else:
            names = list(manifest["files"])
        return [Path(name).name for name in names]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None


def remove(path: Path) -> None:
    """Delete a file or a folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def sha256(path: str | os.PathLike[str]) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _standard_stream(path: Path) -> int | None:
    """The descriptor of this process's output or errors, if they go to `path`, as with /dev/stdout."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _move(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for entry in source.iterdir():
            _move(entry, target / entry.name)
        return
    if target.is_file():
        # Some file systems have no permissions to set.
        with suppress(OSError):
            shutil.copymode(target, source)
    source.replace(target)
