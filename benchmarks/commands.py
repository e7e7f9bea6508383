"""Run Secateur's programs as a user would, and read what they leave."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from benchmarks.measure import ROOT
from secateur.cache.jobs import CACHE
from secateur.config.loading import Experiment, experiments, read_yaml
from secateur.workflow.plan import Planner


@dataclass(frozen=True)
class Usage:
    """`cpu` counts child processes too. `peak` is the resident bytes of the largest process."""

    wall: float
    cpu: float
    peak: int
    output: str


def execute(program: str, *words: Any, cwd: Path = ROOT, stdout: Any = None, **environment: str) -> Usage:
    """Run a program of this Python environment."""
    command = [Path(sys.executable).with_name(program), *map(str, words)]
    with TemporaryFile() as log, TemporaryFile() as peak:
        # GNU time, because a child of this process would start from this process's peak memory.
        measured = ["time", "-f", "%M", "-o", f"/dev/fd/{peak.fileno()}", *command]
        start, before = time.perf_counter(), os.times()
        code = subprocess.call(
            measured, cwd=cwd, stdout=stdout or log, stderr=log, env=os.environ | environment,
            pass_fds=[peak.fileno()],
        )  # fmt: skip
        wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
        log.seek(0)
        output = log.read().decode()
        if code:
            raise RuntimeError(f"{command} failed:\n{output[-3000:]}")
        return Usage(wall, cpu, 1024 * int(peak.read()), output)


def study(example: str, **settings: str) -> Iterator[tuple[Experiment, dict[str, Path]]]:
    """Bring an example's tables up to date. Yield each experiment, with its cached folder for each stage."""
    file = ROOT / "examples" / f"{example}.yaml"
    overrides = ["--config", *(f"{key}={value}" for key, value in settings.items())] if settings else []
    execute("snakemake", "tables", "--cores", "all", "--configfile", file, *overrides)
    for experiment in experiments(read_yaml(ROOT / "config.yaml") | read_yaml(file) | settings, ROOT):
        with chdir(ROOT):
            jobs = Planner(ROOT).experiment(experiment)["tables"].lineage().values()
        yield experiment, {job.stage: ROOT / experiment.config.results / CACHE / job.folder for job in jobs}
