import os
import sys
from pathlib import Path

import pytest

# As in a Snakemake job. Training forks, which a process with OpenMP threads cannot do.
os.environ["OMP_NUM_THREADS"] = "1"

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("SECATEUR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets in SECATEUR_DATA: see docs/benchmarks.md")
    return folder


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    """Jobs that run in this process add their project's folder, where later tests must not find modules."""
    monkeypatch.setattr(sys, "path", list(sys.path))
