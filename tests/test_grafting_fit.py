from dataclasses import replace
from itertools import combinations, combinations_with_replacement

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import Lasso, LogisticRegression

from secateur import InputError
from secateur.grafting import search
from secateur.grafting.bayes_point import fit_bayes_point
from secateur.grafting.fit import fit_formula
from secateur.grafting.path import choose_lam
from secateur.grafting.settings import Settings


def sample(seed, rows=300, columns=5, density=1.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) * (random.random((rows, columns)) < density)
    X[:, :3] = random.normal(0.3, size=(rows, 3)) * (random.random((rows, 3)) < max(density, 0.3))
    signal = X[:, 0] - 2 * X[:, 1] * X[:, 2] + X[:, -1] + random.logistic(size=rows)
    return X, (signal > 0).astype(int), signal


def all_terms(columns, degree, powers=True):
    choose = combinations_with_replacement if powers else combinations
    return [term for size in range(1, degree + 1) for term in choose(range(columns), size)]


def expand(X, terms):
    return np.array([X[:, term].prod(axis=1) for term in terms]).reshape(len(terms), len(X)).T


def objective(scores, coefficients, y, lam, weights=None):
    return (
        np.average(np.logaddexp(0, (1 - 2 * y) * scores), weights=weights) + lam * np.abs(coefficients).sum()
    )


def reached(formula, X, y, lam, weights=None):
    return objective(formula.scores(X)[:, 0], formula.coefficients, y, lam, weights)


def liblinear(values, y, lam, weights=None, tol=1e-7):
    total = len(y) if weights is None else weights.sum()
    # liblinear penalises the intercept; the large scaling makes that negligible.
    model = LogisticRegression(
        l1_ratio=1, C=1 / (lam * total), solver="liblinear", tol=tol, intercept_scaling=1000, random_state=0
    ).fit(sparse.csr_array(values), y, weights)
    return objective(model.decision_function(values), model.coef_, y, lam, weights)


@pytest.mark.parametrize("seed", range(18))
def test_batch_reaches_liblinears_objective(seed):
    random = np.random.default_rng(seed)
    degree, powers, standardize = 1 + seed % 3, bool(seed % 2), bool(random.integers(2))
    X, y, _ = sample(seed, rows=random.integers(40, 400), columns=random.integers(3, 8))
    lam, weights = 10 ** random.uniform(-3, -1.3), random.uniform(0.1, 3, len(y))
    formula = fit_formula(X, y, 2, lam, Settings(degree, powers, standardize), weights)
    terms = all_terms(X.shape[1], degree, powers)
    values = expand((X - formula.centre) / formula.scale, terms)
    assert set(formula.terms) <= set(terms)
    assert reached(formula, X, y, lam, weights) == pytest.approx(liblinear(values, y, lam, weights), rel=1e-6)


@pytest.mark.parametrize(("degree", "columns"), [(2, 90), (3, 45)])
@pytest.mark.parametrize("standardize", [False, True])
def test_sparse_storage_reaches_liblinears_objective(degree, columns, standardize):
    X, y, _ = sample(1, 400, columns, density=0.01)
    if columns > 50:
        X[:, 4] = np.linspace(1, 2, len(X))
    formula = fit_formula(sparse.csr_array(X), y, 2, 1e-3, Settings(degree, standardize=standardize))
    values = expand((X - formula.centre) / formula.scale, all_terms(columns, degree))
    assert reached(formula, X, y, 1e-3) == pytest.approx(liblinear(values, y, 1e-3), rel=1e-6)


def test_batch_reaches_liblinears_objective_on_ijcnn1(shared_data):
    X, y = load_svmlight_file(shared_data / "ijcnn1" / "ijcnn1.trn.bz2")
    y = (y > 0).astype(int)
    formula = fit_formula(X, y, 2, 1e-4, Settings(standardize=False))
    expected = liblinear(expand(np.asfortranarray(X.toarray()), all_terms(22, 2)), y, 1e-4, tol=2e-5)
    assert reached(formula, X, y, 1e-4) == pytest.approx(expected, rel=1e-6)


