"""The graphs at scale: time, memory, recall, and what the approximate search does to the blend."""

import tracemalloc
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.measure import Row, isolated, peak_bytes, seconds, timed
from benchmarks.pools import synthetic
from secateur import InputError, select_weights
from secateur.graph import knn, rbf
from secateur.graph.laplacian import build_laplacian

NEIGHBOURS, PROBES = 10, 1_000


def normal(rows: int) -> np.ndarray:
    """Twenty independent columns: with no structure to use, the hardest case for a neighbour search."""
    return np.random.default_rng(1).standard_normal((rows, 20), np.float32)


def build(rows: int) -> tuple[float, int, float, float]:
    """Seconds, bytes, recall, and the seconds of an exact search, scaled up from a sample of queries."""
    import faiss  # noqa: F401

    before, X = peak_bytes(), normal(rows)
    search, found = knn.nearest_rows, []
    with patch.object(knn, "nearest_rows", lambda *given: found.append(search(*given)) or found[0]):
        taken = timed(lambda: build_laplacian(X))[0]
    memory, index = peak_bytes() - before, NearestNeighbors(algorithm="brute").fit(X)
    sample = np.random.default_rng(0).choice(rows, PROBES, replace=False)
    probe, exact = timed(lambda: index.kneighbors(X[sample], NEIGHBOURS + 1)[1][:, 1:])
    recall = (exact[:, :, None] == found[0][sample, None]).any(axis=2).mean()
    return taken, memory, recall, probe * rows / PROBES


def effect(rows: int) -> Iterator[Row]:
    values, y, X = synthetic(rows, 100)
    for prune in (False, True):
        select = partial(select_weights, values, y, X, lam=4, prune=prune)
        with patch.object(knn, "EXACT_ROWS", rows):
            exact = select()
        both = (select(), exact)
        ours, theirs = (selection.predict(values) for selection in both)
        moved = f"probabilities move by {abs(ours - theirs).mean():.0e}"
        cells = [
            f"{len(selection.members)} members, error {np.mean((blend > 0.5) != y):.4f}"
            for selection, blend in zip(both, (ours, theirs), strict=True)
        ]
        case = f"Blend with the approximate graph, {rows:,} rows, lam 4, prune={prune}"
        yield Row(case, cells[0], f"exact graph: {cells[1]}", moved)


def blocks(rows: int) -> Iterator[Row]:
    values, y, X = synthetic(rows, 50)
    tracemalloc.start()
    taken = timed(lambda: select_weights(values, y, X, lam=4, graph="rbf"))[0]
    ours = f"{seconds(taken)}, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
    tracemalloc.stop()
    yield Row(f"Selection with the rbf graph, {rows:,} rows", ours, f"N x N: {8 * rows**2 / 1e6:,.0f} MB")
    X = normal(rbf.MAX_ROWS + 1)

    def refuse() -> bool:
        with suppress(InputError):
            build_laplacian(X, "rbf")
            return False
        return True

    taken, refused = timed(refuse)
    yield Row(f"The rbf graph, {len(X):,} rows", f"{'refused' if refused else 'built'} in {seconds(taken)}")


def run() -> Iterator[Row]:
    (short, less, *_), (taken, more, recall, exact) = isolated(build, 100_000), isolated(build, 1_000_000)
    ours, peer = f"{seconds(taken)}, recall {recall:.3f}", f"exact search, from a sample: {seconds(exact)}"
    yield Row("kNN graph, 1,000,000 x 20", ours, peer, f"{exact / taken:.1f}x faster", "recall 0.9")
    growth = f"{taken / short:.1f}x the time, {more / less:.1f}x the memory"
    yield Row("kNN graph: 10x the rows", ratio=growth, target="15x, 11x")
    yield from effect(100_000)
    yield from blocks(20_000)
