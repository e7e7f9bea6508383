"""Weights for rows in time order, where a period's rows err together."""

import numpy as np
import pytest

from secateur.scoring.labels import Labels
from secateur.selection.drift import ANCHOR_ERRORS, design_effect, steadied
from secateur.selection.posing import against_drift
from secateur.selection.predictions import Predictions
from secateur.selection.problem import RowLinks, Setting
from secateur.selection.squared import SquaredProblem

PERIOD = np.arange(300) // 100


def problem_of(residuals, ordered=True):
    y = np.random.default_rng(1).normal(size=300)
    predictions = Predictions.of((y[:, None] + residuals)[:, :, None])
    return SquaredProblem(predictions, Labels.of(y, None, 0), RowLinks(PERIOD, ordered))


def test_the_design_effect_counts_the_rows_that_share_an_error():
    assert design_effect(np.array([1.0, -2, 3])[PERIOD, None], PERIOD) == pytest.approx(100)
    assert design_effect(np.random.default_rng(0).normal(size=(40_000, 1)), np.arange(40_000) // 10) == (
        pytest.approx(1, abs=0.1)
    )


@pytest.mark.parametrize("anchored", [True, False])
def test_steadied_predictions_have_the_stated_loss(anchored):
    random = np.random.default_rng(0)
    residuals = random.normal(size=(300, 4)) * [1, 2, 1, 1] + random.normal(size=(3, 4))[PERIOD]
    problem, plain = problem_of(residuals), Setting(np.inf)
    best = residuals @ problem.solve([plain])[0]
    shared, ratio = design_effect(best[:, None], PERIOD), best @ best / (residuals[:, 0] @ residuals[:, 0])
    shared = 1 + (shared - 1) * ratio**2.5 if anchored else shared
    k = anchored * ANCHOR_ERRORS * (shared - 1) / 300
    changed = steadied(problem, plain, np.array([anchored, anchored, False, False]), 3).values[:, :, 0]
    apart = []
    for weights in random.dirichlet(np.ones(4), 5):
        blend = residuals @ weights
        level = blend.reshape(3, 100).mean(axis=1)[PERIOD]
        stated = (blend - level) ** 2 + level**2 / shared + k * (blend - residuals[:, 0]) ** 2
        apart.append(stated.sum() - np.square(changed @ weights - problem.labels.y).sum())
    np.testing.assert_allclose(apart, apart[0], atol=1e-8)


def test_luck_with_the_level_does_not_win_but_a_trend_that_is_followed_does():
    noise, steady = np.random.default_rng(0).normal(size=(300, 2)) * [1, 2], np.array([True, False])

    def second_weight(levels, ordered=True):
        problem = against_drift(problem_of(noise + np.array(levels)[PERIOD], ordered), steady, 3)
        return problem.solve([Setting(np.inf)])[0, 1]

    lucky, following = [[5, 3], [-5, -3], [5, 3]], [[-20, 1], [-20, -2], [-20, 1]]
    assert second_weight(lucky, ordered=False) > 0.9
    assert second_weight(lucky) < 0.4
    assert second_weight(following) > 0.9
