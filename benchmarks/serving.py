"""Shipped models: whether they predict the same everywhere, and how fast, for a row, a batch and a start.

The release predicts with the fitted libraries' own objects, so its models also show that the arrays match
them.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
import xgboost
from threadpoolctl import threadpool_limits

from benchmarks.autogluon_peer import PYTHON as AUTOGLUON
from benchmarks.commands import execute
from benchmarks.measure import Row, faster, seconds
from benchmarks.serving_models import FOLDER, PROBE, TABLES, ServedTable, environment
from benchmarks.serving_probe import BATCH_ROWS, call_times, processor_seconds
from secateur import load
from secateur.export.onnx.writing import to_onnx
from secateur.model.blend import Blend
from secateur.model.given import GivenEstimator
from secateur.scoring.decision import Decision
from secateur.shipping.given import model_of
from secateur.shipping.model import Model
from secateur.tables.schema import Schema
from secateur.tables.target import Target

ROWS = 2000
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def micro(value: float) -> str:
    return f"{value * 1e6:,.0f} µs" if value >= 1e-4 else f"{value * 1e6:.3g} µs"


def quicker(case: str, ours: float, peer_name: str, peer: float, target: str = "") -> Row:
    return Row(case, micro(ours), f"{peer_name}: {micro(peer)}", f"{peer / ours:.1f}x as fast", target)


@cache
def rows_of(table: ServedTable, hard: bool = False) -> tuple[pd.DataFrame, Path]:
    """Training rows, as a frame and as JSON lines. `hard` ones mix cells, gaps and unseen values."""
    random, frame = np.random.default_rng(0), table.frame()
    frame = frame.iloc[random.permutation(len(frame))[:ROWS]].reset_index(drop=True)
    for name in frame:
        if name == "dteday":
            frame[name] = pd.to_datetime(frame[name], dayfirst=True).dt.strftime("%Y-%m-%d")
        if hard:
            cells = frame[name].mask(random.random(len(frame)) < 0.3, random.permutation(frame[name]))
            if cells.dtype.kind == "O" and name not in ("dteday", "sold"):
                cells = cells.mask(random.random(len(frame)) < 0.02, "never seen")
            frame[name] = cells.mask(random.random(len(frame)) < 0.02)
    path = FOLDER / f"{table.name}{'-hard' * hard}.jsonl"
    frame.to_json(path, orient="records", lines=True)
    return pd.DataFrame(records(path)), path


def records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def probe(version: str, *words: Any) -> Any:
    python = AUTOGLUON if version == "autogluon" else sys.executable
    variables = (
        os.environ | ONE_THREAD | ({"PYTHONPATH": ""} if version == "autogluon" else environment(version))
    )
    command = [python, "-P", "-W", "ignore", PROBE, *words]
    return json.loads(subprocess.check_output(command, env=variables).splitlines()[-1])


def session_of(model: Model) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(to_onnx(model), options)


def gap(ours: Any, theirs: Any) -> float:
    """The largest difference: of probabilities, or of values in units of their standard deviation."""
    return float(np.abs(np.subtract(ours, theirs)).max() / (np.std(theirs) if np.ndim(theirs) == 1 else 1))


def agreement(table: ServedTable) -> Iterator[Row]:
    old, new = table.model("release"), table.model("ours")
    frame, rows = rows_of(table, hard=True)
    found = gap(*(probe(version, "predictions", old, rows) for version in ("ours", "release")))
    yield Row(f"{table.name}: largest difference from the libraries", f"{found:.0e}", target="1e-5")
    session = session_of(load(new))
    feed = {
        each.name: frame[each.name].to_numpy(float)
        if each.type == "tensor(double)"
        else frame[each.name].fillna("").map(str).to_numpy(object)
        for each in session.get_inputs()
    }
    found = gap(session.run(None, feed)[-1], probe("ours", "predictions", new, rows))
    yield Row(f"{table.name}: largest difference in ONNX Runtime", f"{found:.0e}", target="1e-4")


@cache
def lone_booster(table: ServedTable) -> tuple[Any, np.ndarray, Target]:
    """300 trees of depth 6 in all, with the table's numbers and category codes."""
    frame, labels = table.frame(), pd.read_csv(table.path)[table.target]
    X, target = np.ascontiguousarray(Schema.infer(frame).matrix(frame)), Target.infer(labels)
    classes = len(target.classes)
    kind = xgboost.XGBClassifier if classes else xgboost.XGBRegressor
    booster = kind(
        n_estimators=300 // (classes if classes > 2 else 1), max_depth=6, learning_rate=0.05, n_jobs=1
    )
    return booster.fit(X, target.encode(labels)), X, target


