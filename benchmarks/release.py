"""Version 0.1.0 as a peer. Its source is taken from git, and runs in this environment."""

import subprocess
from pathlib import Path

from benchmarks.measure import ROOT

COMMIT = "4507859"


def checkout(version: str) -> Path:
    """The folder of "ours" or the "release"."""
    if version == "ours":
        return ROOT
    source = ROOT / "results" / f"source-{COMMIT}"
    if not source.is_dir():
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        source.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    return source


def environment(version: str) -> dict[str, str]:
    """What makes a program of this environment run that version."""
    return {"PYTHONPATH": str(checkout(version) / "src")}
