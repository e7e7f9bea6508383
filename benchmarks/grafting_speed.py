"""Grafting's speed and memory: against L1 solvers, across its own solvers, in bags, and at scale.

Everything runs on one thread. The peers get the expanded matrix for free, in each format that they
take, and are timed at the loosest tolerance that comes within 1e-5 of our objective.
"""

import multiprocessing
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.grafting_data import accuracy, libsvm, one_hot_diamonds, paper_split, table
from benchmarks.measure import Row, faster, isolated, peak_bytes, seconds, timed
from secateur.grafting.bags import fit_bags
from secateur.grafting.fit import fit_formula
from secateur.grafting.path import choose_lam
from secateur.grafting.settings import MODES, REMOVALS, SOLVERS, Settings

RAW = Settings(standardize=False)
# A peer is stopped once it has taken this many times as long as we did.
PATIENCE = 50
# liblinear penalises the intercept and celer has none, so both get a constant column this large.
CONSTANT = 100.0

Solve = Callable[[Any, np.ndarray, float, float], tuple[np.ndarray, float]]


def objective(scores: np.ndarray, coefficients: np.ndarray, y: np.ndarray, lam: float) -> float:
    return np.logaddexp(0, (1 - 2 * y) * scores.ravel()).mean() + lam * np.abs(coefficients).sum()


def liblinear(values: Any, y: np.ndarray, lam: float, tol: float) -> tuple[np.ndarray, float]:
    from sklearn.linear_model import LogisticRegression

    options = {"solver": "liblinear", "intercept_scaling": CONSTANT, "max_iter": 1000, "random_state": 0}
    model = LogisticRegression(l1_ratio=1, C=1 / (lam * len(y)), tol=tol, **options).fit(values, y)
    return model.coef_.ravel(), model.intercept_[0]


def skglm(values: Any, y: np.ndarray, lam: float, tol: float) -> tuple[np.ndarray, float]:
    from skglm import SparseLogisticRegression

    # Its tolerance is an absolute gradient, so the ladder starts at lam.
    model = SparseLogisticRegression(alpha=lam, tol=1000 * lam * tol, max_iter=100).fit(values, y)
    return model.coef_.ravel(), model.intercept_


def celer(values: Any, y: np.ndarray, lam: float, tol: float) -> tuple[np.ndarray, float]:
    from celer import LogisticRegression

    weights = LogisticRegression(C=1 / (lam * len(y)), tol=10 * tol).fit(values, y).coef_.ravel()
    return weights[:-1], CONSTANT * weights[-1]


