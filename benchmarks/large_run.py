"""`secateur run` with defaults on all of ijcnn1."""

import bz2
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import execute
from benchmarks.measure import DATA, Row, seconds


def run() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        parts = [bz2.decompress(path.read_bytes()) for path in sorted((DATA / "ijcnn1").glob("*.bz2"))]
        (folder / "ijcnn1.libsvm").write_bytes(b"".join(parts))
        usage = execute("secateur", "run", folder / "ijcnn1.libsvm", "--out", folder)
        verdict = (folder / "ijcnn1" / "verdict.txt").read_text(encoding="utf-8")
    ours = f"{seconds(usage.wall)}, largest process {usage.peak / 1e9:.1f} GB"
    shipped = next(line for line in verdict.splitlines() if line.startswith("Ship"))
    yield Row("`secateur run`, all 141,691 rows of ijcnn1", f"{ours}. {shipped}", target="finishes")
