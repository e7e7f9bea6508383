"""`Model.explain` beside SHAP's permutation explainer, on models that the first release trained.

Both get the same model, rows and background. SHAP runs at its default budget on the release's predictor.
It averages independent permutations, so its squared error falls as 1 / time, which gives its time at our
error. Needs `shap`, and this repository's history.
"""

import os
from collections.abc import Iterator
from math import comb
from pathlib import Path
from time import process_time

import numpy as np

import secateur
from benchmarks.commands import execute
from benchmarks.measure import DATA, ROOT, Row, geometric_mean, seconds
from benchmarks.release import checkout
from secateur.explain.shapley import Explainer
from secateur.explain.subject import Subject
from secateur.shipping.background import with_background
from secateur.shipping.model import Model
from secateur.tables.reading import read_table

# The release's runs are kept here, and reused.
RUNS = ROOT / "results" / "first-release"
TABLES = {
    "concrete": ("concrete.xlsx", "--target", "Concrete compressive strength(MPa, megapascals)"),
    "pima": ("pima.csv.gz",),
    "wine": ("winequality-red.csv", "--target", "quality", "--task", "regression"),
    "vehicle": ("vehicle.csv.gz",),
    "german": ("german.csv.gz",),
}
ROWS = 20
# With more columns than this, a mean over REFERENCE_ORDERS orders stands in for all subsets.
EXACT_COLUMNS, REFERENCE_ORDERS = 12, 4096


def run() -> Iterator[Row]:
    ratios = []
    for name in TABLES:
        row, ratio = _compare(name, checkout("release"))
        ratios.append(ratio)
        yield row
    yield Row("Reasons: speed at equal error", ratio=geometric_mean(ratios), target="10")


def _compare(name: str, release: Path) -> tuple[Row, float]:
    (file, *options), folder = TABLES[name], RUNS / name / name / "model"
    environment = {
        "PYTHONPATH": os.pathsep.join([str(release / "src"), os.environ.get("PYTHONPATH", "")]),
        "OMP_NUM_THREADS": "1",
    }
    if not folder.exists():
        words = "run", DATA / "suite" / file, *options, "--name", name, "--out", RUNS / name
        execute("secateur", *words, "--branches", "rse", cwd=release, **environment)
    model, table = secateur.load(folder), read_table(DATA / "suite" / file).frame
    model = with_background(model, model.schema.matrix(table))
    table = table.sample(ROWS, random_state=0)
    rows, outputs = model.schema.matrix(table), model.outputs(table).argmax(axis=1)
    stored = model.extras["background"]
    background = np.zeros((len(stored.cells), rows.shape[1]))
    background[:, stored.places] = stored.cells

    model.explain(table[:1])
    start = process_time()
    ours = model.explain(table)[model.schema.names].to_numpy()
    our_time = (process_time() - start) / ROWS
    problem, answer = release / "problem.npz", release / "answer.npz"
    np.savez(problem, rows=rows, background=background)
    execute("python", "-P", ROOT / "benchmarks" / "shap_peer.py", folder, problem, answer, **environment)
    theirs, their_time = np.load(answer)["values"][range(ROWS), :, outputs], np.load(answer)["seconds"] / ROWS

    truth = np.array([_reference(model, background, *each) for each in zip(rows, outputs, strict=True)])
    our_error, their_error = (np.linalg.norm(each - truth) / np.linalg.norm(truth) for each in (ours, theirs))
    ratio = their_time * (their_error / our_error) ** 2 / our_time
    return Row(
        f"Reasons for a row, {name} ({rows.shape[1]} columns)",
        f"{seconds(our_time)}, error {our_error:.1%}",
        f"SHAP: {seconds(their_time)}, error {their_error:.1%}",
        f"{ratio:.0f}x faster at equal error",
        "10x",
    ), ratio


def _reference(model: Model, background: np.ndarray, row: np.ndarray, output: int) -> np.ndarray:
    width = len(row)
    if width > EXACT_COLUMNS:
        subject, values = (
            Subject.of(model.predictor, model.schema, len(model.target.classes)),
            np.zeros(width),
        )
        # Reversed, so that no background row gets the orders that it has in the result being judged.
        explainer = Explainer(subject, background[::-1, subject.places], width, orders=REFERENCE_ORDERS)
        values[subject.places] = explainer.reasons(row[None], output)
        return values
    subsets = np.arange(2**width)
    inside = (subsets[:, None] >> np.arange(width) & 1).astype(bool)
    worth = np.mean(
        [model.predictor(np.where(inside, row, other))[:, output] for other in background], axis=0
    )
    shares = np.array([1 / (width * comb(width - 1, size)) for size in range(width)])
    without = [subsets[~inside[:, column]] for column in range(width)]
    return np.array(
        [
            (worth[s | 1 << column] - worth[s]) @ shares[inside[s].sum(axis=1)]
            for column, s in enumerate(without)
        ]
    )
