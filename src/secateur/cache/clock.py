"""The time limit of a pool, which counts training and not waiting."""

import json
import math
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from secateur.files import atomic

# Names the Snakemake process that started a job. On a cluster each job has a process of its own.
SCHEDULER = "SECATEUR_SCHEDULER"


@dataclass(frozen=True)
class Clock:
    """One batch's view of the limit. All batches of a pool share `folder`.

    Batches that one machine runs share the limit, and the clock runs while any of them does.
    A batch that a cluster's queue starts has the whole limit from its own start.
    """

    folder: Path
    limit: float | None
    started: float = field(default_factory=lambda: time.time())

    def remaining(self) -> float:
        """Seconds left. There is no limit until some model has finished, so that one can be shipped."""
        if self.limit is None:
            return math.inf
        self._note_span()
        if not (self.folder / "finished").exists():
            return math.inf
        spent, counted_until = 0.0, -math.inf
        for start, end in sorted(json.loads(file.read_bytes()) for file in self._spans.glob("span-*")):
            spent += max(0.0, end - max(start, counted_until))
            counted_until = max(counted_until, end)
        return self.limit - spent

    def note_finished(self) -> None:
        if self.limit is not None:
            self._note_span()
            (self.folder / "finished").touch()

    @property
    def _spans(self) -> Path:
        return self.folder / os.environ.get(SCHEDULER, "local")

    def _note_span(self) -> None:
        with atomic(self._spans / f"span-{self.started}") as scratch:
            scratch.write_text(json.dumps([self.started, time.time()]), encoding="ascii")
