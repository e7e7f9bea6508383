"""Fit one TabArena set with whichever version is on the path, and print its error and processor time."""

import json
import sys
import time

from threadpoolctl import threadpool_limits

from benchmarks.arena import METRICS, ArenaSet, arena_sets
from secateur import SelectiveEnsembleClassifier, SelectiveEnsembleRegressor


def fitted(pool: str | None, data: ArenaSet) -> tuple[object, dict[str, float]]:
    kind = SelectiveEnsembleRegressor if data.task == "regression" else SelectiveEnsembleClassifier
    start = time.process_time()
    estimator = kind(pool, metric=METRICS[data.task]).fit(data.X, data.y)
    seconds = time.process_time() - start
    return estimator, {"error": data.error(estimator), "seconds": seconds}


if __name__ == "__main__":
    with threadpool_limits(1):
        print(json.dumps(fitted(None, next(arena_sets(sys.argv[1:])))[1]))
