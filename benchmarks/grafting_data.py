"""The public data sets behind the grafting benchmarks, their splits and their score.

The readers are imported late, so that a process which measures memory holds only what it uses.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import sparse

from benchmarks.measure import DATA
from secateur.grafting.formula import Formula

Part = tuple[np.ndarray, np.ndarray]


@cache
def libsvm(name: str) -> list[Part]:
    """Return the official training and test parts, sparse, with labels 0 and 1."""
    from sklearn.datasets import load_svmlight_files

    X, y, X_test, y_test = load_svmlight_files(
        [DATA / name / f"{name}.{part}.bz2" for part in ("trn", "tst")]
    )
    return [(X, (y > 0).astype(int)), (X_test, (y_test > 0).astype(int))]


def shuffled(X: np.ndarray, y: np.ndarray, ends: list[int], seed: int) -> list[Part]:
    order = np.random.default_rng(seed).permutation(len(y))
    return [(X[rows], y[rows]) for rows in np.split(order, ends)]


def paper_split(seed: int) -> list[Part]:
    """Return ijcnn1 as 70,847 training, 35,422 tuning and 35,422 test rows."""
    matrices, labels = zip(*libsvm("ijcnn1"), strict=True)
    return shuffled(sparse.vstack(matrices).toarray(), np.concatenate(labels), [70_847, 106_269], seed)


def accuracy(formula: Formula, X: np.ndarray, y: np.ndarray) -> float:
    return np.mean(formula.predict(X).argmax(axis=1) == y)


def table(name: str) -> tuple[np.ndarray, np.ndarray, int]:
    """Return a classification set with text columns one-hot, its class codes and their count."""
    import pandas as pd

    frame = pd.read_csv(DATA / "suite" / f"{name}.csv.gz")
    codes, labels = pd.factorize(frame.pop("target"), sort=True)
    return np.ascontiguousarray(pd.get_dummies(frame).to_numpy(float)), codes, len(labels)


def one_hot_diamonds() -> Part:
    """Whether the cut is ideal, from flags for binned columns: the size and density of LIBSVM's Adult."""
    import pandas as pd

    frame = pd.read_csv(DATA / "tabarena" / "diamonds.csv.gz").drop(columns="is_test")
    frame = frame.sample(32_561, random_state=0)
    y = (frame.pop("cut") == "Ideal").to_numpy(int)
    for name in frame.select_dtypes("number"):
        frame[name] = pd.qcut(frame[name], 15, duplicates="drop")
    return np.ascontiguousarray(pd.get_dummies(frame).to_numpy(float)), y


def suite() -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    for path in sorted((DATA / "suite").glob("*.csv.gz")):
        yield table(path.name.removesuffix(".csv.gz"))
