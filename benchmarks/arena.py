"""TabArena's data sets, its measures of error, and Elo ratings among its published results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from benchmarks.measure import DATA

FOLDER = DATA / "tabarena"
ANCHOR, OURS = "RF (default)", "Secateur"
METRICS = {"binary": "auc", "multiclass": "log_loss", "regression": "rmse"}


@dataclass(frozen=True)
class ArenaSet:
    name: str
    task: str
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series

    def error(self, estimator: object) -> float:
        """1 - AUC, log loss or RMSE, on the test rows."""
        if self.task == "regression":
            return root_mean_squared_error(self.y_test, estimator.predict(self.X_test))
        probabilities = estimator.predict_proba(self.X_test)
        if self.task == "binary":
            return 1 - roc_auc_score(self.y_test == estimator.classes_[1], probabilities[:, 1])
        return log_loss(self.y_test, probabilities, labels=estimator.classes_)


def arena_sets(names: list[str] | None = None) -> Iterator[ArenaSet]:
    tasks = pd.read_csv(FOLDER / "index.csv").set_index("name")["task"]
    for name in names or tasks.index:
        frame = pd.read_csv(
            FOLDER / f"{name}.csv.gz", na_values=[""], keep_default_na=False, low_memory=False
        )
        parts = [part.drop(columns="is_test") for _, part in frame.groupby("is_test")]
        (X, y), (X_test, y_test) = ((part.drop(columns="target"), part["target"]) for part in parts)
        yield ArenaSet(name, tasks[name], X, y, X_test, y_test)


@cache
def published(column: str = "value") -> pd.DataFrame:
    """(data sets, methods) of errors, or of another of the file's columns."""
    return pd.read_csv(FOLDER / "published.csv").set_index(["dataset", "method"])[column].unstack()


def ratings(errors: pd.DataFrame) -> pd.Series:
    """Elo from (data sets, methods) errors, by Zermelo's iteration for the Bradley-Terry model."""
    wins = np.zeros((errors.shape[1],) * 2)
    for row in errors.to_numpy():
        wins += (1 - np.sign(np.subtract.outer(row, row))) / 2
    strength = np.ones(len(wins))
    for _ in range(500):
        strength = wins.sum(axis=1) / (len(errors) / np.add.outer(strength, strength)).sum(axis=1)
    elo = pd.Series(400 * np.log10(strength), errors.columns)
    return elo - elo[ANCHOR] + 1000


def standing(errors: pd.Series, rival: str) -> tuple[pd.Series, float, float]:
    """Everyone's Elo, and a 95% interval of our lead over a rival, from resampled data sets."""
    table = published().loc[errors.index].assign(**{OURS: errors})
    draws = (ratings(table.sample(frac=1, replace=True, random_state=seed)) for seed in range(200))
    low, high = np.quantile([elo[OURS] - elo[rival] for elo in draws], [0.025, 0.975])
    return ratings(table), low, high
