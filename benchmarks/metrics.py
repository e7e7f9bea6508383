"""The shipped ensemble by each metric, beside HistGradientBoosting with the matching loss on the same folds.

The pools' predictions come from examples/metrics.yaml, and serve every metric that has the same loss.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

from benchmarks.commands import study
from benchmarks.measure import DATA, Row, geometric_mean
from secateur.cache.task import read_result
from secateur.evaluation.ensembles import split_pool
from secateur.evaluation.outcome import Outcome
from secateur.evaluation.scores import Scorer
from secateur.methods import baselines, rse
from secateur.methods.choice import choose
from secateur.methods.contract import Design, HeldOut, MethodFit
from secateur.methods.settings import SelectionSettings
from secateur.scoring.labels import Labels, narrow
from secateur.scoring.metrics import Goal, Metric, metrics_for
from secateur.selection.selector import LAMS
from secateur.split.dataset import Dataset
from secateur.split.view import TrainingView
from secateur.workflow.stages.matrix import load_matrix

PEER = "HistGradientBoosting"
MISS_COST = 5
# The peer's limit on the values of a category. Longer lists go in as numbers.
MOST_LEVELS = 255


def boost(view: TrainingView, rows: np.ndarray, metric: Metric) -> np.ndarray:
    """The peer's predictions of `rows`, at its defaults. It reads every column but free text."""
    train = view.labelled(view.rows)
    X, y = view.X[:, : view.schema.plain_width], view.y[train]
    categorical = [column for column in view.categorical if np.nanmax(X[:, column]) < MOST_LEVELS]
    filled = ~np.isnan(X[train]).all(axis=0)
    X, flags = X[:, filled], np.isin(np.flatnonzero(filled), categorical)
    options = {"categorical_features": flags, "random_state": 0}
    if view.classes:
        return narrow(HistGradientBoostingClassifier(**options).fit(X[train], y).predict_proba(X[rows]))
    model = HistGradientBoostingRegressor(
        loss="absolute_error" if metric.fitting_loss == "absolute" else "squared_error", **options
    )
    if metric.fitting_loss == "squared_log":
        return np.expm1(model.fit(X[train], np.log1p(y)).predict(X[rows]))[:, None]
    return model.fit(X[train], y).predict(X[rows])[:, None]


def peer_outcomes(dataset: Dataset, predictions: np.ndarray, metric: Metric) -> Iterator[Outcome]:
    """The peer too gets its threshold from its inner folds."""
    folds = dataset.folds
    for split in folds.outer:
        view, held = dataset.view(split), predictions[folds.positions(split.inner)]
        decision = metric.rule(view.labels(view.held_rows), held)
        fit = MethodFit(Design(), decision, size=1, held_out=HeldOut(view.held_rows, held))
        yield Outcome(split.name, PEER, fit, predictions[folds.positions(((split.train, split.test),))])


def our_outcomes(dataset: Dataset, folders: dict[str, Path], goal: Goal) -> Iterator[Outcome]:
    """What `ship: auto` picks on each outer fold, without the curves that a run also draws."""
    (pool, predictions), graphs = load_matrix(folders["matrix"]), read_result(folders["graph"])
    for split in dataset.folds.outer:
        settings = SelectionSettings(goal, LAMS)
        evidence, test = split_pool(dataset, split, pool, predictions, graphs[split.name], settings)
        fits = {"rse-soft": rse.soft(evidence), "best-single": baselines.best_single(evidence)}
        name = choose(evidence, fits, "auto")
        yield Outcome(split.name, name, fits[name], fits[name].predict(test))


def cost_in_hindsight(scorer: Scorer, outcomes: list[Outcome]) -> float:
    """Of the one threshold that is cheapest on all test rows."""
    y = np.concatenate([scorer.labels[outcome.split].y for outcome in outcomes])
    alarms, hits, _ = roc_curve(y, np.concatenate([outcome.test[:, 0] for outcome in outcomes]))
    return float(np.min(alarms * (1 - y.mean()) + MISS_COST * (1 - hits) * y.mean()))


@threadpool_limits.wrap(1)
def compare(name: str, folders: dict[str, Path], trained_for: str | None) -> Iterator[dict]:
    """A row for each metric that the pool's predictions serve."""
    dataset = Dataset.load(folders["split"])
    labels = Labels.of(dataset.y, dataset.weight, dataset.classes)
    goals = [Goal(trained_for or "rmse")]
    if dataset.classes:
        goals = [Goal(metric.name) for metric in metrics_for(dataset.classes)]
        goals += [Goal(miss_cost=MISS_COST)] if dataset.classes == 2 else []
    boosted = np.concatenate([boost(view, rows, goals[0].resolve(labels)) for view, rows in dataset.fits()])
    for goal in goals:
        metric = goal.resolve(labels)
        scorer, ours = Scorer(dataset, metric), list(our_outcomes(dataset, folders, goal))
        theirs = list(peer_outcomes(dataset, boosted, metric))
        score, peer = (np.nanmean([scorer.scores(o)[metric.name] for o in each]) for each in (ours, theirs))
        ratio = (1 - score) / (1 - peer) if metric.higher_is_better else score / peer
        yield {
            "table": name.removesuffix(f"-{trained_for}"),
            "metric": metric.name,
            "ours": score,
            "peer": peer,
            "ratio": ratio,
            "lost": ratio > 1 and scorer.beats(theirs, ours),
            "hindsight": cost_in_hindsight(scorer, ours) if goal.miss_cost else np.nan,
        }


def run(example: str = "metrics") -> Iterator[Row]:
    """Ratios are of losses, or of what a score lacks to be 1."""
    found = []
    for experiment, folders in study(example, data_folder=str(DATA)):
        own = pd.DataFrame(compare(experiment.name, folders, experiment.dataset.metric))
        cells = (
            ", ".join(f"{row.metric} {row[side]:.4g}" for _, row in own.iterrows())
            for side in ("ours", "peer")
        )
        yield Row(experiment.name, *cells, ", ".join(f"{ratio:.3f}" for ratio in own.ratio))
        found.append(own)
    frame = pd.concat(found)
    for metric, own in frame.groupby("metric", sort=False):
        lost = ", ".join(own.table[own.lost]) or "none"
        summary = f"better on {(own.ratio < 1).sum()} of {len(own)}; worse beyond noise on {lost}"
        yield Row(f"Every table: {metric}", summary, PEER, geometric_mean(own.ratio), "below 1; none")
    for row in frame.query("table == 'insurance' and metric == 'mae'").itertuples():
        yield Row("Insurance: MAE", f"{row.ours:.0f}", f"{PEER}: {row.peer:.0f}", f"{row.ratio:.3f}", "1,751")
    for row in frame.query("table == 'telco' and metric == 'cost'").itertuples():
        best, ratio = f"the best threshold in hindsight: {row.hindsight:.4f}", row.ours / row.hindsight
        yield Row(f"Telco: cost, with a miss at {MISS_COST}", f"{row.ours:.4f}", best, f"{ratio:.3f}", "1.03")
