"""Who may use a cache, what in it is still wanted, and clearing the rest.

Other programs keep files in folders called `.cache` too, so only names of our own making are ever removed.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from secateur.cache.jobs import STORE
from secateur.errors import InputError
from secateur.files import PARTIAL, atomic, remove

WANTED = "wanted"
CLOCKS = "clocks"
UNUSED = "unused-"
ENTRY = re.compile(
    rf"({UNUSED})*({re.escape(PARTIAL)}[0-9a-f]{{8}}-)?[0-9a-f]{{20}}(\.json|\.pickle|\.log)?",
)


def lock(cache: Path) -> AcquireReturnProxy:
    """Take the operating system's lock, which ends with its process however that dies."""
    try:
        return FileLock(cache.resolve() / "secateur.lock", is_singleton=True).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is using {cache.absolute().parent}. Wait for it, or use another folder."
        ) from None


def is_cache(folder: Path) -> bool:
    return (folder / WANTED).is_dir() and (folder / "jobs").is_dir()


def reset_clocks(cache: Path) -> None:
    for entry in _entries(cache / CLOCKS):
        remove(entry)


def record_wanted(cache: Path, name: str, keys: Iterable[str], replace: bool) -> None:
    """Note the keys behind the result called `name`, beside or in place of those behind its last version."""
    note = cache / WANTED / f"{name}.json"
    earlier = json.loads(note.read_bytes()) if note.exists() and not replace else []
    with atomic(note) as scratch:
        scratch.write_text(json.dumps(sorted({*earlier, *keys})), encoding="ascii")


def survey(cache: Path) -> list[tuple[Path, int, bool]]:
    """Each entry of the cache, with its size in bytes and whether a present result is built on it."""
    notes = [note for note in (cache / WANTED).glob("*.json") if (cache.parent / note.stem).exists()]
    keys = {key for note in notes for key in json.loads(note.read_bytes())}
    stages = sorted(folder.name for folder in (cache / "jobs").iterdir() if folder.is_dir())
    sections = [cache / name for name in (STORE, CLOCKS, "checksums")]
    sections += [cache / within / stage for within in ("", "logs", "jobs") for stage in stages]
    return [(entry, _size(entry), entry.stem in keys) for section in sections for entry in _entries(section)]


def clear_unused(cache: Path) -> int:
    """Delete what no present result is built on, and return the bytes freed."""
    with lock(cache):
        unused = [(entry, size) for entry, size, wanted in survey(cache) if not wanted]
        for entry, _ in unused:
            # Renamed first, so that an interruption cannot leave half an entry under a valid name.
            remove(entry.rename(entry.with_name(f"{UNUSED}{entry.name}")))
        return sum(size for _, size in unused)


def _entries(section: Path) -> list[Path]:
    # In reverse, so that what an interruption left comes before the entry that would take its name.
    return sorted((entry for entry in section.glob("*") if ENTRY.fullmatch(entry.name)), reverse=True)


def _size(entry: Path) -> int:
    return sum(
        path.lstat().st_size for path in ([entry] if entry.is_file() else entry.rglob("*")) if path.is_file()
    )
