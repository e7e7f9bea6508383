"""Copies from the cache to the results folder, which never silently replace another config's results."""

import json
import shutil
from itertools import count
from pathlib import Path

from secateur.files import atomic, remove

# What each part puts in its results folder. The first entry is the one that Snakemake watches.
PARTS = {
    "tables": ("summary.csv", "folds.csv", "weights.csv", "lam_path.csv", "frontier.csv", "latency.csv",
               "bags.csv", "terms.csv", "formula.txt", "failures.csv", "verdict.txt"),
    "model": ("model",),
    "figures": ("figures",),
    "report": ("report.html", "overview.csv"),
}  # fmt: skip
RECORDS = ".published"


def published_key(folder: Path, part: str) -> str | None:
    """The key of the job that the folder's copy of a part came from, if all of it is still there."""
    record = folder / RECORDS / f"{part}.json"
    if not record.exists():
        return None
    key, entries = json.loads(record.read_bytes())
    return key if all((folder / entry).exists() for entry in entries) else None


def publish(source: Path, folder: Path, part: str) -> None:
    record = folder / RECORDS / f"{part}.json"
    remove(record)
    entries = []
    for name in PARTS[part]:
        if not (source / name).exists():
            remove(folder / name)
            continue
        with atomic(folder / name) as scratch:
            (shutil.copytree if (source / name).is_dir() else shutil.copyfile)(source / name, scratch)
        entries += [name, *(str(path.relative_to(source)) for path in (source / name).glob("*"))]
    with atomic(record) as scratch:
        scratch.write_text(json.dumps([source.name, entries]), encoding="ascii")


def owner(folder: Path) -> list[str] | None:
    record = folder / RECORDS / "origin.json"
    return json.loads(record.read_bytes()) if record.exists() else None


def claim(folder: Path, parts: list[str], origin: list[str], previous: Path) -> Path | None:
    """Make `origin` the folder's owner. Files from anyone else move under `previous`; return where."""
    if owner(folder) == origin:
        return None
    theirs = [folder / name for part in parts for name in PARTS[part] if (folder / name).exists()]
    aside = None
    if theirs:
        aside = next(path for n in count(1) if not (path := Path(f"{previous}-{n}")).exists())
        aside.mkdir(parents=True)
        for path in theirs:
            path.rename(aside / path.name)
    with atomic(folder / RECORDS / "origin.json") as scratch:
        scratch.write_text(json.dumps(origin), encoding="ascii")
    return aside
