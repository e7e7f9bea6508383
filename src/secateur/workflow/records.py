"""What a results folder remembers of the files that Secateur put there."""

import json
from dataclasses import dataclass
from pathlib import Path

from secateur.files import atomic, sha256

RECORDS = ".published"
ORIGIN = "origin.json"


@dataclass(frozen=True)
class PartRecord:
    """`key` is that of the job which a part came from, and `checksums` has each of its files by name."""

    key: str | None
    checksums: dict[str, str | None]

    @classmethod
    def read(cls, folder: Path, part: str) -> "PartRecord":
        file = folder / RECORDS / f"{part}.json"
        if not file.exists():
            return cls(None, {})
        key, files = json.loads(file.read_bytes())
        # Version 0.1 listed names alone.
        return cls(key, files if isinstance(files, dict) else dict.fromkeys(files))

    def write(self, folder: Path, part: str) -> None:
        with atomic(folder / RECORDS / f"{part}.json") as scratch:
            scratch.write_text(json.dumps([self.key, self.checksums]), encoding="ascii")


def holds(folder: Path, part: str, key: str) -> bool:
    """Whether the folder's copy of a part came from the job with this key, and all of it is still there."""
    record = PartRecord.read(folder, part)
    return record.key == key and all((folder / name).exists() for name in record.checksums)


def written_files(folder: Path) -> dict[str, str | None]:
    """The checksums, as written, of the files of all parts that are still there."""
    parts = [file.stem for file in (folder / RECORDS).glob("[!.]*.json") if file.name != ORIGIN]
    records = [PartRecord.read(folder, part) for part in parts]
    listed = {name: checksum for record in records for name, checksum in record.checksums.items()}
    return {name: checksum for name, checksum in listed.items() if (folder / name).is_file()}


def read_origin(folder: Path) -> list[str] | None:
    """The config files and data source of the run that last published here."""
    file = folder / RECORDS / ORIGIN
    return json.loads(file.read_bytes()) if file.exists() else None


def write_origin(folder: Path, origin: list[str]) -> None:
    with atomic(folder / RECORDS / ORIGIN) as scratch:
        scratch.write_text(json.dumps(origin), encoding="ascii")


def checksum_of(path: Path) -> str | None:
    return sha256(path) if path.is_file() else None
