"""From a CSV file to a matrix, beside pandas."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measure import Row, isolated, peak_bytes, seconds, timed
from secateur.tables.reading import read_batches, read_table
from secateur.tables.schema import Schema
from secateur.tables.writing import write_csv

SIZES = (100_000, 1_000_000)
COLUMNS = 20


def _whole(path: Path) -> tuple[float, int]:
    """Return the time, and the peak memory above that of the imports."""

    def read() -> None:
        table = read_table(path)
        Schema.infer(table).matrix(table)

    before = peak_bytes()
    return timed(read, 3)[0], peak_bytes() - before


def _streamed(path: Path) -> int:
    before = peak_bytes()
    schema = None
    for table in read_batches(path):
        schema = schema or Schema.infer(table)
        schema.matrix(table)
    return peak_bytes() - before


def _pandas(path: Path) -> float:
    return timed(lambda: pd.read_csv(path).to_numpy(), 3)[0]


def run() -> Iterator[Row]:
    random = np.random.default_rng(0)
    times, peaks = [], []
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in SIZES:
            write_csv(pd.DataFrame(random.normal(size=(rows, COLUMNS)).round(6)).add_prefix("x"), path)
            time, peak = isolated(_whole, path)
            times.append(time)
            peaks.append(peak)
            peer = isolated(_pandas, path)
            case = f"Read and type a CSV, {rows:,} x {COLUMNS}"
            yield Row(
                case, seconds(time), f"pandas.read_csv: {seconds(peer)}", f"{time / peer:.1f}x the time"
            )
        streamed = isolated(_streamed, path)
    yield Row("Reading: time for 10x rows", f"{times[1] / times[0]:.1f}x", target="13x or less")
    yield Row("Reading: memory for 10x rows", f"{peaks[1] / peaks[0]:.1f}x", target="11x or less")
    yield Row(
        f"Reading {SIZES[1]:,} rows in batches: memory",
        f"{streamed / 1e6:.0f} MB",
        f"whole file: {peaks[1] / 1e6:.0f} MB",
        f"{streamed / peaks[1]:.2f}x",
    )
