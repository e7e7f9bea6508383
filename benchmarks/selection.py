"""`select_weights` beside AutoGluon's selection, and at scale beside one Gram product."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import autogluon_peer
from benchmarks.measure import Row, faster, isolated, peak_bytes, seconds, timed
from benchmarks.pools import phoneme_splits, synthetic
from secateur import select_weights
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import METRICS


def against_autogluon(name: str, values: np.ndarray, y: np.ndarray, X: np.ndarray, rows: int) -> list[Row]:
    """Both choose on the first `rows`, and are scored on the others, if there are any."""
    fit, test = slice(rows), slice(rows if rows < len(y) else 0, None)
    ours, selection = timed(partial(select_weights, values[fit], y[fit]), 5)
    weights, peer = autogluon_peer.ask("selection", values[fit, :, None], y[fit], 2, "log_loss")
    labels = Labels.of(y[test].astype(float), None, 2)
    losses = [
        METRICS["log_loss"].score(labels, blend[:, None])
        for blend in (selection.predict(values[test]), values[test] @ weights)
    ]
    graph = timed(partial(select_weights, values[fit], y[fit], X[fit]))[0]
    scored = "same-rows" if rows == len(y) else "test"
    case = f"Default selection, {name}"
    return [
        faster(f"{case} ({scored} log loss {losses[0] / losses[1]:.2f}x)", ours, "AutoGluon", peer, "10x"),
        faster(f"{case}, with the graph", graph, "AutoGluon, no graph", peer),
    ]


def fixed(file: Path, y: np.ndarray) -> tuple[float, int, int, int]:
    """Seconds, members, peak bytes allocated, and peak resident bytes with the mapped file's pages."""
    call = partial(select_weights, np.load(file, mmap_mode="r"), y, lam=1)
    taken, selection = timed(call, 2)
    tracemalloc.start()
    call()
    return taken, len(selection.members), tracemalloc.get_traced_memory()[1], peak_bytes()


def at_scale(folder: Path, rows: int, models: int, classes: int = 2) -> tuple[Row, float, int, int]:
    values, y, _ = synthetic(rows, models, classes, folder / "pool.npy")
    taken, members, allocated, resident = isolated(fixed, folder / "pool.npy", y)
    flat = values if classes == 2 else values.transpose(0, 2, 1).reshape(-1, models)
    gram = timed(lambda: flat.T @ flat)[0]
    case = f"Selection at fixed settings, {models:,} models x {rows:,} rows, {classes} classes"
    ours, target = f"{seconds(taken)}, {members} members", "2x" if rows == 1_000_000 else ""
    row = Row(case, ours, f"one Gram product: {seconds(gram)}", f"{taken / gram:.2f}x the time", target)
    return row, taken, allocated, resident


def run() -> Iterator[Row]:
    split = phoneme_splits()[0]
    votes, y = (split["votes"] > 0).astype(float), (split["y"] > 0).astype(int)
    select_weights(votes, y, split["X"])
    yield from against_autogluon("767 x 1,784 Phoneme votes", votes, y, split["X"], len(y))
    for models, rows in ((767, 1_784), (300, 100_000)):
        pool = synthetic(rows + 20_000, models, dtype=np.float64)
        yield from against_autogluon(f"{models} x {rows:,} probabilities", *pool, rows)
    with TemporaryDirectory() as name:
        _, short, less, _ = at_scale(Path(name), 100_000, 1_000)
        row, taken, more, resident = at_scale(Path(name), 1_000_000, 1_000)
        yield row
        ours = f"{resident / 1e9:.2f} GB with the mapped file; {more / 1e9:.2f} GB allocated"
        yield Row("The same: peak memory", ours, "the matrix: 4 GB", f"{resident / 4e9:.2f}x", "1.5x")
        growth = f"{taken / short:.1f}x the time, {more / less:.1f}x the memory"
        yield Row("Selection: 10x the rows", ratio=growth, target="13x, 11x")
        yield at_scale(Path(name), 5_000, 10_000)[0]
        yield at_scale(Path(name), 20_000, 200, 26)[0]
