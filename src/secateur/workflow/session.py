"""A run of the workflow: its jobs and targets, its start and its end."""

import os
import pickle
import sys
import time
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from secateur.cache import upkeep
from secateur.cache.jobs import CACHE, RETRY, STORE, Job
from secateur.cache.keys import PACKAGE, class_sources
from secateur.config.loading import experiments
from secateur.config.schema import EFFORTS
from secateur.files import atomic, sha256
from secateur.workflow.console import plain_errors, show_failures
from secateur.workflow.dag import Dag, DagNode
from secateur.workflow.plan import Planner
from secateur.workflow.progress import PoolProgress
from secateur.workflow.publishing import MODEL_MANIFEST, NOTICE, SUBFOLDERS, VERDICT, Publication
from secateur.workflow.results import ResultFolder

REPORT = "report.html"


class Session:
    """`config_files` tell one config's results from another's. `conda` says that jobs run in envs/."""

    @plain_errors()
    def __init__(
        self, config: Mapping[str, Any], root: str, config_files: Sequence[Any], conda: bool
    ) -> None:
        self.experiments = experiments(config, Path(root))
        self.results = Path(self.experiments[0].config.results)
        self.cache = self.results / CACHE
        self.dag = Dag(Path(root), self.cache, conda, cache(self._node))
        planner = Planner(Path(root), sha256(self.dag.environment) if conda else "")
        self.products = {experiment.name: planner.experiment(experiment) for experiment in self.experiments}
        self.folders = self._result_folders(planner.report(self.experiments, self.products), config_files)
        self.jobs = {name: job for folder in self.folders.values() for name, job in folder.lineage.items()}

        # The publishing jobs behind each target, for each folder.
        self._publications = {
            "all": {name: folder.publications(folder.products) for name, folder in self.folders.items()},
            "tables": {name: self.folders[name].publications(["tables"]) for name in self.products},
        }
        self._publishes: dict[str, ResultFolder] = {}
        for by_name in self._publications.values():
            for name, jobs in by_name.items():
                if jobs:
                    self.jobs[jobs[-1].folder] = jobs[-1]
                    self._publishes[jobs[-1].folder] = self.folders[name]
        self._own_pool = config.get("pool") not in (None, *EFFORTS, "compact", "full", "bagging")

    def receipts(self, target: str, name: str | None = None) -> list[str]:
        """The outputs that publish `all` or `tables`, for one results folder or for all of them."""
        chosen = [jobs for each, jobs in self._publications[target].items() if name in (None, each)]
        return [str(self.cache / jobs[-1].folder) for jobs in chosen if jobs]

    def receipt_behind(self, file: str) -> list[str]:
        """For a path within the results."""
        return self.receipts("tables" if file.endswith(".csv") else "all", file.partition("/")[0])

    def up_to_date(self) -> bool:
        return all(Path(receipt).exists() for receipt in self.receipts("all"))

    @plain_errors()
    def start(self, one_machine: bool = False) -> None:
        """Called once, by the main process, when there is work to do and before any job starts."""
        self._lock = upkeep.lock(self.cache)
        self._started = time.time()
        self._due = [folder for folder in self._publishes if not (self.cache / folder).exists()]
        for folder in self.folders.values():
            folder.check_room()
        if one_machine:
            self.dag.use_launcher(self._stages_due())
        self._check_pools()
        upkeep.reset_clocks(self.cache)
        for name in self.folders:
            upkeep.record_wanted(self.cache, name, self._keys_behind(name), replace=False)
        for job in self.jobs.values():
            self._write_down(job)
        PoolProgress([job for job in self.jobs.values() if job.stage == "matrix"], self.cache).show()
        if self.dag.conda:
            link = self.cache / "library" / PACKAGE.name
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE)

    def finish(self) -> None:
        for name, folder in self.folders.items():
            # After `snakemake tables`, a model may still be built on the earlier keys.
            if all(map(folder.holds, folder.products)) or not (folder.path / MODEL_MANIFEST).exists():
                upkeep.record_wanted(self.cache, name, self._keys_behind(name), replace=True)
        self.show_results()
        self._show_notices()

    def fail(self) -> None:
        self._show_notices()
        logs = [(job.label, self.cache / "logs" / f"{job.folder}.log") for job in self.jobs.values()]
        show_failures(logs, self._started)

    def show_results(self) -> None:
        for name in self.products:
            folder, path = self.folders[name], self.folders[name].path.absolute()
            if folder.holds("tables"):
                print(f"\n{name}\n{(path / VERDICT).read_text(encoding='utf-8')}")
            for part in SUBFOLDERS:
                if (path / part).exists():
                    age = "" if folder.holds(part) else " (from an earlier run)"
                    print(f"{part.capitalize()}: {path / part}{age}")
        if self.folders[REPORT].holds("report"):
            print(f"\nReport: {(self.results / REPORT).absolute()}")

    def _show_notices(self) -> None:
        for folder in self._due:
            file = self.cache / folder / NOTICE
            if file.exists() and (notice := file.read_text(encoding="utf-8")):
                print(f"\n{self._publishes[folder].name}\n{notice}")

    def _result_folders(self, report: Job, config_files: Sequence[Any]) -> dict[str, ResultFolder]:
        default = (self.dag.root / "config.yaml").resolve()
        configs = [os.path.relpath(file) for file in config_files if Path(file).resolve() != default]
        data = [job.context["path"] for job in report.lineage().values() if job.stage == "download"]
        inputs, previous = tuple(map(Path, [*data, *configs])), self.results.absolute() / "previous"
        folders = {}
        for experiment in self.experiments:
            name, entry = experiment.name, experiment.dataset
            origin = [*configs, str(entry.path or entry.url or entry.openml or entry.bundled)]
            publication = Publication(self.results / name, previous / name, origin, inputs)
            folders[name] = ResultFolder(name, self.products[name], publication, self.cache)
        publication = Publication(self.results, previous / "report", configs, inputs)
        return folders | {REPORT: ResultFolder(REPORT, {"report": report}, publication, self.cache)}

    def _node(self, folder: str) -> DagNode:
        job = self.jobs[folder]
        settled = (self.cache / folder).exists() and not (self.cache / folder / RETRY).exists()
        needs = [parent for parent in job.parents() if not parent.items]
        if not settled:
            needs += self._batches(job)
        if folder in self._publishes:
            # Snakemake runs a batch that is asked for, and then all that builds on it.
            needs += [batch for each in self._publishes[folder].unsettled for batch in self._batches(each)]
        return DagNode(job.label, [parent.folder for parent in needs], job.megabytes)

    def _batches(self, job: Job) -> list[Job]:
        """The parents that still have items to store. An output that exists needs one to be made again."""
        batches = [parent for parent in job.parents() if parent.items]
        unfinished = [batch for batch in batches if not self._stored(batch)]
        return unfinished or (batches[:1] if (self.cache / job.folder).exists() else [])

    def _stored(self, job: Job) -> bool:
        return all((self.cache / STORE / key).exists() for key in job.items)

    def _stages_due(self) -> list[str]:
        """The stages with a job to run, each after those that it builds on."""
        needs = {folder: self.dag.node(folder).needs for folder in self.jobs}
        needed = {folder for each in needs.values() for folder in each}
        ordered = (folder for folder in TopologicalSorter(needs).static_order() if folder in needed)
        return [self.jobs[folder].stage for folder in ordered if not (self.cache / folder).exists()]

    def _keys_behind(self, name: str) -> list[str]:
        receipts = [job for by_name in self._publications.values() for job in by_name.get(name, ())]
        jobs = [*self.folders[name].lineage.values(), *receipts]
        return [key for job in jobs for key in (job.key, *job.items)]

    def _write_down(self, job: Job) -> None:
        """Jobs read these files and never the config, so an edit during the run does not reach them."""
        self.dag.node(job.folder).write(self.cache, job.folder)
        spec = {
            "folder": job.folder,
            "label": job.label,
            "settings": job.settings,
            "context": job.context,
            "inputs": job.each_input("folder"),
            "sources": self._user_sources if "code_folder" in job.context else {},
        }
        with atomic(self.cache / "jobs" / f"{job.folder}.pickle") as scratch:
            scratch.write_bytes(pickle.dumps(spec))

    @cached_property
    def _user_sources(self) -> dict[Path, str]:
        sources: dict[Path, str] = {}
        for config in (experiment.config for experiment in self.experiments):
            for family in {entry.family for entry in config.pool if "." in entry.family}:
                sources |= class_sources(family, (*sys.path, config.code_folder))
        return sources

    def _check_pools(self) -> None:
        groups = [
            group
            for job in self.jobs.values()
            if job.stage == "train" and not self._stored(job)
            for group in job.settings.groups
        ]
        # The check imports scikit-learn, a second's wait that the bundled pools can do without.
        if groups and self._own_pool and not self.dag.conda:
            from secateur.pool.checks import check_recipes

            sys.path.append(self.experiments[0].config.code_folder)
            check_recipes([group.recipe for group in groups])
