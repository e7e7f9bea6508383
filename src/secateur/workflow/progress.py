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
    """Of the training jobs that are still to run."""

    def __init__(self, batches: list[Job], cache: Path) -> None:
        self.cache, self.store, self.started = cache, Store(cache / STORE), time.time()
        self.waiting = [
            (job, group)
            for job in batches
            for group in job.settings.groups
            if group.keys[-1] not in self.store
        ]
        limits = [job.settings.time_limit for job in batches]
        self.allowed = (
            pool_seconds(limits[0]) if len({job.context["clock"] for job in batches}) == 1 else float("inf")
        )
        self.trained = 0.0

    def line(self) -> str | None:
        """None unless more has been trained since the last line, and more is to come."""
        before, waiting = self.trained, []
        for job, group in self.waiting:
            if group.keys[-1] in self.store:
                self.trained += expected_cost(group.recipe) * (
                    self.store[group.keys[-1]].status != "unsuited"
                )
            elif not (self.cache / job.folder).exists():
                waiting.append((job, group))
        self.waiting = waiting
        left, spent = sum(expected_cost(group.recipe) for _, group in waiting), time.time() - self.started
        if self.trained == before or not waiting or spent > self.allowed:
            return None
        return progress_line(self.trained / (self.trained + left), spent, self.allowed - spent)

    def show(self) -> None:
        threading.Thread(target=self._report, daemon=True).start()

    def _report(self) -> None:
        while self.waiting:
            time.sleep(SECONDS_APART)
            if line := self.line():
                print(line, file=sys.stderr, flush=True)
