"""The pool's own learners, against plain references and on problems with a known answer."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from secateur.errors import InputError
from secateur.model.symmetric import SymmetricTrees
from secateur.pool.boosting.rounds import BoostingSettings, boost
from secateur.pool.families.gaussian_process import LEAST_NOISE, _likelihood_gradient
from secateur.pool.fitting import fit_recipe
from secateur.pool.network.cells import Cells
from secateur.pool.network.passes import Dropout, Parameters
from secateur.pool.network.steps import Muon, evened
from secateur.pool.objective import Objective
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe

STAGES = [{"stage": 0.3}, {"stage": 1}]
RECIPES = {
    "symmetric_trees": Recipe("symmetric_trees", {"rounds": 150, "learning_rate": 0.15, "depth": 3}, STAGES),
    "network": Recipe("network", {"width": 32, "depth": 2, "max_steps": 200}, STAGES),
    "gaussian_process": Recipe("gaussian_process", {}, [{"noise": 3}, {"noise": 1}], "rank", 300),
}


def problem(rows, classes, seed=0):
    """A curve, a category and a gap matter. The last column does not."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.uniform(-2, 2, rows), rng.integers(4, size=rows), rng.normal(size=(rows, 2))])
    X[rng.random(rows) < 0.3, 2] = np.nan
    y = X[:, 0] ** 2 + 2 * (X[:, 1] == 2) + np.isnan(X[:, 2])
    return X, np.digitize(y, np.linspace(0, 5, classes + 1)[1:-1]) if classes else y


def fitted(recipe, X, y, classes, weight=None):
    return fit_recipe(recipe, X, y, np.ones(len(y)) if weight is None else weight, classes, [1], 0)


@pytest.mark.parametrize(("family", "classes"), list(product(RECIPES, [0, 2, 5])))
def test_a_family_learns_curves_categories_and_gaps(family, classes):
    (X, y), (new, truth) = problem(500, classes), problem(300, classes, seed=1)
    fit = fitted(RECIPES[family], X, y, classes)
    predicted = fit.predict(new)[1]
    if classes:
        chosen = predicted.argmax(axis=1) if classes > 2 else predicted[:, 0] > 0.5
        assert (chosen == truth).mean() > (0.8 if classes > 2 else 0.92)
    else:
        assert np.std(predicted[:, 0] - truth) < 0.15 * truth.std()
    alone = fitted(RECIPES[family].only([0]), X, y, classes)
    np.testing.assert_allclose(alone.predict(new), fit.only([0]).predict(new), atol=1e-9)
    np.testing.assert_allclose(fit.predict(new[:1]), fit.predict(new)[:, :1], atol=1e-5)


@pytest.mark.parametrize("family", RECIPES)
def test_weights_move_the_prediction_to_the_weighted_mean(family):
    X, _ = problem(300, 0)
    y = np.arange(300) % 2.0
    predicted = fitted(RECIPES[family], X, y, 0, weight=1 + 8 * y).predict(problem(300, 0, seed=1)[0])[0]
    assert predicted.mean() == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("family", ["symmetric_trees", "network"])
def test_the_absolute_loss_leads_to_the_median(family):
    X, median = problem(1000, 0)
    y = median + 20 * (np.random.default_rng(2).random(1000) < 0.2)
    recipe = replace(RECIPES[family], params={**RECIPES[family].params, "loss": "absolute"})
    # The mean lies 4 above the median.
    assert np.median(np.abs(fitted(recipe, X, y, 0).predict(X)[1, :, 0] - median)) < 0.4


@pytest.mark.parametrize("family", RECIPES)
def test_a_huge_cell_and_empty_or_constant_columns_do_no_harm(family):
    (X, y), (new, truth) = problem(400, 0), problem(200, 0, seed=1)
    X[0, 0] = 1e300
    X, new = (np.column_stack([each, np.full((len(each), 2), [np.nan, 7])]) for each in (X, new))
    recipe = replace(RECIPES[family], derive=("means", "crosses", "arithmetic", "neighbours"))
    assert np.std(fitted(recipe, X, y, 0).predict(new)[1, :, 0] - truth) < 0.3 * truth.std()


def test_a_tree_takes_the_best_splits_that_a_search_of_all_finds():
    rng = np.random.default_rng(0)
    X, y = rng.integers(9, size=(200, 5)).astype(float), rng.normal(size=200)
    settings = BoostingSettings(1, 3, learning_rate=1, l2=2, row_share=1, column_share=1, noise=0)
    trees, _ = boost(Sample(X, y, None, 0, 0), settings)

    def shrunk_means(leaf):
        return (np.bincount(leaf, y - y.mean()) / (np.bincount(leaf) + 2))[leaf]

    leaf = np.zeros(200, int)
    for _ in range(3):
        splits = [2 * leaf + (x > cut) for x in X.T for cut in range(8)]
        leaf = max(splits, key=lambda split: shrunk_means(split) @ (y - y.mean()))
    np.testing.assert_allclose(
        trees.scores(np.asfortranarray(X))[0, :, 0], y.mean() + shrunk_means(leaf), atol=1e-6
    )


