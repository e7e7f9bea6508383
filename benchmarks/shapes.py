"""Tables of shapes that TabArena lacks, through the library and the command line."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, make_classification

from benchmarks.commands import Usage, execute
from benchmarks.measure import Row, seconds, timed
from benchmarks.release import environment
from secateur import SelectiveEnsembleClassifier

BESIDE_RELEASE = ("small", "wide", "sparse")


def tables() -> Iterator[tuple[str, object, np.ndarray]]:
    random, make = np.random.default_rng(0), partial(make_classification, n_informative=10, random_state=0)
    yield "small, 200 x 20", *make(200)
    yield "wide, 300 x 1,000", *make(300, 1_000)
    yield "26 classes, 1,000 x 16", *make(1_000, 16, n_classes=26, n_clusters_per_class=1)
    X = sparse.random(1_000, 5_000, 0.005, "csr", random_state=0)
    yield "sparse, 1,000 x 5,000", X, (X @ random.normal(size=5_000) > 0).astype(int)
    X, y = make(1_000)
    yield (
        "categorical, 1,000 x 20",
        pd.DataFrame(X.round().astype(int)).map("level {}".format).add_prefix("c"),
        y,
    )


def expected(run: Usage) -> str:
    return re.findall(r"Expect (\w+ [-\d.]+)", run.output)[0]


def run() -> Iterator[Row]:
    for case, X, y in tables():
        with TemporaryDirectory() as name:
            file = Path(name, "table.libsvm" if sparse.issparse(X) else "table.csv")
            if sparse.issparse(X):
                dump_svmlight_file(X, y, str(file), zero_based=False)
            else:
                pd.DataFrame(X).add_prefix("x").assign(target=y).to_csv(file, index=False)
            task = "multiclass" if y.max() > 1 else "binary"
            whole = execute("secateur", "run", file, "--task", task, "--out", name)
            peer = None
            if case.startswith(BESIDE_RELEASE):
                peer = execute(
                    "secateur", "run", file, "--out", Path(name, "release"), **environment("release")
                )
            predict = execute(
                "secateur", "predict", Path(name, "table/model"), file, stdout=subprocess.DEVNULL
            )
        library = timed(partial(SelectiveEnsembleClassifier(n_jobs=2).fit, X, y))[0]
        ours = f"`run` {seconds(whole.wall)}, `predict` {seconds(predict.wall)}, `fit` {seconds(library)}"
        row = Row(f"Shape: {case}", f"{ours}; {expected(whole)}")
        if peer:
            theirs = f"the release's `run`: {seconds(peer.wall)}; {expected(peer)}"
            row = replace(row, peer=theirs, ratio=f"{whole.wall / peer.wall:.2f}", target="0.5")
        yield row
