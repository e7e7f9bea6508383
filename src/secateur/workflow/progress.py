"""Says now and then how much of a long pool is trained, by watching its members arrive in the store."""

import sys
import threading
import time
from pathlib import Path

from secateur.cache.jobs import STORE, Job
from secateur.cache.task import Store
from secateur.pool.progress import expected_cost, pool_seconds, progress_line

SECONDS_APART = 15.0


class PoolProgress:
    """Of the training jobs that are still to run. `matrices` are the jobs that collect them."""

    def __init__(self, matrices: list[Job], cache: Path) -> None:
        batches = {
            batch.folder: (batch, matrix)
            for matrix in matrices
            for batch in matrix.parents()
            if batch.stage == "train"
        }
        self.store, self.started = Store(cache / STORE), time.time()
        # A batch's output is deleted once it is collected, so either output shows that the batch has ended.
        self.waiting = [
            ((cache / batch.folder, cache / matrix.folder), group)
            for batch, matrix in batches.values()
            for group in batch.settings.groups
            if group.keys[-1] not in self.store
        ]
        limits = [batch.settings.time_limit for batch, _ in batches.values()]
        clocks = {batch.context["clock"] for batch, _ in batches.values()}
        self.allowed = pool_seconds(limits[0]) if len(clocks) == 1 else float("inf")
        self.trained = 0.0

    def line(self) -> str | None:
        """None unless more has been trained since the last line, and more is to come."""
        before, waiting = self.trained, []
        for outputs, group in self.waiting:
            if group.keys[-1] in self.store:
                self.trained += expected_cost(group.recipe) * (
                    self.store[group.keys[-1]].status != "unsuited"
                )
            elif not any(output.exists() for output in outputs):
                waiting.append((outputs, group))
        self.waiting = waiting
        if self.trained == before or not waiting:
            return None
        left, spent = sum(expected_cost(group.recipe) for _, group in waiting), time.time() - self.started
        return progress_line(self.trained / (self.trained + left), spent, self.allowed - spent)

    def show(self) -> None:
        threading.Thread(target=self._report, daemon=True).start()

    def _report(self) -> None:
        while self.waiting:
            time.sleep(SECONDS_APART)
            if line := self.line():
                print(line, file=sys.stderr, flush=True)
