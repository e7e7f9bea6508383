"""What sharing saves in training the `full` pool on Phoneme, measured on one fold and one thread."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import ROOT, Row, faster, timed
from secateur.config.loading import read_pool
from secateur.pool.fitting import fit_recipe
from secateur.pool.spec import Recipe

# (share of rows to train on, share to predict): how many such fits 5 folds need, the shipped model included.
ORDINARY = {(0.64, 0.16): 25, (0.8, 0.2): 10}
SHARED = {(0.6, 0.4): 10, (0.8, 0.2): 5}


def fit_all(recipes: list[Recipe], table: np.ndarray, shares: tuple[float, float]) -> float:
    train, test, _ = np.split(table, (np.cumsum(shares) * len(table)).astype(int))
    sample = (train[:, :-1], train[:, -1], np.ones(len(train)), 2, [], 0)
    return timed(lambda: [fit_recipe(recipe, *sample).predict(test[:, :-1]) for recipe in recipes])[0]


def run() -> Iterator[Row]:
    table = np.random.default_rng(0).permutation(pd.read_csv(ROOT / "data/phoneme.csv.gz").to_numpy(float))
    recipes = read_pool("full", ROOT)
    apart = [recipe.only([member]) for recipe in recipes for member in range(len(recipe.variants))]
    fit_all(recipes, table[:50], (0.8, 0.2))
    with threadpool_limits(1):
        together = {shares: fit_all(recipes, table, shares) for shares in ORDINARY | SHARED}
        separate = fit_all(apart, table, (0.8, 0.2))
    ordinary, ours = (sum(n * together[s] for s, n in plan.items()) for plan in (ORDINARY, SHARED))
    gain = separate / together[0.8, 0.2]
    yield faster(f"Shared fits: {len(apart)} models on one fold", together[0.8, 0.2], "apart", separate)
    yield faster("Shared folds: 15 fits of the pool", ours, "35 fits", ordinary)
    yield faster("Training `full`, from those two", ours, "nested CV, apart", ordinary * gain, "4x")