def hard_table(kind):
    X, y, _ = sample(2, rows=6000 if kind in ("heavy tails", "rare levels") else 200)
    random = np.random.default_rng(0)
    if kind == "heavy tails":
        X = X * np.exp(1.5 * random.normal(size=X.shape))
    elif kind == "rare levels":
        X = np.c_[X, np.eye(30)[np.minimum(random.geometric(0.3, len(X)), 29)]]
    elif kind == "copies and constants":
        X = np.c_[X, X[:, :2], np.ones(len(X)), np.zeros(len(X))]
    elif kind == "separable":
        y = (X[:, 0] > 0).astype(int)
    elif kind == "far from zero":
        X = X * [1, 10, 100, 0.1, 1] + 50
    elif kind == "wide":
        X, y = np.c_[X, random.normal(size=(len(X), 30))][:25], y[:25]
    return X, y


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    "kind", ["heavy tails", "rare levels", "copies and constants", "separable", "far from zero", "wide"]
)
def test_reported_violation_is_true_and_small_on_hard_tables(kind, standardize):
    (X, y), lam = hard_table(kind), 1e-4
    formula = fit_formula(X, y, 2, lam, Settings(standardize=standardize))
    terms = all_terms(X.shape[1], 2)
    residual = (formula.predict(X)[:, 1] - y) / len(y)
    gradient = residual @ expand((X - formula.centre) / formula.scale, terms)
    signs = np.zeros(len(terms))
    signs[[terms.index(term) for term in formula.terms]] = np.sign(formula.coefficients[0])
    breaches = np.where(signs == 0, np.abs(gradient) - lam, np.abs(gradient + lam * signs))
    assert formula.violation == pytest.approx(max(breaches.max(), abs(residual.sum())), abs=1e-8)
    assert formula.violation < 0.02 * lam


@pytest.mark.parametrize("seed", range(4))
def test_regression_reaches_the_lasso(seed):
    X, _, y = sample(seed, rows=3000 if seed else 100)
    weights, terms = np.random.default_rng(seed).uniform(0, 2, len(y)), all_terms(5, 3)
    formula = fit_formula(X, y, 0, 0.02, Settings(degree=3, standardize=False), weights)
    lasso = Lasso(alpha=0.02, tol=1e-12, max_iter=100_000).fit(expand(X, terms), y, weights)
    ours, theirs = (
        np.average((fitted - y) ** 2, weights=weights) / 2 + 0.02 * np.abs(coefficients).sum()
        for fitted, coefficients in [
            (formula.predict(X)[:, 0], formula.coefficients),
            (lasso.predict(expand(X, terms)), lasso.coef_),
        ]
    )
    assert ours == pytest.approx(theirs, rel=1e-6)


