"""Earlier results, kept in numbered folders under `previous/`, and how a new model compares with them."""

import re
import shutil
from collections.abc import Collection
from itertools import count
from pathlib import Path

from secateur.files import atomic
from secateur.workflow.records import checksum_of

EXPECTATION = re.compile(r"Expect (?P<metric>\S+) (?P<score>\S+) \(95%: (?P<low>\S+) to (?P<high>[^\s)]+)\)")


def find_kept(folder: Path, names: Collection[str], stem: Path) -> Path | None:
    """The newest of the folders `<stem>-<number>` that has exact copies of these files of `folder`."""
    checksums = {name: checksum_of(folder / name) for name in names}
    for _, kept in sorted(_numbered(stem).items(), reverse=True):
        if all(checksum_of(kept / name) == checksum for name, checksum in checksums.items()):
            return kept
    return None


def keep(folder: Path, names: Collection[str], stem: Path) -> Path:
    """Copy these files of `folder` to the next folder `<stem>-<number>`, unless one has them already."""
    if kept := find_kept(folder, names, stem):
        return kept
    numbers = count(max(_numbered(stem), default=0) + 1)
    kept = next(path for number in numbers if not (path := Path(f"{stem}-{number}")).exists())
    with atomic(kept) as scratch:
        for name in names:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, scratch / name)
    return kept


def compare_verdicts(earlier: Path, later: Path) -> list[str]:
    """Sentences on what two `verdict.txt` files expect of their models, if both say."""
    old, new = _expectation(earlier), _expectation(later)
    if not old or not new:
        return []
    stated = "{metric} {score} (95%: {low} to {high})".format_map
    both = f"The earlier model was expected to score {stated(old)}, and the new one {stated(new)}."
    if old["metric"] != new["metric"]:
        return [both, "The metrics differ, so compare the two summary.csv files."]
    try:
        old_low, old_high, new_low, new_high = (float(e[end]) for e in (old, new) for end in ("low", "high"))
    except ValueError:
        return [both]
    if new_high < old_low or new_low > old_high:
        return [both, f"The new {new['metric']} is clearly {'lower' if new_high < old_low else 'higher'}."]
    return [both, "The intervals overlap, so any difference may be chance."]


def _expectation(verdict: Path) -> dict[str, str] | None:
    found = verdict.is_file() and EXPECTATION.search(verdict.read_text(encoding="utf-8", errors="replace"))
    return found.groupdict() if found else None


def _numbered(stem: Path) -> dict[int, Path]:
    pattern = re.compile(re.escape(stem.name) + "-([0-9]+)")
    matches = (pattern.fullmatch(path.name) for path in stem.parent.glob("*"))
    return {int(match[1]): stem.parent / match[0] for match in matches if match}
