"""Hinge formulas: the search against brute force, and the promises made of the result."""

import re

import numpy as np
import pandas as pd
import pytest
from exported import assert_exported
from scipy.special import expit, softmax
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from secateur import GraftingClassifier, GraftingRegressor, InputError, load
from secateur.grafting.hinges import scan
from secateur.grafting.hinges.fit import fit_hinges
from secateur.grafting.hinges.knots import place_knots
from secateur.grafting.hinges.level_means import cross_fitted_means
from secateur.grafting.hinges.path import grown_to
from secateur.grafting.hinges.prepared import PreparedTable
from secateur.grafting.hinges.response import Response
from secateur.grafting.settings import Constraints
from secateur.grafting.table import LabelledTable

pytestmark = pytest.mark.filterwarnings("ignore:Column .* that training did not see")


def customers(rows=900, seed=0):
    """A bend times a level, a step, a group of levels, a gap, a long list of levels and a weekday."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "tenure": random.integers(0, 73, rows),
            "bill": random.normal(-5, 20, rows).round(2),
            "plan": random.choice(["Monthly", "Yearly"], rows),
            "town": random.choice(list("ABCDEFGH"), rows),
            "shop": [f"s{number}" for number in random.integers(0, 70, rows)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, rows), "D"),
            "noise": random.normal(size=rows),
        }
    )
    X.loc[random.random(rows) < 0.1, "bill"] = np.nan
    signal = 0.1 * (X.tenure - 24).clip(0) * (X.plan == "Monthly") + 2 * (X.bill < -10) - 2 * X.bill.isna()
    signal += 1.5 * X.town.isin(list("BDG")) + np.sin(X.shop.str[1:].astype(int)) + (X.day.dt.day_of_week > 4)
    return X, signal + random.normal(0, 0.3, rows), signal


def numbers(rows=600, columns=3, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)), 0.2 * random.normal(size=rows)


def labelled(X, y, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    return LabelledTable(X, y, 0, weights, (), list(KFold(3).split(X)))


@pytest.fixture(scope="module", params=["identity", "exponential", "logistic", "softmax"])
def model(request):
    X, y, _ = customers()
    if request.param in ("logistic", "softmax"):
        labels = ["no", "yes"] if request.param == "logistic" else ["low", "mid", "top"]
        fitted = GraftingClassifier(basis="hinges", cv=3).fit(X, pd.qcut(y, len(labels), labels).astype(str))
    else:
        fitted = GraftingRegressor(basis="hinges", cv=3).fit(
            X, y if request.param == "identity" else np.exp(y / 2)
        )
    assert fitted.formula_.link == request.param
    return fitted


def strange_rows():
    X = customers(200, seed=1)[0]
    X.loc[:9, "tenure"], X.loc[10:19, "tenure"], X.loc[20:29, "bill"] = 10**9, np.nan, -1e300
    X.loc[30:39, ["plan", "town", "shop"]], X.loc[40:49, ["plan", "town", "shop", "day"]] = "new", None
    return X


def by_hand(text, row):
    """Read a printed formula as a person would."""
    body, _, definitions = text.partition("\nwhere\n")
    day = row["day"]
    values = (
        {"day (days)": (day - pd.Timestamp(0)).days, "day (weekday)": day.weekday()} if pd.notna(day) else {}
    )
    values |= {"day (month)": day.month, "day (day)": day.day, **row}
    known = {}
    for line in definitions.split("\n"):
        if found := re.fullmatch(
            r" +(\w+(?: \(\w+\))?) .*within (\S+) to (\S+), and is (\S+) if missing", line
        ):
            low, high, fill = map(float, found.groups()[1:])
            cell = values.get(found[1])
            known[found[1]] = min(max(fill if pd.isna(cell) else cell, low), high)
        else:
            name, cases, other = re.fullmatch(r" +(.+?\)) is (.*); (\S+) otherwise", line).groups()
            lists = (case.split(" for ") for case in cases.split("; "))
            means = {level: float(mean) for mean, levels in lists for level in levels.split(", ")}
            known[name] = means.get(row[re.search(r"(\w+)\)", name)[1]], float(other))

    def holds(found):
        name, relation, rest = found.groups()
        if relation == "is":
            return str(pd.isna(values.get(name)) == (rest == "missing"))
        return str((row[name] in rest.strip("{}").split(", ")) == (relation in ("=", "in")))

    body = re.sub(r"\[(\w+(?: \(\w+\))?) (=|!=|in|not in|is) (.*?)\]", holds, body)
    for name in sorted(known, key=len, reverse=True):
        body = body.replace(name, f"({known[name]!r})")
    lines = body.replace("[", "(").replace("]", ")").replace("\n    ", " ").split("\n")
    return [eval(line.split(" = ", 1)[1]) for line in lines if not line.startswith(("P(", "value = exp"))]


def test_the_printed_formula_recomputes_every_prediction(model):
    X, text = strange_rows(), model.text(digits=12)
    scores = np.array([by_hand(text, row) for row in X.to_dict("records")], float)
    if "exp(score(c))" in text:
        np.testing.assert_allclose(model.predict_proba(X), softmax(scores, axis=1), atol=1e-8)
    elif "P(yes)" in text:
        np.testing.assert_allclose(model.predict_proba(X)[:, 1], expit(scores[:, 0]), atol=1e-8)
    else:
        np.testing.assert_allclose(model.predict(X), np.exp(scores[:, 0]) if "exp" in text else scores[:, 0])


def test_a_formula_is_the_same_once_saved_and_in_onnx(model, tmp_path):
    X = strange_rows()
    model.save(tmp_path)
    np.testing.assert_array_equal(load(tmp_path).outputs(X), model.model_.outputs(X))
    assert_exported(model.model_, X.assign(day=X.day.dt.strftime("%Y-%m-%d")))


def test_it_finds_each_kind_of_term_and_leaves_noise_out():
    (X, y, _), (new, _, truth) = customers(2000), customers(seed=1)
    model = GraftingRegressor(cv=3).fit(X, y)
    terms = " ".join(model.table().term)
    assert model.basis_ == "hinges" and np.std(model.predict(new) - truth) < 0.3
    assert "[bill < -10]" in terms and "[town in {B, D, G}]" in terms and "[bill is missing]" in terms
    assert "mean(shop)" in terms and "weekday" in terms and terms.count("noise") <= len(model.terms_) / 20


def test_auto_keeps_raw_products_where_they_are_the_truth_and_bounds_them():
    X, noise = numbers()
    model = GraftingRegressor().fit(X, X[:, 0] * X[:, 1] + X[:, 2] + noise)
    assert model.basis_ == "raw" and {(0, 1), (2,)} <= set(model.terms_)
    assert model.predict([[1e9, 1e9, 0]]) == pytest.approx(X[:, 0].max() * X[:, 1].max(), rel=0.1)


def test_the_scan_finds_the_steepest_of_all_products():
    random = np.random.default_rng(0)
    X = random.integers(0, 9, (500, 2)).astype(float)
    prepared = PreparedTable.of(labelled(X, random.normal(size=500)), Constraints())
    shelf, bins, residual = prepared.dictionary, prepared.binned.bins, random.normal(size=500)
    first, second = (shelf.heights[axis, bins[axis]] / shelf.within[axis] for axis in (0, 1))
    expected = np.abs((first.T * residual) @ second)
    bargains, pairs = (1 / shelf.within).astype(np.float32), np.array([[0, 1]])
    arrays = (shelf.heights, shelf.shares, bargains, shelf.bins, shelf.sizes)
    slots, slopes = scan.steep_products(bins, residual.astype(np.float32), pairs, *arrays, 0.0, 1)
    assert [slopes[0, 0], expected[*slots[0, 0]]] == pytest.approx([expected.max()] * 2, rel=1e-5)


def test_the_weights_are_those_of_an_elastic_net_on_the_chosen_terms():
    X, noise = numbers()
    prepared = PreparedTable.of(labelled(X, np.abs(X[:, 0]) * (X[:, 1] > 0) + noise), Constraints())
    grower, lam = prepared.whole(Response(0, "identity")), 0.004
    draft = grown_to(grower, lam, 100)
    values, y = grower.trainer.terms(draft.keys).values(np.arange(len(X))), grower.trainer.targets[0]
    reference = ElasticNet(1.2 * lam, l1_ratio=1 / 1.2, tol=1e-10, max_iter=10**5).fit(
        values.astype(float), y
    )
    np.testing.assert_allclose(grower.trainer.scores(draft)[0], reference.predict(values), atol=0.02)


def test_knots_are_round_and_within_reach_of_their_quantiles():
    values = np.random.default_rng(0).uniform(0, 1000, 5000)
    knots, median = place_knots(values, np.ones(5000), 10)
    assert len(knots) == 11 and (knots % 10 == 0).all() and median == 500


def test_a_rows_own_label_hardly_moves_its_level_mean():
    random = np.random.default_rng(0)
    codes, y = random.integers(0, 1000, 3000), random.normal(size=3000)
    assert abs(np.corrcoef(cross_fitted_means(codes, y, np.ones(3000)), y)[0, 1]) < 0.08


def test_tables_of_a_few_categories_keep_their_signal():
    random = np.random.default_rng(0)
    codes = random.integers(0, 300, 6000)
    X, y = (
        pd.DataFrame({"shop": [f"s{code}" for code in codes]}),
        random.random(6000) < 0.15 + codes % 2 * 0.7,
    )
    assert GraftingClassifier(cv=3).fit(X, y).score(X, codes % 2 == 1) > 0.95
    X = pd.DataFrame(random.choice(["a", "b"], (200, 3)))
    assert GraftingClassifier().fit(X, X[0] == X[1]).score(X, X[0] == X[1]) == 1


def test_a_noise_column_stays_out_however_small_lam_gets():
    X, noise = numbers(1000, 12)
    terms = GraftingRegressor().fit(X, np.sin(2 * X[:, 0]) * np.abs(X[:, 1]) + noise / 4).terms_
    assert len(terms) > 20 and np.mean([max(term) > 1 for term in terms]) <= 0.05


def test_weights_act_as_repeats_whatever_the_order_of_rows_or_the_threads():
    X, noise = numbers()
    y, counts = np.abs(X[:, 0]) * (X[:, 1] > 0) + noise, np.random.default_rng(1).integers(0, 4, len(X))
    weighted = labelled(X, y, counts.astype(float))
    rows = np.random.default_rng(2).permutation(np.arange(len(X)).repeat(counts))
    folds = [tuple(np.flatnonzero(np.isin(rows, part)) for part in fold) for fold in weighted.folds]
    repeated = LabelledTable(X[rows], y[rows], 0, np.ones(len(rows)), (), folds)
    with threadpool_limits(1):
        expected = fit_hinges(weighted, Constraints()).formula.predict(X)
    with threadpool_limits(2):
        np.testing.assert_array_equal(fit_hinges(repeated, Constraints()).formula.predict(X), expected)


@pytest.mark.parametrize(("cell", "rows"), [(1e12, 1), (-1e300, 1), (1e100, 5)])
def test_huge_cells_change_little(cell, rows):
    (X, noise), new = numbers(), numbers(seed=1)[0]
    y = np.abs(X[:, 0]) + X[:, 1] + noise
    X[:rows, :2] = cell
    assert np.std(GraftingRegressor(cv=3).fit(X, y).predict(new) - np.abs(new[:, 0]) - new[:, 1]) < (
        0.15 if rows == 1 else 0.25
    )


def test_no_term_rests_on_a_handful_of_rows():
    X, noise = numbers()
    X[:, 2], y = np.arange(len(X)) < 4, X[:, 0] + noise
    y[:4] += 5
    assert not any(2 in term for term in GraftingRegressor(cv=3).fit(X, y).terms_)


@pytest.mark.parametrize("max_terms", [None, 14])
def test_monotone_barred_and_hierarchy_hold(max_terms):
    X, noise = numbers(900, 4)
    y = np.sin(2 * X[:, 0]) + X[:, 0] * X[:, 1] - X[:, 2] * (X[:, 1] > 0) + X[:, 3] * (X[:, 0] > 0) + noise
    rules = {"monotone": {0: 1, "x2": -1}, "barred": [3], "hierarchy": True, "max_terms": max_terms}
    model = GraftingRegressor(cv=3, **rules).fit(X, y)
    terms = set(model.formula_.terms)
    assert any(len(term) > 1 for term in terms) and len(terms) <= (max_terms or 1000)
    assert all((factor,) in terms for term in terms for factor in term)
    assert (3,) in model.terms_ and not any(3 in term for term in model.terms_ if len(term) > 1)
    for column, direction in ((0, 1), (2, -1)):
        moved = model.predict(X + 0.3 * (np.arange(4) == column)) - model.predict(X)
        assert (direction * moved).min() > -1e-9 and (direction * moved).mean() > 0.01


def test_curves_and_maps_add_up_to_a_formula_of_pairs():
    X, y, _ = customers()
    X = X[["tenure", "plan", "town"]].assign(tenure=X.tenure // 6)
    model = GraftingRegressor(basis="hinges", degree=2, cv=3).fit(X, y)
    effects = model.curves(X)

    def places(axis):
        return pd.Index(axis.labels if axis.numbers is None else axis.numbers).get_indexer(X[axis.name])

    total = sum(curve.scores[places(curve.axis)] for curve in effects.curves)
    total += sum(each.scores[places(each.first), places(each.second)] for each in effects.maps)
    assert np.ptp(model.predict(X) - total) < 1e-9
    assert (effects.maps[0].first.name, effects.maps[0].second.name) == ("tenure", "plan")
    scores = {size.terms: size.score for size in effects.sizes}
    assert scores[0] == pytest.approx(y.std(), rel=0.02) and scores[effects.terms] < scores[1] < scores[0]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"basis": "hinge"}, "Did you mean 'hinges'"),
        ({"basis": "hinges", "standardize": False}, "Drop one"),
        ({"basis": "raw", "hierarchy": True}, "Drop one"),
        ({"basis": "hinges", "degree": 4}, "at most 3 factors"),
        ({"monotone": {"tenur": 1}}, "tenure"),
        ({"monotone": {"town": 1}}, "columns of numbers"),
        ({"monotone": {"tenure": 2}}, "1 .rising. or -1"),
        ({"monotone": ["tenure"]}, "must map"),
        ({"barred": [70]}, "position 70"),
    ],
)
def test_settings_that_cannot_hold_are_named(setting, message):
    with pytest.raises(InputError, match=message):
        GraftingRegressor(**setting).fit(*customers(60)[:2])
