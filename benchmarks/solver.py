"""The paper's QP on the five Phoneme splits of 767 models, graph included, beside general solvers."""

from collections.abc import Iterator
from functools import partial

import cvxpy as cp
import numpy as np
import piqp

from benchmarks.measure import Row, faster, timed
from benchmarks.pools import phoneme_splits
from secateur import select_weights, weight_path

LAMS = range(1, 21)


def dense_q(votes: np.ndarray, X: np.ndarray) -> np.ndarray:
    squares = np.square(X).sum(axis=1)
    W = np.exp(-0.5 / X.shape[1] * (squares[:, None] + squares - 2 * X @ X.T))
    root = W.sum(axis=1) ** -0.5
    return votes.T @ (np.eye(len(X)) - root[:, None] * W * root) @ votes


def slack_form(votes: np.ndarray, y: np.ndarray, X: np.ndarray, lam: float) -> np.ndarray:
    w, slack = cp.Variable(votes.shape[1], nonneg=True), cp.Variable(len(y), nonneg=True)
    objective = cp.quad_form(w, cp.psd_wrap(dense_q(votes, X))) + lam * cp.sum(slack)
    constraints = [cp.sum(w) == 1, (y[:, None] * votes) @ w + slack >= 1]
    cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)
    return w.value


def piqp_path(votes: np.ndarray, y: np.ndarray, X: np.ndarray) -> np.ndarray:
    Q, models, path = np.asfortranarray(2 * dense_q(votes, X)), votes.shape[1], []
    for lam in LAMS:
        solver = piqp.DenseSolver()
        solver.setup(Q, -lam * (y @ votes), np.ones((1, models), order="F"), np.ones(1), x_l=np.zeros(models))
        solver.solve()
        path.append(solver.result.x.copy())
    return np.array(path)


def run() -> Iterator[Row]:
    times, excess = np.zeros(4), []
    for split in (splits := phoneme_splits()):
        votes, y, X = (split[name].astype(float) for name in ("votes", "y", "X"))
        lam, Q = float(split["lam"]), dense_q(votes, X)
        taken, (one, slack, path, general) = zip(
            timed(partial(select_weights, votes, y, X, "hinge", lam, "rbf"), 5),
            timed(partial(slack_form, votes, y, X, lam)),
            timed(partial(weight_path, votes, y, X, LAMS, "hinge", "rbf"), 5),
            timed(partial(piqp_path, votes, y, X)),
            strict=True,
        )
        times += np.array(taken) / len(splits)
        for at, *pair in [(lam, one.weights, slack), *zip(LAMS, path, general, strict=True)]:
            ours, theirs = (w @ Q @ w + at * np.maximum(0, 1 - y * (votes @ w)).sum() for w in pair)
            excess.append(ours / theirs - 1)
    yield faster("Hinge QP, 767 x 1,784, one lam", times[0], "dense L, CVXPY, Clarabel", times[1], "300x")
    yield faster("Hinge QP, 767 x 1,784, 20 lams", times[2], "NumPy Q, PIQP", times[3], "40x")
    yield Row("Hinge QP: worst relative excess over those peers' objectives", f"{max(excess):.0e}")