def paper_order(columns, degree, powers):
    """The paper's numbering: combi(i) = {i mod n} joined with combi(i div n - 1), without repeats."""

    def combi(i):
        return [i] if i < columns else [i % columns, *combi(i // columns - 1)]

    products = map(combi, range(sum(columns**size for size in range(1, degree + 1))))
    return list(dict.fromkeys(tuple(sorted(factors if powers else set(factors))) for factors in products))


def refit(X, y, lam, terms):
    """Minimise over weights split into positive and negative parts, which makes the penalty smooth."""
    values = np.c_[np.ones(len(y)), expand(X, terms)]
    values, penalty = np.c_[values, -values], np.tile([0] + [lam] * len(terms), 2)

    def value_and_gradient(parts):
        scores = values @ parts
        return objective(scores, 0, y, 0) + penalty @ parts, values.T @ (expit(scores) - y) / len(y) + penalty

    options = {"ftol": 0, "gtol": 1e-10}
    bounds = [(0, None)] * len(penalty)
    parts = minimize(value_and_gradient, 0 * penalty, jac=True, bounds=bounds, options=options).x
    weights = np.subtract(*parts.reshape(2, -1))[1:]
    return [term for term, weight in zip(terms, weights, strict=True) if abs(weight) > 1e-7], values @ parts


def plain_online(X, y, lam, candidates, terms=()):
    terms, scores = refit(X, y, lam, list(terms))
    for candidate in candidates:
        if abs(np.mean((expit(scores) - y) * X[:, candidate].prod(axis=1))) > lam:
            terms, scores = refit(X, y, lam, [*terms, candidate])
    return terms, scores


@pytest.mark.parametrize("seed", range(8))
def test_online_matches_one_candidate_at_a_time(seed):
    degree, powers, solver = 2 + seed % 2, seed % 4 < 2, "cg" if seed == 4 else "newton"
    (X, y, _), lam = (sample(seed, 400, 60, 0.01), 3e-3) if seed == 6 else (sample(seed), 0.015)
    formula = fit_formula(X, y, 2, lam, Settings(degree, powers, False, "online", solver))
    terms, scores = plain_online(X, y, lam, paper_order(X.shape[1], degree, powers))
    assert list(formula.terms) == terms
    np.testing.assert_allclose(formula.scores(X)[:, 0], scores, atol=2e-3)


def test_online_tests_only_the_candidates_that_new_columns_bring():
    (X, y, _), settings = sample(3, columns=6), Settings(standardize=False, mode="online")
    start = fit_formula(X[:, :4], y, 2, 0.01, settings)
    grown = fit_formula(X, y, 2, 0.01, settings, start=start)
    terms, _ = plain_online(X, y, 0.01, [term for term in all_terms(6, 2) if term[-1] >= 4], start.terms)
    assert set(grown.terms) == set(terms) and (5,) in terms


def test_a_start_that_gets_rows_wildly_wrong_still_converges():
    X, y = np.eye(40)[:, :3], np.arange(40) % 2
    weights = np.r_[1e-4, np.ones(39)]
    best = fit_formula(X, y, 2, 1e-6, sample_weight=weights)
    start = replace(best, coefficients=np.array([[300.0, *best.coefficients[0, 1:]]]))
    again = fit_formula(X, y, 2, 1e-6, sample_weight=weights, start=start)
    assert reached(again, X, y, 1e-6, weights) == pytest.approx(reached(best, X, y, 1e-6, weights), rel=1e-6)


def test_conjugate_gradient_reaches_the_optimum_and_the_perceptron_comes_near():
    X, y, _ = sample(0, rows=1000)
    newton, cg, perceptron = (
        reached(fit_formula(X, y, 2, 0.005, Settings(solver=solver)), X, y, 0.005)
        for solver in ("newton", "cg", "perceptron")
    )
    assert cg == pytest.approx(newton, rel=1e-6)
    assert newton < perceptron < 1.1 * newton


def test_each_class_is_fitted_against_the_rest():
    X, _, signal = sample(0)
    y = np.digitize(signal, [-1, 1])
    y[0] = 4
    formula = fit_formula(X, y, 5, 0.01)
    np.testing.assert_allclose(formula.scores(X)[:, [2]], fit_formula(X, y == 2, 2, 0.01).scores(X))
    np.testing.assert_allclose(formula.predict(X).sum(axis=1), 1)
    assert 0 < formula.predict(X)[:, 3].max() < 1e-3


@pytest.mark.parametrize("mode", ["batch", "online"])
@pytest.mark.parametrize("classes", [2, 3])
def test_max_terms_caps_the_formula(mode, classes):
    X, _, signal = sample(0, rows=1000, columns=8)
    y = np.digitize(signal, [-1, 1][: classes - 1])
    formula = fit_formula(X, y, classes, 1e-4, Settings(mode=mode, max_terms=3))
    assert formula.size == 3
    assert mode == "online" or formula.terms == ((0,), (7,), (1, 2))


def test_scaling_leaves_flags_alone_and_keeps_zeros_zero():
    X = np.array([[1, 0, 1, 7], [1, 0, 2, 7], [0, 0, 3, 7], [1, 5, 6, 7]])
    formula = fit_formula(X, [0, 1, 0, 1], 2, 0.01)
    np.testing.assert_allclose(formula.centre, [0, 0, 3, 7])
    np.testing.assert_allclose(formula.scale, [1, 5, X[:, 2].std(), 1])


@pytest.mark.parametrize("mode", ["batch", "online"])
def test_the_path_stops_early_at_a_good_lam(mode):
    X, y, _ = sample(0, rows=1200, columns=12)
    errors, settings = [], Settings(mode=mode)

    def score(probabilities):
        errors.append(np.mean(probabilities.argmax(axis=1) != y[400:]))
        return errors[-1]

    lam, formula = choose_lam(X[:400], y[:400], X[400:], y[400:], 2, settings, score)
    assert len(errors) < 10
    assert min(errors) == pytest.approx(score(formula.predict(X[400:])), abs=0.003)
    direct = fit_formula(X[:400], y[:400], 2, lam, settings)
    np.testing.assert_allclose(formula.predict(X), direct.predict(X), atol=1e-3)


def test_heavy_tails_do_not_end_the_path_before_it_learns():
    X = np.random.default_rng(0).standard_cauchy((4000, 20))
    y = np.tanh(X[:, :6]).sum(axis=1) > 0
    _, formula = choose_lam(X[:3000], y[:3000], X[3000:], y[3000:], 2)
    assert np.mean(formula.predict(X[3000:]).argmax(axis=1) != y[3000:]) < 0.35


def test_a_flat_score_does_not_end_the_path():
    X, y, _ = sample(0, rows=600)
    data = (X[:400], y[:400], X[400:], y[400:], 2)
    assert choose_lam(*data, score=lambda _: 0.0)[0] == choose_lam(*data)[0]


@pytest.mark.parametrize("classes", [0, 1, 2, 3])
def test_nothing_to_learn_gives_a_constant(classes):
    X, y = sample(0)[0], np.zeros(300)
    _, formula = choose_lam(X, y, X, y, classes)
    assert formula.size == 0
    np.testing.assert_allclose(formula.predict(X)[:, 0], 1 if classes else 0, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_bayes_point_is_about_as_good_as_logistic_regression(classes):
    random = np.random.default_rng(0)
    X = random.normal(3, 2, size=(2000, 6))
    y = (X[:, :classes] + random.gumbel(size=(2000, classes))).argmax(axis=1)
    formula = fit_bayes_point(X[:1000], y[:1000], classes)
    reference = LogisticRegression().fit(X[:1000], y[:1000]).predict_proba(X[1000:])
    ours, theirs = (
        np.mean((p - np.eye(classes)[y[1000:]]) ** 2) for p in (formula.predict(X[1000:]), reference)
    )
    assert {len(term) for term in formula.terms} == {1}
    assert ours < 1.1 * theirs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[np.nan], [1.0]]}, "NaN"),
        ({"X": [["a"], ["b"]]}, "real numbers"),
        ({"X": [1.0, 2.0]}, "rows x columns"),
        ({"X": [[1e80], [1.0]], "settings": Settings(standardize=False)}, "too large"),
        ({"y": [0, 2]}, "codes 0 to 1"),
        ({"y": [0, 1, 1]}, "2 rows"),
        ({"sample_weight": [1, -1]}, "not negative"),
        ({"classes": 0, "settings": Settings(solver="perceptron")}, "for classification"),
        ({"X": np.arange(2000).reshape(2, -1), "settings": Settings(degree=4)}, "too many candidates"),
        ({"settings": Settings(degree=10**9)}, "too many candidates"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        fit_formula(**{"X": [[0.0], [1.0]], "y": [0, 1], "classes": 2, "lam": 0.1} | change)


def test_the_term_limit_refuses_a_fit_but_only_ends_a_path(monkeypatch):
    monkeypatch.setattr(search, "TERM_LIMIT", 10)
    X, y, _ = sample(0)
    with pytest.raises(InputError, match="Raise lam"):
        fit_formula(X, y, 2, 1e-4)
    assert 0 < choose_lam(X, y, X, y, 2)[1].size <= 10
