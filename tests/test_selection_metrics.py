"""The metric chooses the loss, the scale and the decision, and no single model beats the blend."""

from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit, softmax
from sklearn import metrics

from secateur import InputError, select_weights
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels, narrow
from secateur.scoring.metrics import METRICS, Goal, metrics_for
from secateur.scoring.uncertainty import Answers, Contest, proven_lead
from secateur.selection.posing import least_scale, pose
from secateur.selection.predictions import Predictions
from secateur.selection.problem import RowLinks
from secateur.selection.selector import Selector

DISTORTIONS = {
    "class weights": lambda z: expit(z + 2),
    "timid": lambda z: expit(z / 10),
    "bold": lambda z: expit(6 * z),
    "logits": lambda z: z,
    "margins": lambda z: 40 * z + 100,
    "ranks": stats.rankdata,
    "shares of ranks": lambda z: stats.rankdata(z) / len(z),
}


def amounts(seed, rows=300, models=7):
    """Skewed values. Some models aim at their mean, and some at their median."""
    random = np.random.default_rng(seed)
    level = random.normal(3, 1, rows)
    guesses = level[:, None] + random.normal(size=(rows, models)) * random.uniform(0.2, 0.6, models)
    return np.exp(guesses + np.linspace(-0.2, 0.6, models)), np.exp(level + random.normal(size=rows))


def log_odds(seed, rows=1500):
    """Of two good models and three poor ones, each calibrated. A fifth of the rows are positive."""
    random = np.random.default_rng(seed)
    y, noise = random.random(rows) < 0.2, np.array([0.6, 0.7, 1.5, 1.5, 2])
    evidence = (
        y[:, None] - 0.5 + noise * (0.8 * random.normal(size=(rows, 1)) + 0.6 * random.normal(size=(rows, 5)))
    )
    return evidence / noise**2 + logit(0.2), y.astype(int)


def distorted(kind, seed):
    z, y = log_odds(seed)
    return np.column_stack([*map(DISTORTIONS[kind], z[:, :2].T), expit(z[:, 2:])]), y


def least_absolute_error(values, y):
    """By linear programming, in its dual form."""
    rows, models = values.shape
    residuals = np.column_stack([-(values - y[:, None]).T, np.ones(models)])
    bounds = [(-1, 1)] * rows + [(None, None)]
    return -optimize.linprog(-np.eye(rows + 1)[-1], residuals, np.zeros(models), bounds=bounds).fun / rows


@pytest.mark.parametrize("seed", range(4))
def test_mae_weights_reach_the_linear_programs_optimum(seed):
    values, y = amounts(seed, models=30 if seed else 7)
    selection = select_weights(values, y, metric="mae", ridge=0, prune=False)
    least = least_absolute_error(values, y)
    assert metrics.mean_absolute_error(y, selection.predict(values)) == pytest.approx(least, rel=1e-3)
    assert selection.gap < 1e-6 * selection.objective


def test_mae_with_a_graph_and_weights_agrees_with_clarabel():
    values, y = amounts(0, rows=80)
    options = {"metric": "mae", "lam": 2, "prune": False, "sample_weight": np.arange(80) % 3}
    ours, literal = (
        select_weights(values, y, np.log(values[:, :2]), solver=solver, **options)
        for solver in ("active-set", "clarabel")
    )
    np.testing.assert_allclose(ours.weights, literal.weights, atol=1e-3)


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("seed", range(2))
def test_mae_under_a_limit_comes_close_to_the_best_subset(size, seed):
    values, y = amounts(seed, rows=150, models=6)
    best = min(least_absolute_error(values[:, subset], y) for subset in combinations(range(6), size))
    for limit in ({"max_models": size}, {"max_cost": size, "costs": np.ones(6)}):
        selection = select_weights(values, y, metric="mae", prune=False, **limit)
        assert len(selection.members) <= size
        assert metrics.mean_absolute_error(y, selection.predict(values)) < 1.01 * best


def test_rmsle_weights_the_logarithms():
    values, y = amounts(0)
    selection, of_logs = (
        select_weights(values, y, metric="rmsle"),
        select_weights(np.log1p(values), np.log1p(y)),
    )
    np.testing.assert_allclose(selection.predict(values), np.expm1(of_logs.predict(np.log1p(values))))