def one_row(table: ServedTable) -> Iterator[Row]:
    model, (booster, X, _), rows = load(table.model("ours")), lone_booster(table), rows_of(table)[1]
    predict = model.predict_proba if len(model.classes_) else model.predict
    ours = call_times(predict, records(rows), 5000)
    lone = call_times(booster.get_booster().inplace_predict, list(X[:, None].astype(np.float32)), 5000)
    peer = probe("autogluon", "autogluon_row", table.model("autogluon"), rows)
    ours_text, lone_text, peer_text = (" and ".join(map(micro, each)) for each in (ours, lone, peer))
    case = f"{table.name}: one row, median and 99th percentile (stated: {model.latency.row:g} µs)"
    yield Row(
        case,
        ours_text,
        f"XGBoost: {lone_text}; AutoGluon: {peer_text}",
        f"{lone[0] / ours[0]:.2f}x as fast",
        "1x",
    )


def boosted_batch(table: ServedTable) -> Iterator[Row]:
    """Each is given the array that suits it best, of the same rows."""
    import tl2cgen
    import treelite

    booster, X, target = lone_booster(table)
    member = GivenEstimator.of("xgboost", booster, np.arange(len(target.classes)))
    model = model_of([member], X, target, Blend([1.0]), Decision(), "xgboost")
    X = np.asfortranarray(X[np.random.default_rng(0).integers(len(X), size=BATCH_ROWS)])
    singles, session = np.ascontiguousarray(X, np.float32), session_of(model)
    feed = dict(zip(model.schema.inputs, X.T, strict=True))
    library = FOLDER / f"{table.name}-tl2cgen.so"
    if not library.exists():
        trees = treelite.frontend.from_xgboost(booster.get_booster())
        with redirect_stdout(sys.stderr):
            tl2cgen.export_lib(trees, "gcc", library, {"quantize": 1})
    compiled, matrix = tl2cgen.Predictor(library, nthread=1), tl2cgen.DMatrix(singles)
    calls = {
        "ours": lambda: model.outputs(X),
        "XGBoost": lambda: booster.get_booster().inplace_predict(singles),
        "ONNX Runtime": lambda: session.run(None, feed),
        "tl2cgen": lambda: compiled.predict(matrix),
    }
    times = {name: processor_seconds(call) / BATCH_ROWS for name, call in calls.items()}
    ours = times.pop("ours")
    peers = "; ".join(f"{name}: {micro(taken)}" for name, taken in times.items())
    ratio = min(times["XGBoost"], times["ONNX Runtime"]) / ours
    yield Row(
        f"{table.name}: 300 boosted trees, a row of a batch", micro(ours), peers, f"{ratio:.1f}x faster", "3x"
    )


def whole_batch(table: ServedTable) -> Iterator[Row]:
    old, new, rows = table.model("release"), table.model("ours"), rows_of(table)[1]
    release = probe("release", "batch", old, rows)
    case = f"{table.name}: the release's model, a row of a batch"
    yield quicker(case, probe("ours", "batch", old, rows), "the release", release, "2x")
    case = f"{table.name}: today's default model (stated: {load(new).latency.batch:g} µs)"
    yield quicker(case, probe("ours", "batch", new, rows), "the release's", release, "2x")


def starting(table: ServedTable) -> Iterator[Row]:
    def start(version: str, container: str, **variables: str) -> float:
        words = ("-P", PROBE, "first", table.model(version), rows_of(table)[1], container)
        return execute("python", *words, **environment(version), **variables).wall

    # The release takes no dict.
    ours, release = (min(start(*way) for _ in range(3)) for way in (("ours", "dict"), ("release", "frame")))
    yield faster(f"{table.name}: start, load and predict", ours, "the release", release, "1x")
    with TemporaryDirectory() as empty:
        yield Row(
            f"{table.name}: the same, compiling first", seconds(start("ours", "dict", NUMBA_CACHE_DIR=empty))
        )


def run() -> Iterator[Row]:
    for measure in (agreement, one_row, boosted_batch, whole_batch, starting):
        for table in TABLES:
            with threadpool_limits(1):
                yield from measure(table)
