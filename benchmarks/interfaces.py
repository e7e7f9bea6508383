"""What people feel: starting up, the default workflow, reruns, `blend` and `predict`."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.commands import execute
from benchmarks.measure import ROOT, Row, seconds, timed
from benchmarks.pools import synthetic
from secateur import load
from secateur.cache.jobs import CACHE
from secateur.tables.reading import read_table
from secateur.tables.writing import write_csv

# Snakemake, saying at the end how much processor time its own process took. The processes that it starts
# report their imports: jobs in their logs, and the launcher on the terminal.
COUNTED = (
    "import atexit, os, time; os.environ['PYTHONPROFILEIMPORTTIME'] = '1';"
    "atexit.register(lambda: print('own time', time.process_time()));"
    "from snakemake.cli import main; main()"
)
HEAVY = "{'xgboost', 'cvxpy', 'matplotlib', 'snakemake'}"


def best(program: str, *words: object, cwd: Path = ROOT) -> float:
    return min(execute(program, *words, cwd=cwd).wall for _ in range(3))


def starting() -> Iterator[Row]:
    yield Row("`secateur --help`", seconds(best("secateur", "--help")), target="0.2 s")
    probe = f"import sys, secateur; print(sorted({HEAVY} & set(sys.modules)) or 'none')"
    loaded = execute("python", "-c", probe).output.strip()
    yield Row("Heavy libraries that `import secateur` loads", loaded, target="none")


def compiling(folder: Path) -> Row:
    fit = "import numpy, secateur; X = numpy.random.default_rng(0).normal(size=(3000, 8));"
    fit += "secateur.GraftingClassifier().fit(X, X[:, 0] * X[:, 1] > X[:, 2])"
    empty = {"NUMBA_CACHE_DIR": str(folder / "numba")}
    first, later = (execute("python", "-c", fit, **empty).wall for _ in range(2))
    return Row("A small grafting program, second run", seconds(later), f"first, compiling: {seconds(first)}")


def workflow(project: Path) -> Iterator[Row]:
    execute("secateur", "init", project)
    whole = execute("python", "-c", COUNTED, "--cores", 2, cwd=project)
    logs = "".join(log.read_text() for log in (project / "results" / CACHE / "logs").rglob("*.log"))
    imports = sum(map(int, re.findall(r"import time: +(\d+)", logs + whole.output))) / 1e6
    scheduling = float(re.findall(r"own time (\S+)", whole.output)[0])
    yield Row(
        "Default workflow",
        seconds(whole.wall),
        ratio=f"cores {whole.cpu / whole.wall / 2:.0%} busy",
        target="85%",
    )
    ours, share = f"{seconds(scheduling)} and {seconds(imports)}", (scheduling + imports) / whole.cpu
    yield Row(
        "Its scheduling and imports", ours, f"processor time: {seconds(whole.cpu)}", f"{share:.0%}", "20%"
    )
    idle, bare = best("snakemake", "--cores", 2, cwd=project), best("snakemake", "--version")
    peer = f"`snakemake --version`: {seconds(bare)}"
    yield Row("A run with nothing to do", seconds(idle), peer, f"{idle / bare:.1f}x", "3x")
    redraw = execute("snakemake", "--cores", 2, "--config", "figures={font_size: 10}", cwd=project).wall
    peer = f"whole run: {seconds(whole.wall)}"
    yield Row("Regenerating figures and report", seconds(redraw), peer, f"{redraw / whole.wall:.1%}", "5%")


def blending(folder: Path) -> Iterator[Row]:
    for rows, models in ((5_000, 50), (100_000, 100)):
        values, y, _ = synthetic(rows, models)
        write_csv(pd.DataFrame(values).add_prefix("m").assign(target=y), folder / "oof.csv")
        taken = best("secateur", "blend", folder / "oof.csv")
        yield Row(f"`secateur blend`, {models} models x {rows:,} rows", seconds(taken))


def predicting(folder: Path, path: Path) -> Iterator[Row]:
    random, table = np.random.default_rng(0), pd.read_csv(ROOT / "data/phoneme.csv.gz").drop(columns="target")
    usage = {}
    for rows in (100_000, 1_000_000):
        new = table.sample(rows, replace=True, random_state=0) + random.normal(0, 0.1, (rows, table.shape[1]))
        write_csv(new.round(3), folder / "new.csv")
        usage[rows] = execute("secateur", "predict", path, folder / "new.csv", stdout=subprocess.DEVNULL)
    model = load(path)
    reading, X = timed(lambda: model.schema.matrix(read_table(folder / "new.csv")))
    # Blocks as long as those that `predict` uses.
    blocks = np.array_split(X, 16)
    own = sum(timed(lambda b=b, fit=fit: fit.predict(b))[0] for fit in model.predictor.fits for b in blocks)
    short, long = usage.values()
    ours, peer = (
        f"{seconds(long.wall)}, {long.peak / 1e6:.0f} MB",
        f"members and reading: {seconds(own + reading)}",
    )
    yield Row("`secateur predict`, 1,000,000 rows", ours, peer, f"{long.wall / (own + reading):.2f}x", "1.3x")
    growth = f"{long.wall / short.wall:.1f}x the time, {long.peak / short.peak:.1f}x the memory"
    yield Row("`secateur predict`: 10x the rows", ratio=growth, target="13x, 11x")


def run() -> Iterator[Row]:
    yield from starting()
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield compiling(folder)
        yield from workflow(folder / "project")
        yield from blending(folder)
        yield from predicting(folder, folder / "project/results/phoneme/model")
