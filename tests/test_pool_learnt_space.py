"""The map under which near rows have near targets."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.metrics import r2_score

from secateur.pool import learnt_space
from secateur.pool.fitting import fit_recipe
from secateur.pool.spec import Recipe


def predicted(scaling, X, y, new, weight=None):
    recipe = Recipe("knn", {}, [{"n_neighbors": 10, "weights": "uniform"}], scaling)
    weight = np.ones(len(y)) if weight is None else weight
    return fit_recipe(recipe, X, y, weight, 0, [], 0).predict(new)[0, :, 0]


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_gradient_is_that_of_the_smoothers_error(outputs, monkeypatch):
    monkeypatch.setattr(learnt_space, "QUERIES", 5)
    random = np.random.default_rng(0)
    points, targets = random.normal(0, 0.4, (12, 2)), random.normal(size=(12, outputs))

    def error(flat):
        distances = cdist(flat.reshape(12, 2)[:5], flat.reshape(12, 2)) + 1e3 * np.eye(5, 12)
        return (
            np.square(softmax(-learnt_space.SHARPNESS * distances, axis=1) @ targets - targets[:5]).sum() / 2
        )

    expected = approx_fprime(points.ravel(), error).reshape(12, 2)
    np.testing.assert_allclose(learnt_space.smoother_gradient(points, targets), expected, atol=1e-5)


def test_it_finds_a_faint_direction_among_many_columns():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 15))
    X[:, 1] = X[:, 0] + 0.2 * X[:, 1]
    y = np.sin(5 * (X[:, 1] - X[:, 0])) + 0.1 * random.normal(size=1500)
    plain, learnt = (
        r2_score(y[1000:], predicted(s, X[:1000], y[:1000], X[1000:])) for s in ("rank", "learnt")
    )
    assert plain < 0.1 and learnt > 0.9


def test_heavy_rows_decide_the_map():
    X = np.random.default_rng(0).normal(size=(1500, 10))
    heavy = np.arange(1000) < 400
    y = np.where(heavy, X[:1000, 0], X[:1000, 1])
    assert r2_score(X[1000:, 0], predicted("learnt", X[:1000], y, X[1000:], np.where(heavy, 1e3, 1))) > 0.85


def test_constant_columns_give_the_mean():
    y = np.arange(10.0)
    np.testing.assert_allclose(predicted("learnt", np.ones((10, 3)), y, np.ones((2, 3))), y.mean())
