"""Run a model on a file's batches of rows, on all cores and in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from threadpoolctl import threadpool_limits

from secateur.model.given import Foreign, GivenEstimator
from secateur.shipping.model import Model
from secateur.tables.table import Table

BATCH_ROWS = 20_000
Item = TypeVar("Item")
Result = TypeVar("Result")


def map_batches(model: Model, work: Callable[[Table], Result], tables: Iterable[Table]) -> Iterator[Result]:
    return map_in_order(model, work, (batch for table in tables for batch in _cut(table)))


def map_in_order(model: Model, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Compiled code releases the interpreter, so threads are enough. Only a few items are held at once."""
    if any(isinstance(part, Foreign | GivenEstimator) for part in model.predictor.walk()):
        # A user's class need not be safe among threads.
        yield from map(work, items)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    waiting: deque[Future[Result]] = deque()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(cores) as threads:
        try:
            for item in items:
                waiting.append(threads.submit(work, item))
                if len(waiting) > cores:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            threads.shutdown(cancel_futures=True)


def _cut(table: Table) -> Iterator[Table]:
    """Some formats are read whole."""
    rows = len(table.frame)
    step = -(-rows // max(rows // BATCH_ROWS, 1))
    for start in range(0, rows, step):
        frame = table.frame.iloc[start : start + step]
        frame.attrs = {**frame.attrs, "offset": frame.attrs.get("offset", 0) + start}
        yield replace(
            table, frame=frame, sparse=None if table.sparse is None else table.sparse[start : start + step]
        )
