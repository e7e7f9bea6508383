"""Throw-away projects with tiny data, run through Snakemake or, for speed, job by job in this process."""

import os
import runpy
import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml

from secateur.cache.jobs import DONE
from secateur.cache.task import read_result
from secateur.split.dataset import Dataset
from secateur.workflow.session import Session

ROOT = Path(__file__).parents[1]
POOL = [
    {"family": "logistic_regression"},
    {"family": "ridge"},
    {"family": "knn", "grid": {"n_neighbors": [3, 15]}},
    {"family": "extra_trees", "grid": {"n_estimators": [3, 8]}},
]
TINY = {
    "datasets": [{"path": "table.csv"}],
    "folds": 3,
    "pool": POOL,
    "training": {"jobs": 2},
    "selection": {"lams": [1, 8]},
    "grafting": {"bags": 3, "rates": [0.5], "counts": [1, 3], "comparisons": False},
    "figures": {"formats": ["png"], "dpi": 40},
}
# Measured times, and what shows them.
TIMED = ("latency.csv", "frontier.csv", "frontier.png", "report.html")


def table(rows=150, labels=("no", "yes"), seed=0):
    """Three features and a `target`, which is a number if there are no labels."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"])
    signal = frame.a + frame.b * frame.c + random.normal(0, 0.3, rows)
    if not labels:
        return frame.assign(target=(100 + 10 * signal).round(2))
    return frame.assign(target=np.array(labels)[pd.qcut(signal, len(labels), labels=False)])


def program(name):
    return str(Path(sys.executable).with_name(name))


def call(*words, check=True, **options):
    """Run a command. Both of its streams are in `stdout`."""
    done = subprocess.run(
        list(map(str, words)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        **options,
    )
    assert done.returncode == 0 or not check, done.stdout
    return done


class Project:
    def __init__(self, folder, frame=None, dataset=None, **config):
        self.folder, self.results, self.root = folder, folder / "results", ROOT
        self.config = {**TINY, "datasets": [{"path": "table.csv", **(dataset or {})}], **config}
        self.environment = dict(os.environ)
        folder.mkdir(parents=True, exist_ok=True)
        (table() if frame is None else frame).to_csv(folder / "table.csv", index=False)

    def command(self, *words, cores=2, file="config.yaml"):
        (self.folder / file).write_text(yaml.safe_dump(self.config, sort_keys=False))
        snakefile = self.root / "Snakefile"
        return [
            program("snakemake"),
            *words,
            "-s",
            str(snakefile),
            "--cores",
            str(cores),
            "--configfile",
            file,
        ]

    def run(self, *words, check=True, **options):
        """Run Snakemake. `ran` then lists the stage of each job that it ran, publishing aside."""
        before = self.logs()
        done = call(*self.command(*words, **options), check=check, cwd=self.folder, env=self.environment)
        fresh = [log for log, _ in self.logs() - before]
        self.ran = sorted(log.parent.name for log in fresh if DONE in log.read_text())
        self.ran = [stage for stage in self.ran if stage != "publish"]
        return done

    def inline(self, part="model"):
        """Run the jobs behind a part of the first data set. `stages` then holds each stage's folder."""
        with chdir(self.folder):
            session = Session(self.config, str(ROOT), [], False)
            session.start()
            self.stages = {}
            self._inline(session, next(iter(session.products.values()))[part])
        return self

    @property
    def findings(self):
        return read_result(self.stages["evaluate"])

    @property
    def dataset(self):
        return Dataset.load(self.stages["split"])

    @property
    def model(self):
        return self.stages["ship"] / "model"

    def table(self, name):
        return pd.DataFrame(self.findings.tables.get(name, []))

    def outputs(self, within=""):
        """The bytes of every current result but the timed ones, and those of skops, which hold addresses."""
        folder = self.results / within
        files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {
            str(file): _stable(folder / file)
            for file in files
            if not any(part.startswith(".") or part == "previous" for part in file.parts)
            and file.name not in TIMED
            and file.suffix != ".skops"
        }

    def _inline(self, session, job):
        for parent in job.parents():
            self._inline(session, parent)
        self.stages[job.stage] = self.folder / session.cache / job.folder
        if not self.stages[job.stage].exists():
            with patch.object(sys, "argv", ["", str(session.cache / "jobs" / f"{job.folder}.pickle")]):
                runpy.run_path(ROOT / "scripts" / f"{job.stage}.py")

    def logs(self):
        """Each job's log with its time. A running workflow may remove one at any moment."""
        found = set()
        for log in self.results.glob(".cache/logs/*/*.log"):
            with suppress(FileNotFoundError):
                found.add((log, log.stat().st_mtime_ns))
        return found


def _stable(path):
    lines = path.read_bytes().splitlines()
    varying = (b'"sha256"', b'"row"', b'"batch"') if path.name == "manifest.json" else ()
    return [line for line in lines if not line.lstrip().startswith(varying)]
