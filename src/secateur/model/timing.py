"""How long predictions take.

Times are the calling thread's processor time, and the least of a few, so other work on the machine counts
for little. Each function is called once beforehand, so compiling and preparing count for nothing.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from secateur.model.fit import Members

# A short batch pays for calls and for filling the processor's caches, so only a very slow one is cut short.
BATCH_ROWS, BATCH_SECONDS = 2000, 0.3
PROBE_ROWS, FEWEST_ROWS = 64, 250


def batch_microseconds(predict: Callable[[Any], Any], X: Any, repeats: int = 3) -> float:
    """Microseconds a row, in a long batch of rows like those of the matrix X."""
    # From all over X, as neighbouring rows of a sorted table take the same paths and so are quicker.
    rows = np.resize(np.random.default_rng(0).permutation(X.shape[0])[:BATCH_ROWS], BATCH_ROWS)
    probe = X[rows[:PROBE_ROWS]]
    predict(probe)
    affordable = PROBE_ROWS * BATCH_SECONDS / max(seconds(predict, probe), 1e-9)
    batch = X[rows[: int(np.clip(affordable, FEWEST_ROWS, BATCH_ROWS))]]
    batch = np.asfortranarray(batch) if isinstance(batch, np.ndarray) else batch
    taken = [seconds(predict, batch)]
    while len(taken) < repeats and sum(taken) < BATCH_SECONDS:
        taken.append(seconds(predict, batch))
    return 1e6 * min(taken) / batch.shape[0]


def row_microseconds(predict: Callable[[Any], Any], rows: Sequence[Any]) -> float:
    """The median microseconds of a call, with each of `rows` in turn."""
    predict(rows[0])
    return 1e6 * float(np.median([min(seconds(predict, row), seconds(predict, row)) for row in rows]))


def member_costs(fit: Members, X: Any) -> np.ndarray:
    """Microseconds a row in a batch, for each member alone. The lightest and the heaviest are measured."""
    work = fit.work
    ends = sorted({int(work.argmin()), int(work.argmax())}, key=lambda member: work[member])
    return np.interp(work, work[ends], [batch_microseconds(fit.only([end]).predict, X, 2) for end in ends])


def seconds(predict: Callable[[Any], Any], X: Any) -> float:
    start = time.thread_time()
    predict(X)
    return time.thread_time() - start
