import pickle

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from secateur.grafting.averaging import bag_weights, rank_bags, top_averages
from secateur.grafting.bags import fit_bags
from secateur.grafting.fit import fit_formula
from secateur.grafting.sampling import Strata
from secateur.grafting.settings import REMOVALS, Settings


def sample(rows=800):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 10))
    return X, (X.sum(axis=1) + X[:, 0] * X[:, 1] + random.logistic(size=rows) > 0).astype(int)


@pytest.mark.parametrize("mode", ["batch", "online"])
@pytest.mark.parametrize("remove", REMOVALS)
def test_a_bag_depends_on_its_number_alone(remove, mode):
    problem = (*sample(), 2, 0.01, Settings(mode=mode), remove, 0.5)
    with threadpool_limits(2):
        together = [pickle.dumps(bag) for bag in fit_bags(*problem, range(3), seed=7)]
    with threadpool_limits(1):
        assert pickle.dumps(fit_bags(*problem, [2], seed=7)[0]) == together[2]
    assert together[0] != together[2] != pickle.dumps(fit_bags(*problem, [2], seed=8)[0])


@pytest.mark.parametrize("rows", [800, 40_000])
def test_a_feature_bag_is_the_fit_on_its_features(rows):
    X, y = sample(rows)
    (bag,) = fit_bags(X, y, 2, 1e-3, None, "features", 0.7, [0], start=fit_formula(X, y, 2, 1e-3))
    kept = sorted({j for term in bag.terms for j in term})
    assert len(kept) == 3
    np.testing.assert_allclose(
        bag.predict(X), fit_formula(X[:, kept], y, 2, 1e-3).predict(X[:, kept]), atol=0.02
    )


def test_candidate_bags_lose_about_the_rate_even_with_a_warm_start():
    X, y = sample()
    start = fit_formula(X, y, 2, 1e-6)
    bags = fit_bags(X, y, 2, 1e-6, None, "candidates", 0.8, range(30), start=start)
    assert np.mean([bag.size for bag in bags]) == pytest.approx(0.2 * 65, abs=2)
    assert {term for bag in bags for term in bag.terms} == set(start.terms)


def test_a_row_bag_of_sparse_columns_sees_its_share_of_rows():
    # Each row has a column of its own, which joins the formula only if the row is there.
    X, y = sparse.eye_array(100, format="csr"), np.arange(100) % 2
    (bag,) = fit_bags(X, y, 2, 1e-3, None, "rows", 0.8, [0])
    seen = np.array([term[0] for term in bag.terms])
    assert 10 <= len(seen) <= 20 and np.bincount(y[seen]).max() == 10


def test_a_bag_without_the_signal_does_not_fill_up_with_noise():
    X = np.random.default_rng(0).normal(size=(2000, 100))
    y = X[:, :10].sum(axis=1)
    start = fit_formula(X, y, 0, 1e-3)
    (bag,) = fit_bags(X, y, 0, 1e-3, None, "features", 0.5, [0], start=start)
    assert start.size < 20 and bag.size < 600


def test_removal_keeps_rare_classes_and_whole_groups():
    labels, groups = np.r_[np.zeros(100), 1], np.arange(101) // 2
    kept = Strata.of(labels, groups).keep(0.9, np.random.default_rng(0))
    assert kept[100] and kept.sum() == 11
    np.testing.assert_array_equal(kept[:100:2], kept[1:100:2])


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_bags_can_be_weighted_on_tuning_rows_of_one_value(classes):
    X, y = sample()
    right, wrong = (fit_formula(X, target, classes, 0.01) for target in (y, 1 - y))
    assert bag_weights([wrong, right], X[y == 1], y[y == 1])[1] > 0.8


def test_ranking_follows_the_score_and_averages_take_the_front():
    X, y = sample()
    bags = fit_bags(X[:500], y[:500], 2, 0.01, None, "features", 0.5, range(6))

    def error(probabilities):
        return np.mean(probabilities.argmax(axis=1) != y[500:])

    order = rank_bags(bags, X[500:], y[500:], error)
    errors = [error(bags[bag].predict(X[500:])) for bag in order]
    assert errors == sorted(errors) and errors[0] < errors[-1]
    for count, formula in zip([1, 3, 40], top_averages(bags, order, [1, 3, 40]), strict=True):
        expected = np.mean([bags[bag].scores(X) for bag in order[:count]], axis=0)
        np.testing.assert_allclose(formula.scores(X), expected, atol=1e-12)
