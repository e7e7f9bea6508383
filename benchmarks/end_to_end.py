"""`secateur run` beside AutoGluon's TabularPredictor with 5 bagging folds, on the same five outer folds.

Our time is the whole default run: both branches, the shipped model, the figures and the report.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import autogluon_peer
from benchmarks.commands import execute
from benchmarks.measure import DATA, Row, geometric_mean, seconds
from secateur.cache.jobs import CACHE
from secateur.cache.task import read_result
from secateur.split.dataset import Dataset

NAMES = ("banana", "german", "phoneme", "spambase", "vehicle")


def run() -> Iterator[Row]:
    errors, times = [], []
    for name in NAMES:
        path = DATA / "suite" / f"{name}.csv.gz"
        with TemporaryDirectory() as folder:
            taken = execute("secateur", "run", path, "--out", folder).wall
            error = read_result(next(Path(folder, CACHE, "evaluate").glob("[0-9a-f]*"))).verdict.score
            dataset = Dataset.load(next(Path(folder, CACHE, "split").glob("[0-9a-f]*")))
        peer_error, peer, models = autogluon_peer.ask(
            "tabular", str(path), dataset.folds.block, dataset.classes
        )
        errors.append(error / peer_error)
        times.append(taken / peer)
        yield Row(
            f"End to end, {name}",
            f"error {error:.4f}, {seconds(taken)}",
            f"AutoGluon, {len(models) - 1} bagged models: {peer_error:.4f}, {seconds(peer)}",
            f"error {errors[-1]:.3f}x, time {times[-1]:.2f}x",
        )
    yield Row("End to end: error", ratio=geometric_mean(errors), target="1")
    yield Row("End to end: time", ratio=geometric_mean(times), target="0.5")
