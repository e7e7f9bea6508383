import os
import sys

import cvxpy as cp
import numpy as np
import pytest
from projects import call
from scipy.spatial.distance import cdist

from secateur import select_weights, weight_path
from secateur.graph import knn, rbf
from secateur.graph.laplacian import build_laplacian
from secateur.selection import active_set, predictions, problem, squared

POOLS = ["plain", "duplicates", "one model", "identical", "more models than rows"]


def dense_laplacian(X, kind):
    distance = cdist(X, X, "sqeuclidean")
    if kind == "rbf":
        W = np.exp(-0.5 / X.shape[1] * distance)
    else:
        W = (distance.argsort(axis=1).argsort(axis=1) <= 10) - np.eye(len(X))
        W = np.maximum(W, W.T)
    root = np.diag(W.sum(axis=1) ** -0.5)
    return root @ (np.diag(W.sum(axis=1)) - W) @ root


def hinge_objective(weights, votes, y, L, lam):
    blend = votes @ weights
    return blend @ L @ blend + lam * np.maximum(0, 1 - y * blend).sum()


def random_pool(kind, seed):
    random = np.random.default_rng(seed)
    rows, models = (15, 70) if kind == "more models than rows" else (80, 1 if kind == "one model" else 45)
    X = random.normal(size=(rows, 3))
    y = (X[:, 0] + random.normal(size=rows) > 0).astype(int)
    scores = X @ random.normal([[1], [0], [0]], 0.7, (3, models)) + random.normal(size=(rows, models))
    if kind in ("duplicates", "identical"):
        scores = scores[:, random.integers(12 if kind == "duplicates" else 1, size=models)]
    return 1 / (1 + np.exp(-scores)), y, X


def test_matches_mosek_on_the_767_phoneme_models(shared_data):
    errors = []
    for file in sorted((shared_data / "phoneme-767").glob("*.npz")):
        split = np.load(file)
        votes, y, X, lam = split["votes"], split["y"], split["X"], float(split["lam"])
        selection, L = select_weights(votes, y, X, "hinge", lam, "rbf"), dense_laplacian(X, "rbf")
        ours, mosek = (
            hinge_objective(w, votes, y, L, lam) for w in (selection.weights, split["mosek_weights"])
        )
        assert ours <= mosek * (1 + 1e-8)
        assert selection.objective == pytest.approx(ours, rel=1e-10)
        assert selection.gap <= 1e-8 * ours
        errors.append(np.mean(np.sign(selection.predict(votes)) != y))
    assert len(errors) == 5
    assert np.mean(errors) == pytest.approx(0.0859865, abs=5e-8)


@pytest.mark.parametrize("graph", ["knn", "rbf"])
@pytest.mark.parametrize("kind", POOLS)
@pytest.mark.parametrize("seed", range(3))
def test_hinge_agrees_with_clarabel(kind, graph, seed):
    values, y, X = random_pool(kind, seed)
    votes, y, lam, L = np.sign(values - 0.5), 2 * y - 1, [0.1, 1, 8][seed], dense_laplacian(X, graph)
    w = cp.Variable(votes.shape[1], nonneg=True)
    loss = cp.sum(cp.pos(1 - cp.multiply(y, votes @ w)))
    objective = cp.quad_form(w, cp.psd_wrap(votes.T @ L @ votes)) + lam * loss
    optimum = cp.Problem(cp.Minimize(objective), [cp.sum(w) == 1]).solve(cp.CLARABEL)
    for solver in ("active-set", "clarabel"):
        weights = select_weights(votes, y, X, "hinge", lam, graph, solver=solver).weights
        assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
        assert hinge_objective(weights, votes, y, L, lam) == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("kind", POOLS)
