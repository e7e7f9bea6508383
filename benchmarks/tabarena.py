"""The estimators with their defaults on TabArena, on one thread.

`python -m benchmarks.tabarena POOL... [--keep FOLDER] [--sets NAME...]` measures any pools, and
`release` in a pool's place is version 0.1.0 with its defaults.
"""

import argparse
import json
import warnings
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

from benchmarks.arena import OURS, ArenaSet, arena_sets, published, standing
from benchmarks.commands import execute
from benchmarks.measure import Row
from benchmarks.release import environment
from benchmarks.tabarena_probe import fitted
from secateur.model.timing import row_microseconds
from secateur.shipping.latency import measure

AUTOGLUON = "AutoGluon 1.4 (best, 4h)"
# Each pool's rival, and the lead over it that is aimed at.
RIVALS = {"quick": ("CAT (default)", 0), "default": (AUTOGLUON, 100), "best": ("TA-TABPFN-3 (default)", 0)}
TIME_SHARES = {"quick": "0.1", "default": "0.5"}
LARGE_ROWS = 10_000


def run(
    pools: tuple[str, ...] = ("release", "quick", "default", "best"),
    keep: Path | None = None,
    names: list[str] | None = None,
) -> Iterator[Row]:
    """`keep` is a folder for each pool's scores, from which an interrupted run goes on."""
    released = None
    for pool in sorted(pools, key=lambda pool: pool != "release"):
        scores = _scores(pool, keep and keep / f"{Path(pool).stem}.csv", names)
        released = scores.seconds.sum() if pool == "release" else released
        yield from _rows(pool, scores, released)


def _scores(pool: str, file: Path | None, names: list[str] | None) -> pd.DataFrame:
    scores = pd.read_csv(file, index_col=0).to_dict("index") if file and file.exists() else {}
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Column .* has values that training did not see")
        for data in arena_sets(names):
            if data.name not in scores:
                scores[data.name] = _measure(pool, data)
                if file:
                    pd.DataFrame(scores).T.to_csv(file)
    return pd.DataFrame(scores).T


def _measure(pool: str, data: ArenaSet) -> dict[str, float]:
    if pool == "release":
        probe = execute("python", "-m", "benchmarks.tabarena_probe", data.name, **environment(pool))
        return json.loads(probe.output.splitlines()[-1])
    estimator, scores = fitted(pool, data)
    model = estimator.model_
    latency = measure(model, model.schema.matrix(data.X_test))
    estimator.model_ = replace(model, predictor=replace(model.predictor, recall=None))
    return scores | {
        "rows": len(data.y) + len(data.y_test),
        "error_without_recall": data.error(estimator),
        "members": len(estimator.names_),
        "row": latency.row,
        "batch": latency.batch,
        "xgboost_row": _xgboost_microseconds(data.X.shape[1]),
    }


def _xgboost_microseconds(columns: int) -> float:
    """One `inplace_predict` of 300 trees on a ready row."""
    X = np.random.default_rng(0).normal(size=(200, columns))
    booster = XGBRegressor(n_estimators=300, learning_rate=0.01, max_bin=8, n_jobs=1).fit(X, X.sum(axis=1))
    return row_microseconds(booster.get_booster().inplace_predict, list(X[:50, None]))


def _rows(pool: str, scores: pd.DataFrame, released: float | None) -> Iterator[Row]:
    case, (rival, aim) = f"TabArena, `{pool}`", RIVALS.get(pool, (AUTOGLUON, None))
    elo, low, high = standing(scores.error, rival)
    yield Row(
        f"{case}: Elo on {len(scores)} sets",
        f"{elo[OURS]:.0f}",
        f"{rival}: {elo[rival]:.0f}",
        f"{elo[OURS] - elo[rival]:+.0f} ({low:+.0f} to {high:+.0f})",
        "" if aim is None else f"{aim:+d}",
    )
    yield Row(
        f"{case}: processor time",
        f"{scores.seconds.sum():,.0f} s, at most {scores.seconds.max():.0f} s a set",
        f"{rival}: {published('train_time_s')[rival][scores.index].sum():,.0f} s of wall time, elsewhere",
        f"{scores.seconds.sum() / released:.3f} of the release's" if released else "",
        TIME_SHARES.get(pool, ""),
    )
    if pool == "release":
        return
    forgetful = standing(scores.error_without_recall, rival)[0]
    yield Row(f"{case}: lead without recall", ratio=f"{forgetful[OURS] - forgetful[rival]:+.0f}")
    yield Row(f"{case}: members", f"{scores.members.mean():.1f} on average", target="8")
    yield Row(
        f"{case}: one row",
        f"median {scores.row.median():.0f} µs, at most {scores.row.max():.0f}",
        f"XGBoost: median {scores.xgboost_row.median():.0f} µs",
        f"no slower on {(scores.row <= scores.xgboost_row).sum()} of {len(scores)} sets",
    )
    yield Row(f"{case}: a row in a batch", f"median {scores.batch.median():.1f} µs")
    for name, error in scores.error[scores.rows > LARGE_ROWS].items() if pool == "default" else ():
        theirs = published()[rival][name]
        yield Row(
            f"{case}: {name}", f"{error:.4g}", f"{rival}: {theirs:.4g}", f"{error / theirs:.3f}", "1.02"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", nargs="+")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--sets", nargs="+")
    given = parser.parse_args()
    for row in run(given.pools, given.keep, given.sets):
        print("| " + " | ".join(astuple(row)) + " |", flush=True)
