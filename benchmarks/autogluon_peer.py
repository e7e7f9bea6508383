"""AutoGluon as a peer. It needs an older pandas, so it answers from an environment of its own.

`make bench` builds that environment. This file is both the client and, run there, the server.
"""

import os
import pickle
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

PYTHON = os.environ.get("SECATEUR_AUTOGLUON", Path(__file__).parents[1] / ".venv-autogluon/bin/python")
ROUNDS = 25


@cache
def _server() -> subprocess.Popen:
    return subprocess.Popen([PYTHON, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def ask(function: str, *arguments: Any) -> Any:
    """Call one of this file's functions in AutoGluon's environment."""
    server = _server()
    pickle.dump((function, arguments), server.stdin)
    server.stdin.flush()
    return pickle.load(server.stdout)


def _task(classes: int) -> str:
    return {0: "regression", 2: "binary"}.get(classes, "multiclass")


def selection(predictions: np.ndarray, y: np.ndarray, classes: int, metric: str) -> tuple[np.ndarray, float]:
    """EnsembleSelection's weights for (rows, models, outputs) predictions, and its seconds."""
    from autogluon.core.metrics import get_metric
    from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

    each = [np.ascontiguousarray(model.squeeze()) for model in predictions.transpose(1, 0, 2)]
    selector = EnsembleSelection(ROUNDS, _task(classes), get_metric(metric, _task(classes)))
    start = time.perf_counter()
    selector.fit(each, y)
    return selector.weights_, time.perf_counter() - start


def tabular(path: str, fold: np.ndarray, classes: int) -> tuple[float, float, list[str]]:
    """TabularPredictor's mean error over the given folds, its seconds for all of them, and its models."""
    import pandas as pd
    from autogluon.tabular import TabularPredictor

    frame, errors, start = pd.read_csv(path), [], time.perf_counter()
    for number in np.unique(fold):
        train, test = frame[fold != number], frame[fold == number]
        with TemporaryDirectory() as folder:
            predictor = TabularPredictor("target", _task(classes), path=folder, verbosity=0)
            predictor.fit(train, num_bag_folds=5, num_stack_levels=0)
            errors.append(np.mean(predictor.predict(test.drop(columns="target")) != test["target"]))
            models = predictor.model_names()
    return float(np.mean(errors)), time.perf_counter() - start, models


def serve() -> None:
    # Whatever AutoGluon prints must stay out of the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump({"selection": selection, "tabular": tabular}[function](*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
