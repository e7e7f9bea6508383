"""The jobs as the rules see them. A job's wildcards are its `stage` and its `key`."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from secateur.cache.clock import SCHEDULER
from secateur.files import atomic
from secateur.workflow.launcher import LAUNCHER

# Tells the Snakemake process of a cluster's job where the cache is.
CACHE_VARIABLE = "SECATEUR_RUN_CACHE"
THREAD_MB, MAX_THREADS = 50, 8


@dataclass(frozen=True)
class DagNode:
    """`needs` are the folders in the cache that must be built first. `megabytes` sizes the resources."""

    label: str
    needs: list[str]
    megabytes: float

    @classmethod
    def read(cls, cache: Path, folder: str) -> "DagNode":
        return cls(**json.loads((cache / "jobs" / f"{folder}.json").read_bytes()))

    def write(self, cache: Path, folder: str) -> None:
        with atomic(cache / "jobs" / f"{folder}.json") as scratch:
            scratch.write_text(json.dumps(asdict(self)), encoding="ascii")


class Dag:
    """`node` finds a job by its folder. `root` is the workflow's folder; `conda` runs jobs in its envs/."""

    def __init__(self, root: Path, cache: Path, conda: bool, node: Callable[[str], DagNode]) -> None:
        self.root, self.cache, self.conda, self.node = root, cache, conda, node
        self.environment = str(root / "envs" / "environment.yaml")
        self.log = str(cache / "logs" / "{stage}" / "{key}.log")
        self.launching = False

    @classmethod
    def as_started(cls, root: str, conda: bool) -> "Dag":
        """The jobs as the run wrote them down at its start, whatever has been edited since."""
        cache = Path(os.environ[CACHE_VARIABLE])
        return cls(Path(root), cache, conda, lambda folder: DagNode.read(cache, folder))

    def announce(self) -> None:
        """Set the variables that the jobs of this Snakemake process read."""
        os.environ[CACHE_VARIABLE] = str(self.cache)
        os.environ[SCHEDULER] = uuid4().hex

    def folder(self, stage: str) -> str:
        return str(self.cache / f"{{stage,{stage}}}" / "{key,[0-9a-f]+}")

    def output_of(self, stage: str) -> Callable[[Any], list[str]]:
        """The outputs of a stage that a job builds on: none if its config leaves that stage out."""
        return lambda wildcards: [
            str(self.cache / folder)
            for folder in self._node(wildcards).needs
            if folder.startswith(f"{stage}/")
        ]

    def scaled(self, base: float, per_megabyte: float = 0) -> Callable[[Any, int], int]:
        """A resource that grows with the data's size, and doubles with each retry."""
        return lambda wildcards, attempt: round(
            (base + per_megabyte * self._node(wildcards).megabytes) * 2 ** (attempt - 1)
        )

    def threads(self, wildcards: Any) -> int:
        """For the stages whose results do not depend on the number of threads."""
        return min(MAX_THREADS, 1 + int(self._node(wildcards).megabytes // THREAD_MB))

    def data_set(self, wildcards: Any) -> str:
        return self._node(wildcards).label.partition(":")[0]

    def script(self, stage: str) -> Path:
        return self.root / "scripts" / f"{stage}.py"

    def use_launcher(self, stages: Iterable[str]) -> None:
        """For a run on one machine. `stages` are those that will run, in order."""
        if not self.conda:
            self.launching = True
            LAUNCHER.prepare(map(self.script, stages))

    def can_fork(self, threads: int) -> bool:
        """The launcher has loaded this environment's libraries, for one thread."""
        return self.launching and threads == 1

    def fork(self, wildcards: Any, log: Any) -> None:
        LAUNCHER.run(self.script(wildcards.stage), self._job_file(wildcards), Path(str(log)))

    def command(self, wildcards: Any) -> str:
        # Not `script:`, which fails when the interpreter's path has a space and costs 0.2 s a job.
        python = ["env", f"PYTHONPATH={self.cache / 'library'}", "python"] if self.conda else [sys.executable]
        return shlex.join([*python, "-P", str(self.script(wildcards.stage)), str(self._job_file(wildcards))])

    def _job_file(self, wildcards: Any) -> Path:
        return self.cache / "jobs" / wildcards.stage / f"{wildcards.key}.pickle"

    def _node(self, wildcards: Any) -> DagNode:
        return self.node(f"{wildcards.stage}/{wildcards.key}")
