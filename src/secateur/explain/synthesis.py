"""Made-up rows that resemble a table, for reasons to compare a row with.

They are a sample from a Gaussian copula. Each column holds its own evenly spaced quantiles, so its
distribution is right, in an order that gives the columns about the rank correlations that they had.
"""

from collections.abc import Sequence

import numpy as np

from secateur.explain.shapley import order_count
from secateur.explain.subject import InputColumn

# Quantiles and correlations come from at most so many of the table's rows.
SUMMARISED_ROWS = 2048
ORDERING_PASSES = 4


def synthesise(columns: Sequence[InputColumn], X: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """(made-up rows, the columns' places), from a dense matrix."""
    random, count = np.random.default_rng(0), order_count(len(columns))
    X = X[summarised_rows(np.ones(len(X)) if weight is None else weight)]
    made = {column.name: _texts(column, X, count, random) for column in columns if column.kind == "text"}
    if plain := [column for column in columns if column.kind != "text"]:
        # A date goes by its first part, and all its parts come from one day.
        categorical = [at for at, column in enumerate(plain) if column.kind == "category"]
        keys = _with_ordered_levels(X.T[[column.places.start for column in plain]], categorical)
        # Random sums over all rows have the covariance of the columns, without its matrix being formed.
        mixed = _rank_scores(keys) @ random.standard_normal((len(X), count))
        quantiles = (mixed.argsort(axis=1).argsort(axis=1) + 0.5) / count
        for column, key, wanted in zip(plain, keys, quantiles, strict=True):
            made[column.name] = column.cells(X)[key.argsort(kind="stable")[(wanted * len(X)).astype(int)]]
    return np.hstack([np.empty((count, 0)), *(made[column.name] for column in columns)])


def summarised_rows(weight: np.ndarray) -> np.ndarray:
    """Few enough rows, drawn by weight so that they can then be counted equally."""
    if len(weight) <= SUMMARISED_ROWS and np.ptp(weight) == 0:
        return np.arange(len(weight))
    offsets = np.random.default_rng(0).random(SUMMARISED_ROWS)
    marks = (np.arange(SUMMARISED_ROWS) + offsets) / SUMMARISED_ROWS
    totals = np.cumsum(weight)
    return np.searchsorted(totals, marks * totals[-1])


def _rank_scores(keys: np.ndarray) -> np.ndarray:
    """The standardised mid-ranks within each row of `keys`. Gaps rank last."""
    scores = np.empty(keys.shape)
    for key, own in zip(keys, scores, strict=True):
        _, places, counts = np.unique(key, return_inverse=True, return_counts=True)
        own[:] = (np.cumsum(counts) - counts / 2)[places]
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / np.maximum(scores.std(axis=1, keepdims=True), 1e-12)


def _with_ordered_levels(keys: np.ndarray, categorical: Sequence[int]) -> np.ndarray:
    """Renumber categories by their place along the table's first principal component.

    Codes are alphabetical, and would hide that a category goes with another, or with a large number.
    """
    if not categorical:
        return keys
    keys, scores = keys.copy(), _rank_scores(keys)
    levels = {at: np.unique(keys[at], return_inverse=True)[1] for at in categorical}
    component = scores.sum(axis=0)
    for _ in range(ORDERING_PASSES):
        component = (scores @ component) @ scores
        component /= max(component.std(), 1e-12)
        for at, level in levels.items():
            means = np.bincount(level, component) / np.bincount(level)
            keys[at] = means.argsort(kind="stable").argsort()[level]
        scores[categorical] = _rank_scores(keys[categorical])
    return keys


def _texts(column: InputColumn, X: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Texts of the usual lengths, whose words are drawn one by one by how common they are."""
    codes, words = column.cells(X), len(column.levels)
    present = ~np.isnan(codes)
    counts = np.bincount(codes[present].astype(int), minlength=words)
    lengths = np.quantile(present.sum(axis=1), (np.arange(count) + 0.5) / count, method="nearest")
    made = np.full((count, codes.shape[1]), np.nan)
    for row, length in zip(made, random.permutation(lengths), strict=True):
        if length:
            row[:length] = np.sort(random.choice(words, length, replace=False, p=counts / counts.sum()))
    return made
