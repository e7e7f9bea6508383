"""Derived columns: their values, what they make learnable, and that no row sees its own target in them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor

from secateur.pool.boosting.rounds import BoostingSettings, boost
from secateur.pool.derived.deriving import derive
from secateur.pool.derived.extension import written
from secateur.pool.derived.means import PRIOR_ROWS, Tabulator
from secateur.pool.derived.neighbours import SIZES, neighbour_means
from secateur.pool.derived.words import PENALTY, word_scores
from secateur.pool.fitting import fit_recipe
from secateur.pool.sample import Sample
from secateur.pool.spec import Recipe
from secateur.tables.schema import WordColumns


def test_lookups_give_each_combinations_shrunk_mean_and_count():
    rng = np.random.default_rng(0)
    X, y = rng.choice([0, 1, 5, np.nan], (300, 3)), rng.normal(size=300)
    tabulator = Tabulator(Sample(X, y, None, 0, 0, (0, 1, 2)))
    block = tabulator.extension([tabulator.table((2,)), tabulator.table((1, 0, 2))]).block
    frame = pd.DataFrame(X).assign(y=y - y.mean())
    expected = []
    for columns in ([2], [0, 1, 2]):
        total, count = (frame.groupby(columns, dropna=False).y.transform(how) for how in ("sum", "size"))
        expected += [total / (count + PRIOR_ROWS), count]
    np.testing.assert_allclose(written(block, X), np.transpose(expected), atol=1e-9)
    assert not written(block, np.array([[0, 1, -1], [0, 1, 3], [0, 1, 9]])).any()
    for damage in (
        {"keys": block.keys[::-1]},
        {"crossed": block.crossed + 1},
        {"key_starts": block.key_starts + 1},
    ):
        with pytest.raises(ValueError, match="needs"):
            replace(block, **damage).check(3)


def test_no_derived_column_knows_a_training_rows_own_target():
    rng = np.random.default_rng(0)
    words = np.sort(rng.permuted(np.tile(np.arange(900.0), (2000, 1)), axis=1)[:, :4])
    X = np.column_stack([rng.integers([900, 40, 40], size=(2000, 3)), rng.normal(size=(2000, 3)), words])
    sample = Sample(X, rng.normal(size=2000), None, 0, 0, (0, 1, 2))
    features, derived = derive(
        sample, ["means", "crosses", "arithmetic", "neighbours"], [WordColumns(6, 10, 900)]
    )
    assert len(features.blocks) == 6

    def strongest(columns):
        return np.abs(pd.DataFrame(columns).corrwith(pd.Series(sample.y))).max()

    assert strongest(derived.X) < 4 / 2000**0.5
    assert strongest(features(X)) > 0.9


def test_trees_find_no_trace_of_a_rows_target_in_the_means_of_rare_categories():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2500, size=(6000, 12)).astype(float), (rng.random(6000) < 0.1).astype(int)
    _, derived = derive(Sample(X, y, None, 2, 0, tuple(range(12))), ["means"], ())
    trees, _ = boost(derived.take(np.arange(3000)), BoostingSettings(rounds=50))
    scores = trees.scores(np.asfortranarray(derived.X[3000:]))
    assert roc_auc_score(y[3000:], scores.ravel()) < 0.6


def test_neighbours_means_are_those_of_the_map():
    rng = np.random.default_rng(0)
    X, new = rng.random((400, 3)), rng.random((50, 3))
    y = np.sin(9 * X[:, 0]) * np.sin(9 * X[:, 2])
    on_map = neighbour_means(Sample(X, y, None, 0, 0), [0, 1, 2])[0]
    scale = np.diff(np.quantile(X, [0.1, 0.9], axis=0), axis=0)
    for column, size in enumerate(SIZES):
        reference = KNeighborsRegressor(size).fit((X / scale)[:, ::2], y - y.mean())
        np.testing.assert_allclose(on_map.values[:, column], reference.predict(None))
        np.testing.assert_allclose(
            written(on_map.block, new)[:, column], reference.predict((new / scale)[:, ::2])
        )


def test_word_scores_are_a_ridge_regression_on_tf_idf():
    rng = np.random.default_rng(0)
    present = rng.random((600, 30)) < np.linspace(0.05, 0.5, 30)
    y = present @ rng.normal(size=30)
    codes = np.sort(np.where(present, np.arange(30.0), np.nan))
    block = word_scores(Sample(codes, y, None, 0, 0), WordColumns(0, 30, 30)).block
    tfidf = TfidfTransformer().fit_transform(present.astype(float))
    expected = Ridge(PENALTY, fit_intercept=False).fit(tfidf, y - y.mean()).predict(tfidf)
    np.testing.assert_allclose(written(block, codes)[:, 0], expected, atol=0.05 * y.std())
    assert written(block, np.full((1, 30), np.nan)) == 0


def hidden_in(kind, rng):
    """A matrix, its columns of categories, and a target that only this kind of column lays bare."""
    if kind == "arithmetic":
        X = rng.uniform(1, 9, (3000, 4))
        return X, [], X[:, 1] * X[:, 3]
    if kind == "crosses":
        X = rng.integers(10, size=(3000, 3))
        return X.astype(float), [0, 1, 2], rng.normal(size=(10, 10))[X[:, 0], X[:, 2]]
    # Codes that were read as numbers.
    X = rng.integers(150, size=(3000, 2))
    return X * 1000.0, [], rng.normal(size=150)[X[:, 1]]


@pytest.mark.parametrize("kind", ["means", "crosses", "arithmetic"])
def test_a_linear_model_finds_what_derived_columns_lay_bare(kind):
    X, categorical, y = hidden_in(kind, np.random.default_rng(0))

    def error(kinds):
        recipe = Recipe("ridge", {}, [{}], derive=kinds)
        fit = fit_recipe(recipe, X[:2500], y[:2500], np.ones(2500), 0, categorical, 0)
        return np.std(fit.predict(X[2500:])[0, :, 0] - y[2500:])

    assert error((kind,)) < 0.25 * error(())


def test_a_smooth_number_is_not_taken_for_a_code():
    rng = np.random.default_rng(0)
    X = rng.integers(300, size=(5000, 1)).astype(float)
    assert not Tabulator(Sample(X, np.sin(X[:, 0] / 20), None, 0, 0)).acts_as_codes(0)


@pytest.mark.parametrize(
    ("target", "skewed", "logged"), [("auto", True, True), ("auto", False, False), ("log", False, True)]
)
def test_a_skewed_target_is_fitted_on_a_log_scale(target, skewed, logged):
    X = np.random.default_rng(0).random((200, 1))
    y = np.expm1(X[:, 0] * (8 if skewed else 1))
    fit = fit_recipe(Recipe("ridge", {"alpha": 1e-9}, [{}], target=target), X, y, np.ones(200), 0, [], 0)
    assert np.allclose(fit.predict(X)[0, :, 0], y) == logged
