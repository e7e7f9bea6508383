from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from secateur import InputError, select_weights
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels, narrow
from secateur.scoring.metrics import METRICS
from secateur.selection import baselines


def pool(rows=400, models=12, seed=0):
    random = np.random.default_rng(seed)
    truth = random.normal(0, 2, rows)
    scores = truth[:, None] + random.normal(size=(rows, models)) * np.linspace(1, 3, models)
    return 1 / (1 + np.exp(-scores)), (truth + random.logistic(size=rows) > 0).astype(int)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (3, 11), (-1, 1)])
def test_the_spelling_of_labels_changes_nothing(labels):
    values, y = pool()
    selection = select_weights(values, np.array(labels)[y])
    assert tuple(selection.classes) == labels
    np.testing.assert_allclose(selection.predict(values), select_weights(values, y).predict(values))


def test_duplicate_members_change_nothing():
    values, y = pool()
    doubled = np.hstack([values, values[:, :5]])
    plain, selection = select_weights(values, y), select_weights(doubled, y)
    assert len(selection.members) == len(plain.members)
    np.testing.assert_allclose(selection.predict(doubled), plain.predict(values), atol=1e-6)


def test_a_pool_of_one_and_a_pool_no_better_than_chance():
    values, y = pool()
    assert select_weights(values[:, :1], y).weights.tolist() == [1]
    noise = np.random.default_rng(1).random(values.shape)
    assert metrics.log_loss(y, select_weights(noise, y).predict(noise)) == pytest.approx(np.log(2), abs=0.03)


def test_a_member_with_nan_is_named_and_left_out():
    values, y = pool()
    frame = pd.DataFrame(values).add_prefix("m")
    frame.loc[7, "m0"] = np.nan
    with pytest.warns(UserWarning, match="'m0'"):
        selection = select_weights(frame, y)
    expected = select_weights(values[:, 1:], y).predict(values[:, 1:])
    np.testing.assert_allclose(selection.predict(frame.iloc[:, ::-1]), expected, atol=1e-9)


def test_hard_labels_count_as_votes():
    values, y = pool()
    votes, labels = (values > 0.5).astype(int), np.array([3, 11])
    np.testing.assert_allclose(
        select_weights(labels[votes], labels[y]).weights, select_weights(votes, y).weights
    )
    with pytest.raises(InputError, match="hard labels"):
        select_weights(np.array(["no", "yes"])[votes], y)
    with pytest.raises(InputError, match="hard labels"):
        select_weights(votes * 2, np.arange(len(y)) % 3)


@pytest.mark.parametrize("change", [lambda p: np.log(p / (1 - p)), lambda p: p.argsort(0).argsort(0)])
def test_new_predictions_must_be_of_the_kind_fitted_on(change):
    values, y = pool()
    with pytest.raises(InputError, match=r"row \d+.*logits or ranks"):
        select_weights(values, y).predict(change(values))


def test_a_class_with_one_row():
    random = np.random.default_rng(0)
    values, y = random.dirichlet(np.ones(3), (60, 4)), np.r_[2, np.arange(59) % 2]
    blended = select_weights(values, y).predict(values)
    assert blended.shape == (60, 3)
    np.testing.assert_allclose(blended.sum(axis=1), 1)


@pytest.mark.parametrize("seed", range(3))
def test_integer_weights_are_repeated_rows(seed):
    values, y = pool(seed=seed)
    weight = np.random.default_rng(seed).integers(0, 4, len(y))
    weighted = select_weights(values, y, lam=1, sample_weight=weight)
    repeated = select_weights(values.repeat(weight, axis=0), y.repeat(weight), lam=1)
    np.testing.assert_allclose(weighted.weights, repeated.weights, atol=1e-9)
    np.testing.assert_allclose(weighted.predict(values), repeated.predict(values), atol=1e-7)


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_size_cap_comes_close_to_the_best_subset(size, seed):
    values, y = pool(models=7, seed=seed)
    options = {"lam": 1, "ridge": 0, "calibrate": False}
    capped = select_weights(values, y, max_models=size, **options)
    best = min(select_weights(values[:, s], y, **options).objective for s in combinations(range(7), size))
    assert len(capped.members) <= size
    assert capped.objective <= 1.02 * best


def test_members_that_share_a_fit_share_its_cost():
    values, y = pool()
    costs, groups = np.r_[5, 5, 5, np.full(9, 4)], np.r_[0, 0, 0, np.arange(1, 10)]
    assert select_weights(values, y, max_cost=5, costs=costs, cost_groups=groups).members.tolist() == [0, 1]
    assert len(select_weights(values, y, max_cost=5, costs=costs).members) == 1
    with pytest.raises(InputError, match="fastest takes 4"):
        select_weights(values, y, max_cost=1, costs=costs)


def test_calibration_mends_a_timid_pool():
    values, y = pool(rows=4000)
    timid = 0.5 + (values - 0.5) / 2
    plain, calibrated = (
        metrics.log_loss(y[2000:], select_weights(timid[:2000], y[:2000], calibrate=c).predict(timid[2000:]))
        for c in (False, True)
    )
    assert calibrated < 0.9 * plain


def test_greedy_matches_caruanas_procedure():
    values, y = pool(rows=100, models=6)
    chosen, losses = [], []
    for _ in range(25):
        trial = [metrics.log_loss(y, values[:, [*chosen, m]].mean(axis=1)) for m in range(6)]
        chosen.append(np.argmin(trial))
        losses.append(min(trial))
    best = chosen[: np.argmin(losses) + 1]
    weights = baselines.greedy(values[:, :, None], Labels.of(y.astype(float), None, 2))
    np.testing.assert_allclose(weights, np.bincount(best, minlength=6) / len(best))


@pytest.mark.parametrize("classes", [2, 4])
def test_metrics_match_scikit_learn(classes):
    random = np.random.default_rng(classes)
    p, y, w = random.dirichlet(np.ones(classes), 200), random.integers(classes, size=200), random.random(200)
    chosen, binary = p.argmax(axis=1), classes == 2
    expected = {
        "error": metrics.zero_one_loss(y, chosen, sample_weight=w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, chosen, sample_weight=w),
        "f1": metrics.f1_score(y, chosen, average="binary" if binary else "macro", sample_weight=w),
        "auc": metrics.roc_auc_score(y, p[:, 1] if binary else p, multi_class="ovr", sample_weight=w),
        "log_loss": metrics.log_loss(y, p, sample_weight=w),
        "brier": metrics.brier_score_loss(y, p[:, 1] if binary else p, sample_weight=w),
        "average_precision": metrics.average_precision_score(y, p[:, 1] if binary else p, sample_weight=w),
    }
    labels = Labels.of(y.astype(float), w, classes)
    assert {name: METRICS[name].score(labels, narrow(p), Decision()) for name in expected} == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("name", "score"), [("f1", metrics.f1_score), ("balanced_accuracy", metrics.balanced_accuracy_score)]
)
def test_the_threshold_is_the_best_of_all_cuts(name, score):
    values, y = pool(rows=80)
    p = values[:, 0].round(1)
    threshold = METRICS[name].rule(Labels.of(y.astype(float), None, 2), p[:, None]).threshold
    assert score(y, p > threshold) == pytest.approx(max(score(y, p > cut) for cut in np.unique(p)[:-1]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hing"}, "hinge"),
        ({"lam": -1}, "above zero"),
        ({"max_models": 0}, "max_models"),
        ({"X": np.zeros((3, 2))}, "3 of X"),
        ({"metric": "rmse"}, "does not apply"),
        ({"sample_weight": -np.ones(400)}, "negative"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        select_weights(*pool(), **options)
