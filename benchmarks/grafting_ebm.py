"""The default formula's processor time beside a default EBM's, on one thread. Needs interpret-core."""

import time
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

from benchmarks.arena import ArenaSet, arena_sets
from benchmarks.grafting_formula import formula_for
from benchmarks.measure import Row, seconds

# From 1,000 to 54,000 rows.
SETS = ["credit-g", "concrete_compressive_strength", "Is-this-a-good-customer", "wine_quality"]
SETS += ["Bank_Customer_Churn", "jm1", "E-CommereShippingData", "diamonds"]


def processor_seconds(estimator: object, data: ArenaSet) -> float:
    start = time.process_time()
    estimator.fit(data.X, data.y)
    return time.process_time() - start


def run() -> Iterator[Row]:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    with threadpool_limits(1):
        for data in arena_sets(SETS):
            kind = (
                ExplainableBoostingRegressor if data.task == "regression" else ExplainableBoostingClassifier
            )
            # One job keeps its bags in this process, where they are counted.
            ebm, formula = kind(n_jobs=1), formula_for(data.task)
            # The first fit loads compiled code.
            ours = min(processor_seconds(formula, data) for _ in range(2))
            theirs = processor_seconds(ebm, data)
            yield Row(
                f"Formula, {data.name}, {len(data.y):,} training rows: processor time",
                f"{seconds(ours)}, error {data.error(formula):.4g}",
                f"EBM: {seconds(theirs)}, error {data.error(ebm):.4g}",
                f"{theirs / ours:.0f}x faster",
                "20x",
            )
