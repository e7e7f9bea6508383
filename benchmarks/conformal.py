"""How often regression intervals hold: on real test rows, and where synthetic noise is worst."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.commands import execute
from benchmarks.measure import DATA, Row
from secateur import SelectiveEnsembleRegressor

TABLES = {
    "suite/insurance.csv": ["--target", "charges"],
    "suite/winequality-red.csv": ["--target", "quality", "--task", "regression"],
    "suite/concrete.xlsx": ["--target", "Concrete compressive strength(MPa, megapascals)"],
    "exports/ames.csv": ["--target", "SalePrice", "--id", "PID"],
}
IN_TIME_ORDER = {
    "exports/ames.csv": ["--target", "SalePrice", "--id", "PID", "--time", "sold"],
    "exports/bike.csv": ["--target", "cnt", "--time", "dteday"],
}


def on_table(file: str, options: list[str]) -> str:
    with TemporaryDirectory() as folder:
        execute(
            "secateur", "run", DATA / file, *options, "--branches", "rse", "--name", "run", "--out", folder
        )
        table = pd.read_csv(Path(folder, "run", "coverage.csv")).query("level == 0.9").set_index("group")
    widths = f"{table.width['1']:.3g} to {table.width['5']:.3g}"
    return f"{table.coverage['all']:.1%}; widths of {widths} in the narrowest and widest fifths"


def on_uneven_noise() -> Row:
    random = np.random.default_rng(0)
    X = random.normal(size=(22_000, 8))
    noise = np.exp(0.5 * X[:, 1] + 0.4 * X[:, 2])
    y = 2 * X[:, 0] + np.sin(2 * X[:, 3]) + noise * random.normal(size=len(X))
    lower, upper = SelectiveEnsembleRegressor().fit(X[:2000], y[:2000]).predict_interval(X[2000:]).T
    held, noise = (lower <= y[2000:]) & (y[2000:] <= upper), noise[2000:]
    ours = f"{held[noise > np.quantile(noise, 0.8)].mean():.1%} ({held.mean():.1%} of all rows)"
    return Row("90% intervals, the noisiest fifth of synthetic rows", ours, target="80%")


def run() -> Iterator[Row]:
    for file, options in TABLES.items():
        yield Row(f"90% intervals, {Path(file).stem}", on_table(file, options), target="87% to 93%")
    yield on_uneven_noise()
    for file, options in IN_TIME_ORDER.items():
        yield Row(f"90% intervals, {Path(file).stem} in time order", on_table(file, options))