def test_boosting_stops_soon_on_noise_and_goes_on_while_it_gains():
    X, y = problem(5000, 0)
    settings = BoostingSettings(rounds=300, depth=2, learning_rate=0.02)
    assert boost(Sample(X, np.random.default_rng(1).permutation(y), None, 0, 0), settings)[0].stops < 150
    assert boost(Sample(X, y, None, 0, 0), settings)[0].stops == 300


@pytest.mark.parametrize("rows", [1, 300])
def test_symmetric_trees_add_up_their_leaves(rows):
    rng = np.random.default_rng(0)
    feature, threshold, values = (
        rng.integers(4, size=(5, 3)),
        rng.integers(3, size=(5, 3)),
        rng.integers(-99, 99, size=(40, 2)) / 8,
    )
    X = np.asfortranarray(rng.choice([0, 1, 2, 3, np.nan], (rows, 4)))
    trees = SymmetricTrees(feature, threshold, values, np.ones(2), np.array([5, 2]))
    reached = values[(X[:, feature] > threshold) @ [4, 2, 1] + 8 * np.arange(5)]
    np.testing.assert_allclose(trees.scores(X), [1 + reached.sum(axis=1), 1 + reached[:, :2].sum(axis=1)])
    for damage in ({"feature": feature + 1}, {"values": values[:-1]}, {"stops": np.array([6])}):
        with pytest.raises(ValueError, match="needs"):
            replace(trees, **damage).check(4)


def test_a_networks_gradients_are_those_of_its_loss():
    rng, (X, y) = np.random.default_rng(0), problem(60, 0)
    objective, rows = Objective.of(Sample(X, y, None, 0, 0), "squared"), np.arange(60)
    parameters = Parameters(Cells.of(X, [1]), [8, 5, 5, 1])
    parameters.flat[:] = rng.normal(0, 0.5, len(parameters.flat))
    gradient = np.concatenate(
        [each.ravel() for each in parameters.gradients(rows, objective, Dropout(0, 5, rng))]
    )

    def loss(step):
        moved = Parameters(parameters.cells, parameters.sizes, parameters.flat + step.astype(np.float32))
        return np.mean((moved.shape("identity").scores(X).ravel() - y) ** 2) / 2

    slopes = [(loss(step) - loss(-step)) / 2e-3 for step in 1e-3 * np.eye(len(gradient))]
    np.testing.assert_allclose(gradient, slopes, atol=0.01 * np.abs(gradient).max())


def test_a_step_keeps_the_directions_and_evens_out_their_sizes():
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(9, 4)), full_matrices=False)
    step = left.T @ evened((left * [10, 3, 1, 0.4] @ right).astype(np.float32)) @ right.T
    np.testing.assert_allclose(step, np.eye(4), atol=0.35)


def test_dead_units_never_make_subnormal_numbers():
    rng = np.random.default_rng(0)
    rule = Muon(rng.normal(size=(8, 8)).astype(np.float32), rate=0.04, decay=0.01)
    with np.errstate(under="raise"):
        for step in range(1200):
            gradient = rng.normal(size=(8, 8)).astype(np.float32)
            gradient[:2] *= step < 5
            rule.step(gradient, pace=1.0)
    assert (rule.momentum[:2] == 0).all() and (rule.momentum[2:] != 0).all()


def test_the_likelihoods_gradient_is_that_of_the_normal_density():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 3)), rng.normal(size=(30, 1))

    def density(logs):
        distances = cdist(X * np.exp(logs[:3]), X * np.exp(logs[:3]))
        gram = np.exp(logs[3] - distances) * (1 + distances)
        return multivariate_normal(cov=gram + (np.exp(logs[4]) + LEAST_NOISE) * np.eye(30)).logpdf(y[:, 0])

    expected = approx_fprime(np.zeros(5), density)
    np.testing.assert_allclose(_likelihood_gradient(X, y, 1.0, 1.0), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("params", "stage", "word"), [({"depth": 9}, 1, "depth"), ({}, 2, "stage"), ({"loss": "l1"}, 1, "loss")]
)
def test_bad_settings_are_named(params, stage, word):
    with pytest.raises(InputError, match=word):
        fitted(Recipe("symmetric_trees", {"rounds": 2, **params}, [{"stage": stage}]), *problem(30, 0), 0)
