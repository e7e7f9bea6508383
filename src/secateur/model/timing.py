"""How long predictions take.

Times are the calling thread's processor time, and the least of a few, so other work on the machine counts
for little. Each function is called once beforehand, so compiling and preparing count for nothing.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from secateur.model.fit import Members

# A batch is cut short where it would take longer than this, as such rows gain little from being together.
BATCH_ROWS, BATCH_SECONDS = 2000, 0.01
PROBE_ROWS = 64


def batch_microseconds(predict: Callable[[Any], Any], X: Any, repeats: int = 3) -> float:
    """Microseconds a row, in a long batch of rows like those of the matrix X."""
    rows = np.arange(BATCH_ROWS) % X.shape[0]
    probe = X[rows[:PROBE_ROWS]]
    predict(probe)
    count = int(np.clip(PROBE_ROWS * BATCH_SECONDS / max(seconds(predict, probe), 1e-9), 250, BATCH_ROWS))
    batch = X[rows[:count]]
    batch = np.asfortranarray(batch) if isinstance(batch, np.ndarray) else batch
    return 1e6 * min(seconds(predict, batch) for _ in range(repeats)) / count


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
