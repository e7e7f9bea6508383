"""The compiled code against plain references, and the checks that guard it."""

import os
import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import call
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import pairwise_kernels

from secateur.model.blend import FLOOR, Blend
from secateur.model.kernels import KernelExpansion
from secateur.model.neighbours import Neighbours
from secateur.model.points import Points
from secateur.model.symmetric import SymmetricTrees
from secateur.model.trees import Tree, Trees

SEEDED = settings(max_examples=40, deadline=None, derandomize=True, database=None)
SEEDS = st.integers(0, 10**6)


def random_tree(random, splits, columns, width, output=0):
    left, right, leaves = np.full(2 * splits + 1, -1), np.full(2 * splits + 1, -1), [0]
    for child in range(1, 2 * splits, 2):
        node = leaves.pop(random.integers(len(leaves)))
        left[node], right[node] = child, child + 1
        leaves += [child, child + 1]
    feature, threshold = random.integers(columns, size=len(left)), random.normal(size=len(left)).round(1)
    values = random.choice([0, 0, 1, 0.3, -2], (len(left), width))
    return Tree(left, right, feature, threshold, random.random(len(left)) < 0.5, values, output)


def leaf_value(tree, row):
    node = 0
    while tree.left[node] >= 0:
        x = row[tree.feature[node]]
        right = tree.missing_right[node] if np.isnan(x) else x > tree.threshold[node]
        node = (tree.right if right else tree.left)[node]
    return tree.value[node]


@SEEDED
@given(SEEDS, st.sampled_from([1, 3, 63, 129, 1030]), st.sampled_from([1, 2]), st.sampled_from([0, 0.2]))
def test_trees_sum_the_leaves_that_rows_reach(seed, rows, width, gaps):
    random = np.random.default_rng(seed)
    trees = [random_tree(random, random.integers(40), 4, width, random.integers(2)) for _ in range(5)]
    X = np.asfortranarray(random.normal(size=(rows, 4)).round(1))
    X[random.random(X.shape) < gaps] = np.nan
    added = np.zeros((5, rows, 3))
    for own, tree in zip(added, trees, strict=True):
        own[:, tree.output : tree.output + width] = [leaf_value(tree, row) for row in X]
    packed = Trees.of(trees, [1.0, 2.0, 3.0], [5, 1, 3])
    packed.check(4)
    expected = added.cumsum(axis=0)[[4, 0, 2]] + [1, 2, 3]
    np.testing.assert_allclose(packed.scores(X), expected)
    np.testing.assert_allclose(packed.only([2, 1]).scores(X), expected[[2, 1]])


@SEEDED
@given(SEEDS, st.integers(1, 8), st.sampled_from([1, 3]), st.sampled_from([1, 64, 150]))
def test_symmetric_trees_sum_the_leaves_that_answers_number(seed, depth, outputs, rows):
    random = np.random.default_rng(seed)
    feature, threshold = random.integers(5, size=(6, depth)), random.normal(size=(6, depth)).round(1)
    values, base = random.normal(size=(6, 2**depth, outputs)).astype(np.float32), random.normal(size=outputs)
    threshold[0, 0], X = np.inf, np.asfortranarray(random.normal(size=(rows, 5)).round(1))
    X[random.random(X.shape) < 0.1] = np.nan
    trees = SymmetricTrees(feature, threshold, values.reshape(-1, outputs), base, [6, 2])
    leaves = (X[:, feature] > threshold) @ 2 ** np.arange(depth)[::-1]
    expected = base + values[np.arange(6), leaves].cumsum(axis=1, dtype=float)[:, [5, 1]]
    np.testing.assert_allclose(trees.scores(X), expected.transpose(1, 0, 2))
    joined = np.empty((1, 4 * outputs))
    SymmetricTrees.joined([trees, trees], [np.arange(5), np.arange(9, 4, -1)])(
        np.c_[X[:1], X[:1, ::-1]], joined
    )
    np.testing.assert_allclose(joined[0], np.tile(expected[0].ravel(), 2))


