"""Pools of predictions to time selection on."""

from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from benchmarks.measure import DATA

FAMILIES = 30
BLOCK_CELLS = 1 << 23


def phoneme_splits() -> list[dict[str, np.ndarray]]:
    return [dict(np.load(path)) for path in sorted((DATA / "phoneme-767").glob("*.npz"))]


def synthetic(
    rows: int, models: int, classes: int = 2, file: Path | None = None, dtype: type = np.float32
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Predictions, labels and 20 features. As in real pools, models share errors with their family."""
    random = np.random.default_rng(0)
    outputs = classes if classes > 2 else 1
    X = random.standard_normal((rows, 20), np.float32)
    truth = np.tanh(X @ random.normal(0, 0.3, (20, 16))) @ random.normal(0, 1, (16, outputs))
    if outputs == 1:
        y = (truth[:, 0] + random.logistic(size=rows) > 0).astype(int)
    else:
        y = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
    family, trust = random.integers(FAMILIES, size=models), random.uniform(0.4, 1.3, models)[:, None]
    shared, own = random.uniform(0.8, 2.5, FAMILIES)[:, None], random.uniform(0.1, 1.5, models)[:, None]
    shape = (rows, models, outputs) if outputs > 1 else (rows, models)
    values = np.lib.format.open_memmap(file, "w+", dtype, shape) if file else np.empty(shape, dtype)
    step = max(1, BLOCK_CELLS // (models * outputs))
    for start in range(0, rows, step):
        part = truth[start : start + step, None]
        scores = (part + shared * random.standard_normal((len(part), FAMILIES, outputs))).astype(dtype)
        scores = scores[:, family]
        scores += own.astype(dtype) * random.standard_normal(scores.shape, dtype)
        scores *= trust.astype(dtype)
        values[start : start + step] = softmax(scores, axis=2) if outputs > 1 else expit(scores[:, :, 0])
    if file:
        values.flush()
    return values, y, X
