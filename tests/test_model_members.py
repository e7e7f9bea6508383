"""Members under awkward settings and awkward cells."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier, XGBRegressor

from secateur.model.blend import Blend
from secateur.pool.checks import check_recipes
from secateur.pool.fitting import fit_recipe
from secateur.pool.renames import current_params
from secateur.pool.spec import Recipe
from secateur.scoring.labels import Labels
from secateur.selection.calibration import PENALTIES, calibrated
from secateur.split.preprocessing import Preprocessor

TREES = [{"n_estimators": 30}]
RECIPES = [
    Recipe("ridge", {}, [{}]),
    Recipe("ridge", {}, [{}], "rank"),
    Recipe("ridge", {}, [{}], "none"),
    Recipe("decision_tree", {"min_samples_leaf": 8}, [{}]),
    Recipe("xgboost", {"max_depth": 2}, TREES),
    Recipe("extra_trees", {}, TREES),
    Recipe("knn", {}, [{"n_neighbors": 9, "weights": "uniform"}]),
    Recipe("svm", {}, [{"C": 1}]),
    Recipe("mlp", {"hidden_layer_sizes": [4], "solver": "lbfgs", "alpha": 1.0, "max_iter": 60}, [{}]),
    Recipe("grafting", {}, [{}]),
]


def rows(count, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 3))
    return X, 2 * X[:, 0] + X[:, 1] + random.normal(size=count)


def fitted(recipe, X, y, classes=0):
    return fit_recipe(recipe, X, y, np.ones(len(y)), classes, [], 0)


@pytest.mark.parametrize("cell", [1e12, -1e30, 1e300])
@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: f"{recipe.family}-{recipe.scaling}")
def test_one_huge_cell_spoils_no_member(recipe, cell):
    (X, y), (new, truth) = rows(300, 0), rows(1000, 1)

    def error():
        return np.sqrt(np.mean((fitted(recipe, X, y).predict(new).ravel() - truth) ** 2))

    clean = error()
    new[7, 0] = cell
    in_new_rows = error()
    X[7, 0] = cell
    assert max(in_new_rows, error()) < 1.1 * clean


def test_one_huge_cell_leaves_a_sparse_column_its_scale():
    X = sparse.random(200, 2, 0.5, "csr", random_state=0)
    clean = Preprocessor.fit(X, [], "standard").transform(X)
    X.data[X.data.argmin()] = 1e30
    assert (Preprocessor.fit(X, [], "standard").transform(X) != clean).nnz == 1


@pytest.mark.parametrize(("offset", "unit"), [(1.7e12, 1), (0, 1e-12), (0, 1e40)])
def test_trees_tell_values_apart_at_any_scale(offset, unit):
    X, y = offset + unit * np.arange(40.0)[:, None], np.arange(40) % 2
    np.testing.assert_array_equal(fitted(Recipe("decision_tree", {}, [{}]), X, y, 2).predict(X).ravel(), y)


def test_a_linear_member_follows_a_long_tail_and_a_trend():
    X = np.column_stack([np.random.default_rng(0).lognormal(0, 2, 500), np.arange(500)])
    fit, later = fitted(Recipe("ridge", {"alpha": 1e-9}, [{}]), X, X.sum(axis=1)), X * [2, 1] + [0, 1000]
    np.testing.assert_allclose(fit.predict(later).ravel(), later.sum(axis=1))


def test_an_unseen_or_missing_value_is_neither_of_two_levels():
    X, y = np.arange(100.0)[:, None] % 2, np.arange(100) % 2
    fit = fit_recipe(Recipe("logistic_regression", {}, [{}]), X, y, np.ones(100), 2, [0], 0)
    first, second, unseen, missing = fit.predict(np.array([[0], [1], [-1], [np.nan]])).ravel()
    assert first < 0.1 and second > 0.9
    assert [unseen, missing] == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize(
    ("classes", "params"),
    [
        (2, {"booster": "dart", "rate_drop": 0.5}),
        (3, {"missing": -999, "eta": 0.1}),
        (3, {"num_parallel_tree": 2, "subsample": 0.6, "objective": "multi:softmax"}),
        (2, {"objective": "binary:hinge"}),
        (2, {"booster": "gblinear", "updater": "coord_descent"}),
        (0, {"objective": "count:poisson"}),
        (0, {"objective": "reg:tweedie", "tweedie_variance_power": 1.2}),
    ],
)
def test_xgboosts_stages_are_its_shorter_runs(classes, params):
    X, y = rows(200, 0)
    y = y.argsort().argsort() * classes // 200 if classes else np.exp(y / 3).round()
    X[::5, 0] = params.get("missing", X[::5, 0])
    recipe = Recipe("xgboost", params, [{"n_estimators": n} for n in (2, 6)], "none")
    check_recipes([recipe])
    for variant, ours in zip(recipe.variants, fitted(recipe, X, y, classes).predict(X), strict=True):
        alone = (XGBClassifier if classes else XGBRegressor)(**params, **variant, random_state=0).fit(X, y)
        theirs = alone.predict_proba(X)[:, -ours.shape[1] :] if classes else alone.predict(X)[:, None]
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("params", [{"C": 0.05}, {"alpha": 20}, {"C": 0.05, "penalty": "l2", "n_jobs": 2}])
def test_logistic_regression_takes_the_words_of_any_version(params):
    (X, y), recipe = rows(100, 0), Recipe("logistic_regression", {**params, "tol": 1e-9}, [{}], "none")
    check_recipes([recipe])
    layer = fitted(recipe, X, y > 0, 2).shape
    weights = layer.weights[0].ravel()
    # At the optimum, the penalty's pull balances the residuals.
    residuals = (y > 0) - 1 / (1 + np.exp(-(X @ weights + layer.biases[0])))
    np.testing.assert_allclose(X.T @ residuals, 20 * weights, atol=1e-3)


def test_c_becomes_alpha_where_scikit_learn_has_that():
    def __init__(self, alpha=1.0, C="deprecated"): ...

    later = type(
        "LogisticRegression", (), {"__module__": LogisticRegression.__module__, "__init__": __init__}
    )
    assert current_params(later, {"C": 4, "penalty": "l1"}) == {"alpha": 0.25, "l1_ratio": 1}
    assert current_params(later, {"penalty": None}) == {"alpha": 0}


@pytest.mark.parametrize("classes", [3, 40])
def test_calibration_reaches_its_optimum_however_many_classes(classes):
    random = np.random.default_rng(0)
    y = random.choice(classes, 300, p=random.dirichlet(np.ones(classes)))
    odds = np.exp(random.normal(size=(300, 2, classes)) + 2 * np.eye(classes)[y, None])
    members, penalty = (
        odds / odds.sum(axis=2, keepdims=True),
        np.repeat(list(PENALTIES.values()), [1, 1, 1, 2, 2, classes]),
    )

    def objective(point):
        blended = Blend([0.5, 0.5], False, list(point[:7]), list(point[7:]))(members)
        return penalty @ (point - np.eye(len(point))[0]) ** 2 - np.log(blended[np.arange(300), y]).sum()

    blend = calibrated(Blend([0.5, 0.5]), members, Labels(y, np.ones(300), classes))
    found = np.array(blend.coefficients + blend.bias)
    assert objective(found) - minimize(objective, found, options={"maxiter": 5}).fun < 0.01
