"""Selection's test scores over 16 data sets and 3 seeds, beside AutoGluon's on the same predictions.

The predictions come from examples/suite.yaml. A data set's score is the mean over its seeds and folds.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from threadpoolctl import threadpool_limits

from benchmarks import autogluon_peer
from benchmarks.commands import study
from benchmarks.measure import DATA, ROOT, Row, geometric_mean
from secateur.cache.task import read_result
from secateur.evaluation.outcome import training_labels
from secateur.evaluation.scores import Scorer
from secateur.pool.matrix import Matrix
from secateur.scoring.decision import Decision
from secateur.scoring.metrics import resolve_metric
from secateur.selection.blend import Blend
from secateur.selection.budget import Costs
from secateur.selection.predictions import Predictions
from secateur.selection.problem import Problem, Setting
from secateur.selection.selector import LAMS, Selector
from secateur.split.dataset import Dataset
from secateur.split.folds import Split

PEER, DEFAULT, BUDGET = "AutoGluon", "rse-soft", "rse-soft at half of greedy's latency"
METRICS = ("error", "log_loss", "rmse", "size")
ask = Memory(ROOT / "results" / "autogluon", verbose=0).cache(autogluon_peer.ask)


def variants(
    dataset: Dataset, split: Split, held: np.ndarray, graph: tuple, costs: Costs, greedy_cost: float
) -> Iterator[tuple[str, np.ndarray, Blend]]:
    """The peer, and the default with one thing changed at a time. None of them sees a test row."""
    rows = dataset.folds.held_rows(split)
    labels, metric = training_labels(dataset, rows), resolve_metric("auto", dataset.classes)
    goals = {PEER: "log_loss", "AutoGluon on accuracy": "accuracy"} if labels.classes else {PEER: "rmse"}
    for name, goal in goals.items():
        weights = ask("selection", held, labels.y, labels.classes, goal)[0]
        blend = Blend(weights[weights > 0].tolist())
        yield name, weights, blend
        if goal == "log_loss":
            yield "AutoGluon with our calibration", weights, blend.calibrated(held[:, weights > 0], labels)
    problem = Problem(Predictions.of(held), labels, "squared", graph[1], dataset.folds.cells(rows), graph[0])
    default = Selector(problem, costs=costs)
    tuned = default.tune(default.grid(LAMS), metric)[0]
    changes = {
        BUDGET: (replace(default, max_cost=max(greedy_cost / 2, costs.time.min())), tuned),
        "without the graph": (default, default.tune(default.grid([]), metric)[0]),
        "with lam fixed at 4": (default, Setting(4, tuned.ridge)),
        "with a ridge of 30": (default, default.tune(default.grid(LAMS, 30), metric)[0]),
        "without pruning": (replace(default, prune=False), tuned),
        "without calibration": (replace(default, calibrate=False), tuned),
        "with at most 3 members": (replace(default, max_models=3), tuned),
    }
    for name, (selector, setting) in changes.items():
        ensemble = selector.fit([setting])[0]
        yield name, ensemble.weights, ensemble.blend


@threadpool_limits.wrap(1)
def score(folders: dict[str, Path]) -> pd.DataFrame:
    """A row per fold and method."""
    dataset, matrix = Dataset.load(folders["split"]), Matrix.load(folders["matrix"])
    graphs, scorer, members = read_result(folders["graph"]), Scorer(dataset), matrix.pool.members
    costs = Costs(np.array([m.microseconds for m in members]), np.array([m.group for m in members]))
    outcomes = [o for o in read_result(folders["weights"]).outcomes if o.split != "final"]
    rows = [{"method": o.method, **scorer.scores(o), "latency": o.latency} for o in outcomes]
    for split, greedy in zip(dataset.folds.outer, (o for o in outcomes if o.method == "greedy"), strict=True):
        held, test = matrix.take(dataset, split.inner), matrix.take(dataset, ((split.train, split.test),))
        for name, weights, blend in variants(dataset, split, held, graphs[split.name], costs, greedy.latency):
            used = np.flatnonzero(weights)
            outcome = replace(greedy, test=blend(test[:, used]), decision=Decision(), size=len(used))
            same = {members[m].name for m in used} == {member.name for member in greedy.design[0]}
            rows.append(
                {"method": name, **scorer.scores(outcome), "latency": costs.total(weights), "same": same}
            )
    return pd.DataFrame(rows)


def table() -> pd.DataFrame:
    names, folders = [], []
    for experiment, stages in study("suite", data_folder=str(DATA / "suite")):
        names.append(experiment.name.removesuffix(experiment.suffix))
        folders.append(stages)
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        rows = pd.concat(pool.map(score, folders), keys=names, names=["dataset", "row"])
    return rows.astype({"same": float}).groupby(["method", "dataset"], sort=False).mean()


def run() -> Iterator[Row]:
    means = table()

    def against(method: str, peer: str, metric: str, interval: bool = True) -> str:
        return geometric_mean((means.loc[method, metric] / means.loc[peer, metric]).dropna(), interval)

    for metric, target in zip(METRICS, ("0.97", "0.97", "1", "1"), strict=True):
        yield Row(f"Suite: {metric}", DEFAULT, PEER, against(DEFAULT, PEER, metric), target)
    peer = "AutoGluon on accuracy"
    yield Row("Suite: error", DEFAULT, peer, against(DEFAULT, peer, "error"))
    for metric, target in (("error", "1.01"), ("rmse", ""), ("latency", "0.5")):
        yield Row(
            f"Suite, under a budget: {metric}", BUDGET, "greedy", against(BUDGET, "greedy", metric), target
        )
    same = f"the same members in {means.loc[PEER, 'same'].mean():.0%} of folds"
    yield Row("Suite: `greedy`, log loss", same, PEER, against("greedy", PEER, "log_loss"))
    for method in means.index.unique("method").drop(PEER):
        ratios = (f"{m} {against(method, PEER, m, False)}" for m in (*METRICS, "latency"))
        yield Row("Suite, every variant", method, PEER, ", ".join(ratios))
    for name in means.index.unique("dataset"):
        ours, theirs = (means.loc[(method, name), list(METRICS)].dropna() for method in (DEFAULT, PEER))
        cells = (", ".join(f"{m} {value:.4g}" for m, value in each.items()) for each in (ours, theirs))
        yield Row(name, *cells, ", ".join(f"{ratio:.3f}" for ratio in ours / theirs))
