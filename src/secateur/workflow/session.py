"""A plan as the rules see it: paths, commands and resources per job, and the start and end of a run."""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from secateur.cache import upkeep
from secateur.cache.jobs import CACHE, RETRY, STORE, Job
from secateur.cache.keys import PACKAGE
from secateur.config.loading import experiments
from secateur.files import atomic, remove, sha256
from secateur.pool.spec import Recipe
from secateur.workflow import publishing
from secateur.workflow.console import plain_errors, show_failures
from secateur.workflow.plan import Planner

# The report belongs to the results folder itself, not to an experiment.
TOP = ""
THREAD_MB, MAX_THREADS = 50, 8


class Session:
    """`config_files` tell one config's results from another's. `conda` says that jobs run in envs/."""

    @plain_errors()
    def __init__(
        self, config: Mapping[str, Any], root: str, config_files: Sequence[Any], conda: bool
    ) -> None:
        self.root, self.conda = Path(root), conda
        self.experiments = experiments(config, self.root)
        self.results = Path(self.experiments[0].config.results)
        self.cache = self.results / CACHE
        self.environment = str(self.root / "envs" / "environment.yaml")
        planner = Planner(self.root, sha256(self.environment) if conda else "")
        self.products = {experiment.name: planner.experiment(experiment) for experiment in self.experiments}
        self.names = list(self.products)
        self.products[TOP] = {"report": planner.report(self.experiments, self.products)}
        self.lineages = {
            name: {folder: job for product in parts.values() for folder, job in product.lineage().items()}
            for name, parts in self.products.items()
        }
        self.jobs = {folder: job for lineage in self.lineages.values() for folder, job in lineage.items()}
        default = (self.root / "config.yaml").resolve()
        files = [os.path.relpath(file) for file in config_files if Path(file).resolve() != default]
        self.origins = {TOP: files} | {
            e.name: [*files, str(e.dataset.path or e.dataset.url or e.dataset.openml or e.dataset.bundled)]
            for e in self.experiments
        }
        self._own_pool = config.get("pool", "compact") not in ("compact", "full", "bagging")
        self._nudged = False

    def output(self, stage: str) -> str:
        return str(self.cache / stage / "{key,[0-9a-f]+}")

    def log(self, stage: str) -> str:
        return str(self.cache / "logs" / stage / "{key}.log")

    def inputs(self, stage: str) -> Callable[[Any], list[str]]:
        def paths(job: Job) -> list[str]:
            output = self.cache / job.folder
            retry = (output / RETRY).exists()
            complete = output.exists() and not retry
            needed = [
                parent
                for parent in job.parents()
                if not (parent.items and (complete or self._stored(parent)))
            ]
            return [str(self.cache / parent.folder) for parent in needed] + self._nudge(retry)

        return lambda wildcards: paths(self._job(stage, wildcards))

    def command(self, stage: str) -> Callable[[Any], str]:
        return lambda wildcards: self._python(stage, self.cache / "jobs" / stage / f"{wildcards.key}.json")

    def scaled(self, stage: str, base: float, per_megabyte: float) -> Callable[[Any, int], int]:
        """A resource that grows with the data's size, and doubles with each retry."""
        return lambda wildcards, attempt: round(
            (base + per_megabyte * self._job(stage, wildcards).megabytes) * 2 ** (attempt - 1)
        )

    def threads(self, stage: str) -> Callable[[Any], int]:
        """For the stages whose results do not depend on the number of threads."""
        return lambda wildcards: min(MAX_THREADS, 1 + int(self._job(stage, wildcards).megabytes // THREAD_MB))

    def published(self, part: str, name: str = "{name}") -> str:
        return str(self.results / (TOP if part == "report" else name) / publishing.PARTS[part][0])

    def targets(self, *parts: str) -> list[str]:
        return list(dict.fromkeys(self.published(part, name) for part in parts for name in self.names))

    def to_publish(self, part: str) -> Callable[[Any], list[str]]:
        def paths(wildcards: Any) -> list[str]:
            name = wildcards.get("name", TOP)
            source = self.cache / self.products[name][part].folder
            return [str(source), *self._nudge(not self._current(name, part))]

        return paths

    def publish_command(self, part: str) -> Callable[[Any], str]:
        def command(wildcards: Any) -> str:
            name = wildcards.get("name", TOP)
            return self._python(
                "publish", self.cache / self.products[name][part].folder, self.results / name, part
            )

        return command

    @plain_errors()
    def start(self) -> None:
        """Called once, by the main process, when there is work to do and before any job starts."""
        self._lock = upkeep.lock(self.cache)
        self._started = time.time()
        self._check_pools()
        remove(self.cache / "clocks")
        for job in self.jobs.values():
            spec = {
                "folder": job.folder,
                "label": job.label,
                "settings": job.settings,
                "context": job.context,
            }
            with atomic(self.cache / "jobs" / f"{job.folder}.json") as scratch:
                scratch.write_text(json.dumps({**spec, "inputs": job.each_input("folder")}), encoding="ascii")
        for name, parts in self.products.items():
            title = name or "report.html"
            previous = self.results / "previous" / Path(name or "report")
            if aside := publishing.claim(self.results / name, list(parts), self.origins[name], previous):
                print(f"{self.results / title} came from another config or file. It is now in {aside}.")
            keys = (key for job in self.lineages[name].values() for key in (job.key, *job.items))
            upkeep.record_wanted(self.cache, title, keys)
        if self.conda:
            link = self.cache / "library" / PACKAGE.name
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE)

    def up_to_date(self) -> bool:
        current = all(self._current(name, part) for name, parts in self.products.items() for part in parts)
        return current and not any((self.cache / folder / RETRY).exists() for folder in self.jobs)

    def finish(self) -> None:
        for name in self.names:
            folder = (self.results / name).absolute()
            if (folder / "verdict.txt").exists():
                print(f"\n{name}\n{(folder / 'verdict.txt').read_text(encoding='utf-8')}")
            for part in ("model", "figures"):
                if self._current(name, part):
                    print(f"{part.capitalize()}: {folder / part}")
        if self._current(TOP, "report"):
            print(f"\nReport: {Path(self.published('report')).absolute()}")

    def fail(self) -> None:
        logs = [(job.label, self.cache / "logs" / f"{job.folder}.log") for job in self.jobs.values()]
        show_failures(logs, self._started)

    def _job(self, stage: str, wildcards: Any) -> Job:
        return self.jobs[f"{stage}/{wildcards.key}"]

    def _current(self, name: str, part: str) -> bool:
        folder = self.results / name
        ours = publishing.owner(folder) == self.origins[name]
        return ours and publishing.published_key(folder, part) == self.products[name][part].key

    def _stored(self, job: Job) -> bool:
        return all((self.cache / STORE / key).exists() for key in job.items)

    def _nudge(self, outdated: bool) -> list[str]:
        """An input newer than any output, which makes Snakemake run a job whose output exists."""
        path = self.cache / "nudge"
        if outdated and not self._nudged:
            with plain_errors():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(uuid4().hex, encoding="ascii")
            self._nudged = True
        return [str(path)] if outdated else []

    def _python(self, script: str, *arguments: Any) -> str:
        # Not `script:`, which fails when the interpreter's path has a space and costs 0.2 s a job.
        python = ["env", f"PYTHONPATH={self.cache / 'library'}", "python"] if self.conda else [sys.executable]
        words = [*python, self.root / "scripts" / f"{script}.py", *arguments]
        return shlex.join(map(str, words))

    def _check_pools(self) -> None:
        groups = [
            group
            for job in self.jobs.values()
            if job.stage == "train" and not self._stored(job)
            for group in job.settings["groups"]
        ]
        # The check imports scikit-learn, a second's wait that the bundled pools can do without.
        if groups and self._own_pool and not self.conda:
            from secateur.pool.checks import check_recipes

            sys.path.append(self.experiments[0].config.code_folder)
            check_recipes([Recipe(**group["recipe"]) for group in groups])
