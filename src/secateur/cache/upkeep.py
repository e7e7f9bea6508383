"""Who may use a cache, what in it is still wanted, and clearing the rest."""

import json
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from secateur.errors import InputError
from secateur.files import atomic, remove

WANTED = "wanted"
KEPT = (WANTED, "lock", "configs", "downloads")


def lock(cache: Path) -> FileLock:
    """Take the operating system's lock, which ends with its process however that dies."""
    held = FileLock(cache / "lock")
    try:
        held.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is using {cache.parent}. Wait for it, or use another folder."
        ) from None
    return held


def record_wanted(cache: Path, name: str, entries: Iterable[str]) -> None:
    """Note the entries behind the result called `name`, in place of those behind its last version."""
    with atomic(cache / WANTED / f"{name}.json") as scratch:
        scratch.write_text(json.dumps(sorted(entries)), encoding="ascii")


def survey(cache: Path) -> list[tuple[Path, int, bool]]:
    """Each entry of the cache, with its size in bytes and whether a present result is built on it."""
    notes = [note for note in (cache / WANTED).glob("*.json") if (cache.parent / note.stem).exists()]
    keys = {key for note in notes for key in json.loads(note.read_bytes())}
    sections = [
        section for section in sorted(cache.iterdir()) if section.is_dir() and section.name not in KEPT
    ]
    entries = [
        entry
        for section in sections
        for entry in section.glob("*/*" if section.name in ("jobs", "logs") else "*")
    ]
    return [(entry, _size(entry), entry.stem in keys) for entry in entries]


def clear_unused(cache: Path) -> int:
    """Delete what no present result is built on, and return the bytes freed."""
    held = lock(cache)
    try:
        unused = [(entry, size) for entry, size, wanted in survey(cache) if not wanted]
        for entry, _ in unused:
            # Renamed first, so that an interruption cannot leave half an entry under a valid name.
            remove(entry.rename(entry.with_name(f"unused-{entry.name}")))
        return sum(size for _, size in unused)
    finally:
        held.release()


def _size(entry: Path) -> int:
    return sum(
        path.lstat().st_size for path in ([entry] if entry.is_file() else entry.rglob("*")) if path.is_file()
    )
