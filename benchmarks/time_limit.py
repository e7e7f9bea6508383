"""How long a run and an estimator really take under a time limit that is too short for their whole pool."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.exceptions import FitFailedWarning

from benchmarks.arena import arena_sets
from benchmarks.commands import execute
from benchmarks.measure import Row, seconds, timed
from secateur import SelectiveEnsembleClassifier, SelectiveEnsembleRegressor

# The seconds that each set's training rows get.
LIMITS = {"splice": 10, "jm1": 15, "diamonds": 30, "Diabetes130US": 20, "GiveMeSomeCredit": 20}


def run() -> Iterator[Row]:
    for data in arena_sets(list(LIMITS)):
        limit = LIMITS[data.name]
        with TemporaryDirectory() as folder:
            file = Path(folder, "table.csv")
            data.X.assign(target=data.y).to_csv(file, index=False)
            whole = execute("secateur", "run", file, "--time-limit", limit, "--out", folder).wall
        kind = SelectiveEnsembleRegressor if data.task == "regression" else SelectiveEnsembleClassifier
        with warnings.catch_warnings(action="ignore", category=FitFailedWarning):
            library = timed(partial(kind(time_limit=limit).fit, data.X, data.y))[0]
        yield Row(
            f"Time limit: {data.name}, {len(data.y):,} rows",
            f"`run` {seconds(whole)}, `fit` {seconds(library)}",
            f"the limit: {limit} s",
            f"{max(whole, library) / limit:.2f}",
            "1",
        )