def within(limit: float, call: Callable[[], Any]) -> tuple[float, Any] | None:
    """Time a call in a forked process, which inherits compiled code; None if it overruns the limit."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(timed(call)))
    process.start()
    sender.close()
    result = receiver.recv() if receiver.poll(limit + 0.1) else None
    process.kill()
    process.join()
    return result if result and result[0] < limit else None


def against_peers(name: str, X: np.ndarray, y: np.ndarray, lam: float, target: str) -> Row:
    from sklearn.preprocessing import PolynomialFeatures

    ours, formula = timed(lambda: fit_formula(X, y, 2, lam, RAW), repeats=3)
    goal = objective(formula.scores(X), formula.coefficients, y, lam) * (1 + 1e-5)
    values = PolynomialFeatures(2, include_bias=False).fit_transform(X)
    padded = np.c_[values, np.full(len(y), CONSTANT)]
    entrants: list[tuple[Solve, Any]] = [(liblinear, sparse.csr_matrix(values))]
    for form in (np.asfortranarray, sparse.csc_matrix):
        entrants += [(skglm, form(values)), (celer, form(padded))]
    winner, best = None, PATIENCE * ours
    for solve, matrix in entrants:
        solve(matrix[:200], y[:200], 0.01, 1e-3)
        for tol in 1e-3 * 0.4 ** np.arange(12):
            result = within(best, partial(solve, matrix, y, lam, tol))
            if result is None:
                break
            taken, (weights, intercept) = result
            if objective(values @ weights + intercept, weights, y, lam) <= goal:
                winner, best = solve.__name__, taken
                break
    case = f"Grafting, {name} pairs, lam {lam:g}, against the fastest of liblinear, skglm and celer"
    if winner is None:
        return Row(case, seconds(ours), f"all stopped at {seconds(best)}", f"over {PATIENCE}x faster", target)
    return faster(case, ours, winner, best, target)


def peers() -> Iterator[Row]:
    for lam in (1e-4, 1e-5):
        yield against_peers("ijcnn1", *paper_split(0)[0], lam, "10x")
    for name, target in (("spambase", "10x"), ("magic", "")):
        X, y, _ = table(name)
        order = np.random.default_rng(0).permutation(len(y))
        scaling = fit_formula(X, y, 2, 1.0)
        yield against_peers(name, ((X - scaling.centre) / scaling.scale)[order], y[order], 1e-4, target)
    yield against_peers("one-hot diamonds", *one_hot_diamonds(), 1e-4, "10x")


def bags() -> Iterator[Row]:
    X, y = paper_split(0)[0]
    for lam in (1e-4, 1e-5):
        single, start = timed(partial(fit_formula, X, y, 2, lam, RAW), repeats=3)
        for remove in REMOVALS:
            taken, _ = timed(partial(fit_bags, X, y, 2, lam, RAW, remove, 0.5, range(40), start=start))
            case = (
                f"Grafting, ijcnn1, lam {lam:g}: 40 bags without 50% of {remove}, started from the full fit"
            )
            yield Row(
                case, seconds(taken), f"one fit: {seconds(single)}", f"{taken / single:.1f} fits", "10 fits"
            )


def solvers() -> Iterator[Row]:
    (X, y), _, test = paper_split(0)
    for mode in MODES:
        times = {}
        for solver in SOLVERS:
            fit = partial(fit_formula, classes=2, lam=1e-4, settings=Settings(2, True, False, mode, solver))
            fit(X[:100], y[:100])
            times[solver], formula = timed(partial(fit, X, y))
            reached = objective(formula.scores(X), formula.coefficients, y, 1e-4)
            ours = (
                f"{seconds(times[solver])}, objective {reached:.6f}, accuracy {accuracy(formula, *test):.2%}"
            )
            ratio = "" if solver == "newton" else f"{times[solver] / times['newton']:.1f}x Newton's time"
            yield Row(f"Grafting, ijcnn1 pairs, lam 0.0001, {mode}, {solver}", ours, ratio=ratio)


def warm_up() -> None:
    X = np.random.default_rng(0).normal(size=(3000, 20))
    for matrix in (X, sparse.csr_array(X * (X > 2.2))):
        fit_formula(matrix, X[:, 0] > 0, 2, 1e-3)


@threadpool_limits.wrap(1)
def fit_reuters(degree: int) -> tuple[str, int]:
    (X, y), test = libsvm("reuters")
    train, tune = np.split(np.random.default_rng(0).permutation(len(y)), [3 * len(y) // 4])
    settings = Settings(degree)
    warm_up()
    path, (lam, _) = timed(lambda: choose_lam(X[train], y[train], X[tune], y[tune], 2, settings))
    taken, formula = timed(lambda: fit_formula(X, y, 2, lam, settings))
    times = f"fit {seconds(taken)} after {seconds(path)} choosing lam"
    return f"{times}, {formula.size} terms, accuracy {accuracy(formula, *test):.2%}", peak_bytes()


@threadpool_limits.wrap(1)
def fit_tall(rows: int) -> tuple[float, int, int, int]:
    """Return the time, the input's size, and the process's peak memory before the input and after the fit."""
    warm_up()
    before, random = peak_bytes(), np.random.default_rng(0)
    X = random.normal(size=(rows, 50))
    signal = sum((X[:, j] + X[:, j] * X[:, j + 20]) / (1 + j) ** 0.5 for j in range(30))
    y = signal + random.logistic(size=rows) > 0
    taken, _ = timed(lambda: fit_formula(X, y, 2, 2e-3), repeats=2)
    return taken, X.nbytes, before, peak_bytes()


def scale() -> Iterator[Row]:
    (pairs, peak), (linear, _) = isolated(fit_reuters, 2), isolated(fit_reuters, 1)
    case = "Grafting, Reuters pairs (34 million candidates)"
    yield Row(case, pairs, f"linear: {linear}", f"peak {peak / 1e9:.2f} GB", "2 GB")
    short, _, short_before, short_peak = isolated(fit_tall, 100_000)
    taken, size, before, peak = isolated(fit_tall, 1_000_000)
    case = "Grafting, 1,000,000 x 50 with pairs: peak memory of the process, input included"
    yield Row(case, f"{peak / 1e6:.0f} MB", f"input: {size / 1e6:.0f} MB", f"{peak / size:.1f}x", "3x")
    case = "Grafting, 1,000,000 rows against 100,000"
    yield Row(f"{case}: time", seconds(taken), seconds(short), f"{taken / short:.1f}x", "13x")
    more, less = (peak - before) / 1e6, (short_peak - short_before) / 1e6
    yield Row(
        f"{case}: memory beyond imports", f"{more:.0f} MB", f"{less:.0f} MB", f"{more / less:.1f}x", "11x"
    )


def run() -> Iterator[Row]:
    with threadpool_limits(1), warnings.catch_warnings():
        # Peers warn at the loose tolerances where their ladder starts.
        warnings.simplefilter("ignore")
        warm_up()
        for section in (peers, bags, solvers, scale):
            yield from section()
