"""Measurements that run in another process: under the release, or in AutoGluon's environment.

    python serving_probe.py FUNCTION ARGUMENT...

Rows come from a file of JSON lines, and the answer is the last line printed, as JSON.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

BATCH_ROWS = 20_000


def call_times(predict: Callable[[Any], Any], rows: Sequence[Any], calls: int) -> list[float]:
    """The median and the 99th percentile of the seconds that a call takes."""
    for row in rows[:5]:
        predict(row)
    taken = []
    for call in range(calls):
        row, start = rows[call % len(rows)], time.perf_counter()
        predict(row)
        taken.append(time.perf_counter() - start)
    return np.quantile(taken, [0.5, 0.99]).tolist()


def processor_seconds(call: Callable[[], Any]) -> float:
    """The least of a few calls."""
    taken = []
    for _ in range(4):
        start = time.process_time()
        call()
        taken.append(time.process_time() - start)
    return min(taken)


def _frame(rows: str) -> Any:
    import pandas as pd

    return pd.DataFrame([json.loads(line) for line in Path(rows).read_text().splitlines()])


def _method(folder: str) -> Callable[[Any], np.ndarray]:
    import secateur

    model = secateur.load(folder)
    return model.predict_proba if len(model.classes_) else model.predict


def predictions(folder: str, rows: str) -> list[Any]:
    return _method(folder)(_frame(rows)).tolist()


def batch(folder: str, rows: str) -> float:
    """Seconds a row, from a DataFrame."""
    predict, frame = _method(folder), _frame(rows)
    frame = frame.iloc[np.arange(BATCH_ROWS) % len(frame)]
    return processor_seconds(lambda: predict(frame)) / BATCH_ROWS


def first(folder: str, rows: str, container: str) -> None:
    """Load, and predict one row from a "dict" or a "frame". The caller times the whole process."""
    with Path(rows).open() as lines:
        row = json.loads(lines.readline())
    if container == "frame":
        import pandas as pd

        row = pd.DataFrame([row])
    _method(folder)(row)


def train(folder: str, path: str, target: str, id_column: str) -> None:
    import pandas as pd
    from autogluon.tabular import TabularPredictor

    frame = pd.read_csv(path, na_values=[" "]).drop(columns=id_column or [])
    TabularPredictor(target, path=f"{folder}.partial", verbosity=0).fit(frame, num_cpus=1)
    Path(f"{folder}.partial").rename(folder)


def autogluon_row(folder: str, rows: str) -> list[float]:
    """With its models held in memory, and each row ready as a DataFrame."""
    from autogluon.tabular import TabularPredictor

    predictor, frame = TabularPredictor.load(folder, verbosity=0), _frame(rows)
    predictor.persist()
    predict = predictor.predict_proba if predictor.can_predict_proba else predictor.predict
    return call_times(predict, [frame[row : row + 1] for row in range(200)], 200)


if __name__ == "__main__":
    functions = {each.__name__: each for each in (predictions, batch, first, train, autogluon_row)}
    print(json.dumps(functions[sys.argv[1]](*sys.argv[2:])))
