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
from secateur.evaluation.ensembles import split_pool
from secateur.evaluation.scores import Scorer
from secateur.methods.ensembles import PoolEvidence
from secateur.methods.rse import select
from secateur.methods.settings import SelectionSettings
from secateur.model.blend import Blend
from secateur.scoring.metrics import METRICS, Goal
from secateur.selection.budget import Costs
from secateur.selection.calibration import calibrated
from secateur.selection.problem import Setting
from secateur.selection.selector import LAMS, Selector
from secateur.split.dataset import Dataset
from secateur.split.folds import FINAL
from secateur.workflow.stages.matrix import load_matrix

PEER, DEFAULT, BUDGET = "AutoGluon", "rse-soft", "rse-soft at half of greedy's latency"
COLUMNS = ("error", "log_loss", "rmse", "size")
ask = Memory(ROOT / "results" / "autogluon", verbose=0).cache(autogluon_peer.ask)


def variants(evidence: PoolEvidence, greedy_cost: float) -> Iterator[tuple[str, np.ndarray, Blend]]:
    """The peer, and the default with one thing changed at a time. None of them sees a test row."""
    held, labels, costs = evidence.held, evidence.labels, evidence.costs
    goals = {PEER: "log_loss", "AutoGluon on accuracy": "accuracy"} if labels.classes else {PEER: "rmse"}
    for name, goal in goals.items():
        weights = ask("selection", held, labels.y, labels.classes, goal)[0]
        blend = Blend(weights[weights > 0].tolist())
        yield name, weights, blend
        if goal == "log_loss":
            yield "AutoGluon with our calibration", weights, calibrated(blend, held[:, weights > 0], labels)
    default, chosen = select(evidence, "squared")
    tuned = chosen.setting

    def limited(**limits: float) -> Selector:
        return replace(default, limits=replace(default.limits, **limits))

    changes = {
        BUDGET: (limited(max_cost=max(greedy_cost / 2, costs.total(cheapest(costs)))), [tuned]),
        "without the graph": (default, default.grid([], tuned.ridge)),
        "with lam fixed at 4": (default, [Setting(4, tuned.ridge)]),
        "with a ridge of 1": (default, default.grid(LAMS, 1)),
        "without pruning": (limited(prune=False), [tuned]),
        "without calibration": (replace(default, calibrate=False), [tuned]),
        "with at most 3 members": (limited(max_models=3), [tuned]),
    }
    for name, (selector, settings) in changes.items():
        ensemble = selector.choose(settings)
        yield name, ensemble.weights, ensemble.blend


def cheapest(costs: Costs) -> np.ndarray:
    return np.eye(len(costs.time))[costs.time.argmin()]


@threadpool_limits.wrap(1)
def score(folders: dict[str, Path]) -> pd.DataFrame:
    """A row per fold and method."""
    dataset, (pool, predictions) = Dataset.load(folders["split"]), load_matrix(folders["matrix"])
    metric = METRICS["error" if dataset.classes else "rmse"]
    graphs, scorer = read_result(folders["graph"]), Scorer(dataset, metric)
    settings = SelectionSettings(Goal(metric.name), LAMS)
    outcomes = [o for o in read_result(folders["weights"]).outcomes if o.split != FINAL]
    rows = [{"method": o.method, **scorer.scores(o), "latency": o.fit.latency} for o in outcomes]
    for split, greedy in zip(dataset.folds.outer, (o for o in outcomes if o.method == "greedy"), strict=True):
        evidence, test = split_pool(dataset, split, pool, predictions, graphs[split.name], settings)
        for name, weights, blend in variants(evidence, greedy.fit.latency):
            fit = evidence.ensemble(weights, blend)
            scores = scorer.scores(replace(greedy, fit=fit, test=fit.design.predict(test)))
            same = {share.model for share in fit.shares} == {share.model for share in greedy.fit.shares}
            rows.append({"method": name, **scores, "latency": fit.latency, "same": same})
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

    for metric, target in zip(COLUMNS, ("0.97", "0.97", "1", "1"), strict=True):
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
        ratios = (f"{m} {against(method, PEER, m, False)}" for m in (*COLUMNS, "latency"))
        yield Row("Suite, every variant", method, PEER, ", ".join(ratios))
    for name in means.index.unique("dataset"):
        ours, theirs = (means.loc[(method, name), list(COLUMNS)].dropna() for method in (DEFAULT, PEER))
        cells = (", ".join(f"{m} {value:.4g}" for m, value in each.items()) for each in (ours, theirs))
        yield Row(name, *cells, ", ".join(f"{ratio:.3f}" for ratio in ours / theirs))
