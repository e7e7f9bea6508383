"""What each kind of member is worth on TabArena, and whether choosing among kinds carries over to a new set.

Each recipe's predictions are stored in results/portfolio under the key of its settings and code, so a study
trains only what is new. `python -m benchmarks.portfolio POOL` studies any pool.
"""

import sys
import time
from collections.abc import Collection, Iterator
from dataclasses import asdict, astuple, dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.arena import METRICS, OURS, ArenaSet, arena_sets, standing
from benchmarks.measure import ROOT, Row
from benchmarks.tabarena import AUTOGLUON
from secateur import SelectiveEnsembleClassifier, SelectiveEnsembleRegressor
from secateur.cache.keys import PACKAGE, code_digest, digest
from secateur.cache.task import Store
from secateur.estimators.pools import pool_learners
from secateur.estimators.training import training_table
from secateur.methods import rse
from secateur.methods.contract import NewRows, metric_of
from secateur.methods.ensembles import PoolEvidence
from secateur.methods.settings import SelectionSettings
from secateur.pool.learners import RecipeLearner
from secateur.pool.matrix import by_row, gather
from secateur.pool.record import Record
from secateur.pool.spec import Recipe, family_of
from secateur.pool.training import cross_predict
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Goal
from secateur.tables.schema import Schema

STORE = Store(ROOT / "results" / "portfolio")
# Values of `max_latency`, in microseconds.
BUDGETS = (20, 10, 5)


@dataclass(frozen=True)
class Trained:
    """Out-of-fold `records`, the shipped fit's (members, test rows, outputs), and the folds' seconds."""

    records: list[Record]
    test: np.ndarray
    seconds: float


@dataclass(frozen=True)
class Outcome:
    """The `error` on the test rows, and the `microseconds` for a row of a batch."""

    error: float
    microseconds: float


def kind_of(recipe: Recipe) -> str:
    """Recipes that differ only in their sizes, for other tables, are of one kind."""
    marks = {
        "crosses": "crosses" in recipe.derive,
        "log scale": recipe.target != "plain",
        "shallow": recipe.params.get("depth", 6) < 5,
        "learnt space": recipe.scaling == "learnt",
    }
    family = "linear" if recipe.family in ("ridge", "logistic_regression") else recipe.family
    return ", ".join([family, *(mark for mark, holds in marks.items() if holds)])


class Study:
    """One data set's stored pool."""

    def __init__(self, data: ArenaSet, pool: str) -> None:
        estimator = (
            SelectiveEnsembleRegressor() if data.task == "regression" else SelectiveEnsembleClassifier()
        )
        table = training_table(estimator, data.X, data.y, None, None, 5, lambda X: Schema.infer(X, text=True))
        self.view, self.goal = table.view, Goal(METRICS[data.task])
        self.X = self.view.schema.matrix(data.X_test)
        y = np.searchsorted(table.classes, data.y_test) if self.view.classes else data.y_test.to_numpy()
        self.labels = Labels.of(y.astype(float), None, self.view.classes)
        learners = pool_learners(pool, self.view, self.goal, training_rows=True)
        self.trained = [(learner, self._stored(data.name, learner)) for learner in learners]

    def seconds(self) -> pd.Series:
        kinds = [kind_of(learner.recipe) for learner, _ in self.trained]
        return pd.Series([each.seconds for _, each in self.trained]).groupby(kinds).sum()

    def outcome(self, without: Collection[str] = (), max_latency: float | None = None) -> Outcome:
        """Of the default selection without its graph."""
        kept = [(learner, each) for learner, each in self.trained if kind_of(learner.recipe) not in without]
        pool, held = gather((learner, each.records) for learner, each in kept)
        metric = metric_of(self.view, self.goal)
        settings = SelectionSettings(self.goal, (), max_latency=max_latency)
        fit = rse.soft(PoolEvidence(self.view, metric, pool, by_row(held), None, settings))
        test = NewRows(self.X, by_row(np.concatenate([each.test for _, each in kept])))
        score = metric.score(self.labels, fit.predict(test), fit.decision)
        return Outcome(1 - score if metric.higher_is_better else score, fit.latency)

    def _stored(self, name: str, learner: RecipeLearner) -> Trained:
        modules = ("fitting", f"families/{family_of(learner.family).module}")
        code = [code_digest(PACKAGE / "pool" / f"{module}.py") for module in modules]
        key = digest(name, {**asdict(learner.recipe), "when": None}, code)
        if key not in STORE:
            start = time.process_time()
            fits = ((self.view.within(fold.train), fold.held) for fold in self.view.inner)
            records = cross_predict(learner, fits, timed=True)
            seconds = time.process_time() - start
            STORE[key] = Trained(records, learner.fit(self.view).predict(self.X), seconds)
            learner.made.clear()
        return STORE[key]


def run(pool: str = "default") -> Iterator[Row]:
    with threadpool_limits(1):
        studies = {data.name: Study(data, pool) for data in arena_sets()}
        seconds = pd.DataFrame({name: study.seconds() for name, study in studies.items()})
        limited = {
            budget: pd.DataFrame(
                [study.outcome(max_latency=budget) for study in studies.values()], list(studies)
            )
            for budget in (None, *BUDGETS)
        }
        whole = limited[None].error
        # (kinds, data sets): how much the error rises without a kind.
        rises = pd.DataFrame(
            {
                name: {
                    kind: np.log(study.outcome([kind]).error / whole[name])
                    for kind in seconds[name].dropna().index
                }
                for name, study in studies.items()
            }
        ).fillna(0)
        for kind, own in rises.iterrows():
            gain = f"{own.mean():+.2%} of error without it; higher on {(own > 1e-6).sum()} sets, "
            gain += f"lower on {(own < -1e-6).sum()}"
            yield Row(f"Portfolio: {kind}", gain, f"{seconds.loc[kind].sum():.0f} s")
        useless = {name: rises.index[rises.drop(columns=name).mean(axis=1) <= 0] for name in studies}
        chosen = pd.Series({name: study.outcome(useless[name]).error for name, study in studies.items()})
    yield _lead("the kinds that gain on the other sets", chosen)
    for budget, outcomes in limited.items():
        worst = (outcomes.error / whole).max() - 1
        cost = f"{outcomes.microseconds.mean():.1f} µs on average, at most {worst:.1%} more error"
        yield _lead(f"the whole pool, max_latency {budget} ({cost})", outcomes.error)


def _lead(case: str, errors: pd.Series) -> Row:
    elo = standing(errors, AUTOGLUON)[0]
    return Row(f"Portfolio: {case}", f"Elo {elo[OURS]:.0f}", AUTOGLUON, f"{elo[OURS] - elo[AUTOGLUON]:+.0f}")


if __name__ == "__main__":
    from benchmarks import portfolio  # The stored classes must not be those of __main__.

    for row in portfolio.run(*sys.argv[1:]):
        print("| " + " | ".join(astuple(row)) + " |", flush=True)