@pytest.mark.parametrize("seed", range(2))
def test_squared_loss_agrees_with_clarabel(kind, task, seed):
    values, y, X = random_pool(kind, seed)
    targets, centre = y[:, None], 0.5
    if task == "multiclass":
        values = np.stack([1 - values, values**2, values - values**2], axis=2)
        y = np.arange(len(y)) % 3
        targets, centre = np.eye(3)[y], 1 / 3
    elif task == "regression":
        y = X[:, 0] / 4 + 0.5
        targets, centre = y[:, None], y.mean()
    each, L = np.atleast_3d(values), dense_laplacian(X, "knn")
    w = cp.Variable(each.shape[1], nonneg=True)
    terms = [
        cp.sum_squares(P @ w - t) + cp.quad_form(w, cp.psd_wrap((P - centre).T @ L @ (P - centre))) / 2
        for P, t in zip(each.transpose(2, 0, 1), targets.T, strict=True)
    ]
    optimum = cp.Problem(cp.Minimize(sum(terms)), [cp.sum(w) == 1]).solve(cp.CLARABEL)
    for solver in ("active-set", "clarabel"):
        selection = select_weights(values, y, X, lam=2, ridge=0, prune=False, solver=solver)
        w.value = selection.weights
        assert sum(terms).value == pytest.approx(optimum, rel=1e-6)
        assert selection.objective == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_the_gap_closes_on_singular_problems_from_any_start(seed):
    random = np.random.default_rng(seed)
    models = random.integers(1, 120)
    A = random.normal(size=(random.integers(1, 90), models)) * 10.0 ** random.integers(-4, 5)
    Q = A.T @ A
    c = random.normal(size=models) * Q.diagonal().mean() * random.choice([0, 0.1, 10])
    weights = active_set.solve(Q, c, random.dirichlet(np.ones(models)) if seed % 2 else None)
    gradient = 2 * Q @ weights - c
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert gradient @ weights - gradient.min() <= 1e-9 * max(Q.max(), abs(c).max())


@pytest.mark.parametrize("loss", ["hinge", "squared"])
def test_the_path_is_each_lam_solved_alone(loss):
    values, y, X = random_pool("plain", 0)
    lams = [4, 0.5, 16]
    alone = [select_weights(values, y, X, loss, lam).weights for lam in lams]
    np.testing.assert_allclose(weight_path(values, y, X, lams, loss), alone, atol=1e-7)


def test_unlabelled_rows_join_the_graph_term_alone():
    values, y, X = random_pool("plain", 1)
    votes, y, L = (
        np.sign(values - 0.5),
        np.where(np.arange(80) < 30, 2.0 * y - 1, np.nan),
        dense_laplacian(X, "knn"),
    )
    selection = select_weights(votes, y, X, "hinge", 1)
    blend = votes @ selection.weights
    assert selection.objective == pytest.approx(blend @ L @ blend + np.nansum(1 - y * blend))
    literal = select_weights(votes, y, X, "hinge", 1, solver="clarabel")
    assert selection.objective == pytest.approx(literal.objective, rel=1e-6)


def test_the_paths_for_many_rows_give_the_same_weights(monkeypatch, tmp_path):
    values, y, X = random_pool("plain", 2)
    expected = select_weights(values, y, X, lam=2).weights
    monkeypatch.setattr(predictions, "BLOCK_CELLS", 500)
    monkeypatch.setattr(problem, "PASS_CELLS", 200)
    for name, value in {"SCOUT_ROWS": 40, "SAMPLE_ROWS": 30, "FIRST_MODELS": 2}.items():
        monkeypatch.setattr(squared, name, value)
    np.save(tmp_path / "pool.npy", values.astype(np.float32))
    mapped = np.load(tmp_path / "pool.npy", mmap_mode="r")
    np.testing.assert_allclose(select_weights(mapped, y, X, lam=2).weights, expected, atol=1e-4)


@pytest.mark.parametrize(("kind", "columns"), [("knn", 3), ("knn", 12), ("rbf", 3)])
def test_laplacians_match_the_dense_formula(kind, columns, monkeypatch):
    monkeypatch.setattr(rbf, "KEEP_ROWS", 10)
    X = np.random.default_rng(0).normal(size=(300, columns))
    np.testing.assert_allclose(build_laplacian(X, kind) @ np.eye(300), dense_laplacian(X, kind), atol=1e-7)


def test_the_approximate_search_finds_nine_in_ten_neighbours():
    X = np.random.default_rng(0).normal(size=(4000, 20))
    exact, found = (knn.nearest_rows(X, 10, exact) for exact in (True, False))
    assert (exact[:, :, None] == found[:, None]).any(axis=2).mean() >= 0.9


def test_a_large_rbf_graph_is_refused_by_naming_knn():
    with pytest.raises(ValueError, match="knn"):
        build_laplacian(np.zeros((rbf.MAX_ROWS + 1, 2)), "rbf")


@pytest.mark.parametrize("width", [5, 12])
def test_neighbours_tied_in_distance_do_not_depend_on_the_threads(width):
    code = (
        "import hashlib, numpy; from secateur.graph.knn import nearest_rows;"
        f"X = numpy.random.default_rng(0).integers(2, size=(1500, {width})).astype(float);"
        "print(hashlib.sha256(numpy.sort(nearest_rows(X, 10)).tobytes()).hexdigest())"
    )
    found = {
        call(sys.executable, "-c", code, env=os.environ | {"OMP_NUM_THREADS": threads}).stdout
        for threads in "14"
    }
    assert len(found) == 1
