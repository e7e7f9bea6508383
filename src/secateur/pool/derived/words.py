"""Free text as the scores of a ridge regression on its words' TF-IDF."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from secateur.model.words import WordScores
from secateur.pool.derived.extension import Extension, leading_targets
from secateur.pool.sample import Sample
from secateur.tables.schema import WordColumns

FOLDS, CLASSES, PENALTY = 10, 32, 2.0
# From so many rows on, half as many folds do as well.
MANY_ROWS = 5000


def word_scores(sample: Sample, text: WordColumns) -> Extension:
    codes, count = sample.X[:, text.start : text.stop], len(sample.y)
    rows, places = np.nonzero(codes >= 0)
    words = codes[rows, places].astype(int)
    seen = np.bincount(words, minlength=text.words)
    rarity = np.where(seen > 0, 1 + np.log((1 + count) / (1 + seen)), 0)
    lengths = np.sqrt(np.bincount(rows, rarity[words] ** 2, count))
    tfidf = sparse.csr_array((rarity[words] / lengths[rows], (rows, words)), (count, text.words))
    targets = leading_targets(sample, CLASSES)

    def coefficients(chosen: np.ndarray) -> np.ndarray:
        ridge = Ridge(PENALTY, fit_intercept=False, solver="lsqr", tol=1e-3)
        ridge.fit(tfidf[chosen], targets[chosen], None if sample.weight is None else sample.weight[chosen])
        return ridge.coef_.reshape(-1, text.words).T

    fold = np.random.default_rng(sample.seed).permutation(count) % (
        FOLDS if count < MANY_ROWS else FOLDS // 2
    )
    own, fits = np.empty_like(targets), []
    for held in np.unique(fold):
        fits.append(coefficients(fold != held))
        own[fold == held] = tfidf[fold == held] @ fits[-1]
    return Extension(
        WordScores(text.start, text.stop, rarity**2, rarity[:, None] * np.mean(fits, axis=0)), own
    )