@pytest.mark.parametrize("metric", ["rmse", "mae", "rmsle"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_wild_prediction_costs_only_its_own_model(metric, dtype):
    values, y = amounts(0)
    wild = np.column_stack([np.where(np.arange(300) == 5, 1e30, 10 * values[:, 0]), values]).astype(dtype)
    expected = select_weights(values, y, metric=metric).weights
    np.testing.assert_allclose(select_weights(wild, y, metric=metric).weights[1:], expected, atol=0.03)


def test_a_wild_label_does_not_move_the_mae_weights():
    values, y = amounts(0)
    expected = select_weights(values, y, metric="mae").weights
    y[y.argmax()] = 1e30
    np.testing.assert_allclose(select_weights(values, y, metric="mae").weights, expected, atol=0.01)


def assert_no_single_model_is_better(metric, values, y, new, new_y, singles=np.asarray, **options):
    """On new rows, against the model that was best on the old."""
    selection = select_weights(values, y, metric=metric.name, **options)
    classes = len(selection.classes)
    labels, new_labels = (Labels.of(each.astype(float), None, classes) for each in (y, new_y))
    old_singles, new_singles = (np.atleast_3d(singles(each)).transpose(1, 0, 2) for each in (values, new))
    best = np.argmin([metric.loss(labels, each) for each in old_singles])
    single = Answers.of(new_singles[best], metric.rule(labels, old_singles[best]))
    blend = Answers.of(narrow(selection.predict(new).reshape(len(new), -1)), selection.decision)
    assert proven_lead(Contest(metric, new_labels, (single, blend)), 3) <= 0, metric.name


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("kind", DISTORTIONS)
def test_no_single_model_beats_the_blend_of_two_classes(kind, calibrate):
    seed = list(DISTORTIONS).index(kind)
    old, new = distorted(kind, seed), distorted(kind, seed + 100)
    probabilities = kind not in ("logits", "margins", "ranks")
    for metric in metrics_for(2):
        if probabilities or metric.higher_is_better:
            assert_no_single_model_is_better(metric, *old, *new, calibrate=calibrate)


@pytest.mark.parametrize("seed", range(2))
def test_no_single_model_beats_the_blend_of_values(seed):
    for metric in metrics_for(0):
        assert_no_single_model_is_better(metric, *amounts(seed, 1000), *amounts(seed, 1000))


@pytest.mark.parametrize("link", [lambda z: softmax(z + np.array([2, 0, 0]), axis=-1), np.asarray])
def test_more_classes_are_put_on_one_scale_too(link):
    random = np.random.default_rng(0)
    y = random.integers(3, size=3000)
    z = 2 * np.eye(3)[y][:, None] + random.normal(size=(3000, 3, 3)) * np.array([[1.4], [4], [4]])
    values = np.concatenate([link(z[:, :1]), softmax(z[:, 1:] / 8, axis=-1)], axis=1)
    blended = select_weights(values[:1500], y[:1500]).predict(values[1500:])
    assert metrics.log_loss(y[1500:], blended) < 1.03 * metrics.log_loss(
        y[1500:], softmax(z[1500:, 0], axis=1)
    )


@pytest.mark.parametrize("kind", DISTORTIONS)
def test_the_scale_of_good_models_changes_little(kind):
    (z, y), (new_z, new_y) = log_odds(0), log_odds(1)
    honest = metrics.roc_auc_score(new_y, select_weights(expit(z), y, calibrate=False).predict(expit(new_z)))
    blended = select_weights(*distorted(kind, 0), metric="auc", calibrate=False).predict(
        distorted(kind, 1)[0]
    )
    assert metrics.roc_auc_score(new_y, blended) > honest - 0.005


@pytest.mark.parametrize("seed", range(5))
def test_true_probabilities_are_blended_as_they_are(seed):
    z, y = log_odds(seed)
    selection = select_weights(expit(z), y, metric="auc", calibrate=False)
    np.testing.assert_allclose(selection.predict(expit(z)), expit(z) @ selection.weights)


@pytest.mark.parametrize(("models", "metric"), [(1, "auc"), (5, "error"), (5, "log_loss")])
@pytest.mark.parametrize("seed", range(3))
def test_without_calibration_probabilities_keep_their_scale(models, metric, seed):
    values, y = distorted("class weights", seed)
    selection = select_weights(values[:, :models], y, metric=metric, calibrate=False)
    np.testing.assert_allclose(selection.predict(values[:, :models]), values[:, :models] @ selection.weights)


def test_a_model_with_the_least_error_wins_whatever_its_squared_error():
    random = np.random.default_rng(0)
    y = random.integers(2, size=2000)
    # The second is sure and right on 70% of the rows, and guesses the rest. The first is only just right.
    unsure = 0.5 + (y - 0.5) * random.choice([0.02, -0.98], 2000, p=[0.95, 0.05])
    partly = np.where(random.random(2000) < 0.7, y, random.choice([0.3, 0.7], 2000))
    values = np.column_stack([unsure, partly])
    assert np.mean(select_weights(values, y, calibrate=False).classify(values) != y) < 0.06


def test_a_drifting_series_spreads_its_weights_and_a_steady_one_does_not():
    def weights(values, y, ordered):
        labels, metric = Labels.of(y, None, 0), METRICS["rmse"]
        scale = least_scale(Predictions.of(values[:, :, None]), labels, metric)
        selector = Selector(*pose(scale, metric, "squared", RowLinks(period, ordered), False), metric)
        return selector.choose(selector.grid([])).weights

    random, period = np.random.default_rng(0), np.arange(300) // 100
    y = random.normal(size=300)
    steady = y[:, None] + random.normal(size=(300, 12))
    np.testing.assert_allclose(weights(steady, y, True), weights(steady, y, False))
    # The models are equally good and share a change of level, so even weights are best for the next period.
    drifting = steady + (random.normal(size=(3, 12)) + np.array([[3], [-3], [3]]))[period]
    in_order, shuffled = (np.square(weights(drifting, y, ordered)).sum() for ordered in (True, False))
    assert in_order < 0.5 * shuffled


def test_two_columns_of_logits_count_by_their_difference():
    z, y = log_odds(0)
    common = np.random.default_rng(0).normal(0, 5, z.shape)
    pairs = np.stack([common, common + z], axis=2)
    np.testing.assert_allclose(select_weights(pairs, y).predict(pairs)[:, 1], select_weights(z, y).predict(z))


def test_ranks_are_shares_of_their_own_rows():
    values, y = distorted("ranks", 0)
    selection, half = select_weights(values, y), values[::2].copy()
    with pytest.raises(InputError, match="must rank the 750 new rows"):
        selection.predict(half)
    half[:, :2] = stats.rankdata(half[:, :2], axis=0)
    np.testing.assert_allclose(selection.predict(half), selection.predict(values)[::2], atol=0.06)


def test_numbers_that_are_no_predictions_are_left_out_and_a_stray_one_is_named():
    z, y = log_odds(0)
    order = y.argsort()
    with pytest.warns(UserWarning, match="follow the target: model 5"):
        assert not select_weights(np.column_stack([expit(z[order]), 3 * np.arange(1500)]), y[order]).weights[
            5
        ]
    values = expit(z)
    values[19, 2] = 7.36
    with pytest.raises(InputError, match=r"model 2 has 7\.36 in row 20"):
        select_weights(values, y)


def test_predictions_of_the_other_class_are_refused():
    z, y = log_odds(0)
    words = np.array(["stay", "churn"])[y]
    with pytest.raises(InputError, match=r"classes=\['stay', 'churn'\]"):
        select_weights(expit(z), words)
    assert select_weights(expit(z), words, classes=["stay", "churn"]).weights[0] > 0.3


@pytest.mark.parametrize("kind", ["class weights", "timid", "logits"])
@pytest.mark.parametrize("calibrate", [False, True])
def test_a_miss_cost_gives_nearly_the_cheapest_threshold(kind, calibrate):
    selection = select_weights(*distorted(kind, 0), miss_cost=5, calibrate=calibrate)
    new, y = (
        np.concatenate(parts) for parts in zip(*(distorted(kind, seed) for seed in range(1, 5)), strict=True)
    )
    alarms, hits, _ = metrics.roc_curve(y, selection.predict(new))
    cheapest = np.min(alarms * (y == 0).sum() + 5 * (1 - hits) * y.sum())
    _, false_alarms, misses, _ = metrics.confusion_matrix(y, selection.classify(new)).ravel()
    assert false_alarms + 5 * misses < 1.06 * cheapest


def test_cost_mae_and_rmsle_match_scikit_learn():
    values, y = amounts(0)
    weight = np.random.default_rng(0).random(300)
    expected = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "rmsle": metrics.root_mean_squared_log_error,
    }
    for name, score in expected.items():
        ours = METRICS[name].score(Labels.of(y, weight, 0), values[:, :1])
        assert ours == pytest.approx(score(y, values[:, 0], sample_weight=weight))
    labels, p = Labels.of((y > 20).astype(float), weight, 2), expit(np.log(values[:, :1] / 20))
    counts = metrics.confusion_matrix(labels.y, p[:, 0] > 0.3, sample_weight=weight, normalize="all")
    cost = Goal(miss_cost=4).resolve(labels).score(labels, p, Decision(0.3))
    assert cost == pytest.approx(counts[0, 1] + 4 * counts[1, 0])


def test_a_rare_class_is_found_by_default():
    random = np.random.default_rng(0)
    y = (random.random(4000) < 0.03).astype(int)
    values = expit(y[:, None] - 0.5 + random.normal(size=(4000, 2)) + logit(0.03))
    assert values.max() < 0.6
    assert metrics.recall_score(y, select_weights(values, y).classify(values)) > 0.6
