"""A job is named by a digest of all that decides its output, so an output that exists is never stale."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

CACHE = ".cache"
STORE = "store"
# A job leaves a file of this name in an output that lacks something which another try may bring.
RETRY = "retry"
# How the log of a job that succeeded ends, followed by its seconds of work.
DONE = "Work took"


@dataclass(frozen=True)
class Job:
    """One run of `scripts/<stage>.py`, which writes the folder `<cache>/<stage>/<key>`.

    `settings` are in the key; `context` is not, so it holds only what cannot change the output, such as
    where a file lies. A job with `items` puts each in the store under its own key as soon as it is done,
    skips those already there, and need not run once all are. `megabytes` sizes its resources.
    """

    stage: str
    key: str
    label: str
    settings: Any
    inputs: dict[str, "Job | list[Job]"]
    context: dict[str, Any] = field(default_factory=dict)
    items: tuple[str, ...] = ()
    megabytes: float = 0.0

    @property
    def folder(self) -> str:
        return f"{self.stage}/{self.key}"

    def parents(self) -> Iterator["Job"]:
        for value in self.inputs.values():
            yield from value if isinstance(value, list) else [value]

    def lineage(self) -> dict[str, "Job"]:
        """This job and all that it builds on, by folder."""
        found, waiting = {}, [self]
        while waiting:
            job = waiting.pop()
            if job.folder not in found:
                found[job.folder] = job
                waiting += job.parents()
        return found

    def each_input(self, attribute: str) -> dict[str, Any]:
        return {
            name: [getattr(job, attribute) for job in value]
            if isinstance(value, list)
            else getattr(value, attribute)
            for name, value in self.inputs.items()
        }