@pytest.mark.slow
def test_the_kernels_need_no_wide_registers(tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert (
        " passed"
        in call(sys.executable, "-m", "pytest", __file__, "-m", "not slow", env=os.environ | plain).stdout
    )


def mixed_rows(random, rows, numbers, flags):
    return np.asfortranarray(
        np.hstack([random.integers(-3, 4, (rows, numbers)) / 2, random.random((rows, flags)) < 0.3])
    )


@SEEDED
@given(SEEDS, st.sampled_from([1, 31, 33, 1200]), st.sampled_from([1, 3, 150]), st.sampled_from([0, 5, 110]))
def test_the_search_finds_the_nearest_points_and_the_earlier_of_ties(seed, points, numbers, flags):
    random = np.random.default_rng(seed)
    training, X = mixed_rows(random, points, numbers, flags), mixed_rows(random, 40, numbers, flags)
    # Now and then a new row has another number where training had only flags.
    X[0, -1] += seed % 3 == 0 and 0.5
    form, power = (sparse.csr_matrix if seed % 5 == 0 else np.asarray), 1 + seed % 2
    sizes = np.minimum([1, 7, 50], points)
    members = {"sizes": sizes, "by_distance": [False, True, False], "power": power, "floor": 0.1}
    weights = random.random(points)
    shape = Neighbours.of(form(training), np.zeros(points), random.random((points, 2)), weights, **members)
    kept = shape.points.matrix().toarray() if form is sparse.csr_matrix else shape.points.values
    distances = cdist(X, kept, "minkowski", p=power)
    order = distances.argsort(axis=1, kind="stable")
    for member, found in enumerate(shape.scores(form(X))):
        nearest = order[:, : sizes[member]]
        votes = shape.weights[nearest] / (
            np.take_along_axis(distances, nearest, 1).clip(0.1) if member == 1 else 1
        )
        np.testing.assert_allclose(
            found, np.einsum("rk,rko->ro", votes, shape.targets[nearest]) / votes.sum(1)[:, None]
        )


@SEEDED
@given(
    SEEDS, st.sampled_from(["rbf", "laplacian", "matern", "poly", "sigmoid"]), st.sampled_from([1, 32, 45])
)
def test_kernels_equal_scikit_learns(seed, kernel, points):
    random = np.random.default_rng(seed)
    numbers, flags = (40, 20) if seed % 2 else (3, 60)
    training, X, gamma = (
        mixed_rows(random, points, numbers, flags),
        mixed_rows(random, 9, numbers, flags),
        10 ** random.uniform(-4, 2),
    )
    form = sparse.csr_matrix if seed % 3 == 0 else np.asarray
    shape = KernelExpansion(
        Points.of(form(training)), np.ones((points, 1, 1)), np.zeros((1, 1)), kernel, gamma, 2, 1
    )
    if kernel == "matern":
        expected = Matern(np.sqrt(3) / gamma, nu=1.5)(X, training)
    else:
        expected = pairwise_kernels(X, training, kernel, filter_params=True, gamma=gamma, degree=2, coef0=1)
    np.testing.assert_allclose(shape.gram(form(X)), expected, rtol=1e-10, atol=1e-80)


@pytest.mark.parametrize("outputs", [1, 3])
def test_a_blend_follows_its_formula_in_any_order(outputs):
    random = np.random.default_rng(0)
    p, w = random.random((5, 4, outputs)), random.dirichlet(np.ones(4))
    (a, b, g), a_k, b_k, bias = (
        random.normal(size=3),
        *random.normal(size=(2, 4)),
        random.normal(size=outputs),
    )

    def logit(x):
        return np.log(x + FLOOR) - (np.log(1 + FLOOR - x) if outputs == 1 else 0)

    m = w @ p
    apart = (g * w + a_k) @ (logit(p) - logit(m)[:, None])
    odds = np.exp(a * logit(m) + b * (m - 1 / max(outputs, 2)) + apart + b_k @ (p - m[:, None]) + bias)
    expected = odds / (1 + odds if outputs == 1 else odds.sum(axis=1, keepdims=True))
    blend, order = Blend(list(w), False, [a, b, g, *a_k, *b_k], list(bias)), [2, 0, 3, 1]
    np.testing.assert_allclose(blend(p), expected)
    np.testing.assert_allclose(blend.reordered(order)(p[:, order]), expected)


@pytest.mark.parametrize(
    ("field", "place", "value"),
    [
        ("feature", 3, 4),
        ("feature", 0, -1),
        ("children", (5, 1), 0),
        ("children", (0, 0), 12),
        ("children", (19, 0), -(10**6)),
        ("starts", 1, 25),
        ("first_output", 1, 1),
        ("stops", 0, 3),
    ],
)
def test_a_tree_that_points_astray_is_refused(field, place, value):
    random = np.random.default_rng(0)
    trees = Trees.of([random_tree(random, 10, 4, 1) for _ in range(2)], [0.0])
    changed = getattr(trees, field).copy()
    changed[place] = value
    with pytest.raises(ValueError, match="Trees needs"):
        replace(trees, **{field: changed}).check(4)


def test_pickling_leaves_out_what_was_prepared():
    trees, X = (
        Trees.of([random_tree(np.random.default_rng(0), 10, 4, 1)], [0.0]),
        np.ones((200, 4), order="F"),
    )
    before, expected = pickle.dumps(trees), trees.scores(X)
    assert pickle.dumps(trees) == before
    np.testing.assert_array_equal(pickle.loads(before).scores(X), expected)
