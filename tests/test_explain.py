"""Reasons, importance and effects, against their definitions and on data whose drivers are known."""

import re
from dataclasses import replace
from io import StringIO
from itertools import combinations
from math import factorial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from projects import Project
from scipy import sparse, stats
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import secateur
from secateur.cache.task import read_result
from secateur.cli.main import main
from secateur.config.schema import PoolEntry
from secateur.errors import InputError
from secateur.explain.effects import effect_curves
from secateur.explain.importance import Trial, column_importance
from secateur.explain.shapley import Explainer
from secateur.explain.subject import InputColumn, Subject
from secateur.explain.synthesis import synthesise
from secateur.model.ensemble import Ensemble
from secateur.pool.fitting import fit_recipe
from secateur.pool.spec import expand
from secateur.scoring.decision import Decision
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import METRICS
from secateur.shipping.background import with_background
from secateur.shipping.model import Model
from secateur.tables.schema import Schema
from secateur.tables.target import Target

SAVED = Path(__file__).parent / "saved" / "version-1"
BOOSTING = [{"family": "xgboost", "grid": {"n_estimators": [80]}, "params": {"max_depth": 3}}]


def subject_of(function, width):
    columns = [InputColumn(f"x{at}", "number", range(at, at + 1)) for at in range(width)]
    return Subject([column.name for column in columns], columns, lambda X: function(X)[:, None])


def by_definition(function, row, background):
    """Shapley values, subset by subset."""
    count, values = len(row), np.zeros(len(row))
    subsets = [s for size in range(count + 1) for s in combinations(range(count), size)]
    worth = {s: function(np.where(np.isin(range(count), s), row, background)).mean() for s in subsets}
    for subset in subsets:
        for column in set(range(count)) - set(subset):
            share = factorial(len(subset)) * factorial(count - len(subset) - 1) / factorial(count)
            values[column] += share * (worth[tuple(sorted((*subset, column)))] - worth[subset])
    return values


def tangled(X):
    X = np.nan_to_num(X, nan=2)
    return np.tanh(X[:, 0] * X[:, 1] + X[:, 2:].sum(axis=1) / 2) + (X[:, 0] > 0) * X[:, 1] * X[:, 3]


def paired(X):
    X = X.toarray() if sparse.issparse(X) else X
    return np.sin(X[:, 0]) * X[:, 1] + X[:, 2] * X[:, 5] + (X[:, :7] ** 2).sum(axis=1)


def own_model(estimator, X, y):
    kind = (
        secateur.SelectiveEnsembleClassifier
        if is_classifier(estimator)
        else secateur.SelectiveEnsembleRegressor
    )
    return kind([("own", estimator.fit(X, y))], cv="prefit", graph=None, calibrate=False).fit(X, y).model_


@pytest.mark.parametrize("seed", range(5))
def test_few_columns_get_their_exact_values(seed):
    random = np.random.default_rng(seed)
    row, *background = random.choice([-1.0, 0.0, 0.5, np.nan], (1 + 3**seed % 64, 5))
    explainer = Explainer(subject_of(tangled, 5), np.array(background), 5)
    assert explainer.reasons(row[None]) == pytest.approx(by_definition(tangled, row, np.array(background)))


@pytest.mark.parametrize("seed", range(3))
def test_interactions_of_two_columns_are_shared_exactly_and_an_idle_column_gets_zero(seed):
    row, *background = np.random.default_rng(seed).normal(size=(65, 8)).round(seed)
    reasons = Explainer(subject_of(paired, 8), np.array(background), 8).reasons(row[None])
    assert reasons == pytest.approx(by_definition(paired, row, np.array(background)))
    assert reasons[7] == 0


def test_larger_interactions_are_close_and_add_up():
    rows, background = np.split(np.random.default_rng(0).normal(size=(70, 8)), [6])
    explainer = Explainer(subject_of(tangled, 8), background, 8)
    found = np.array([explainer.reasons(row[None]) for row in rows])
    exact = np.array([by_definition(tangled, row, background) for row in rows])
    assert np.linalg.norm(found - exact) < 0.12 * np.linalg.norm(exact)
    assert explainer.base + found.sum(axis=1) == pytest.approx(tangled(rows), abs=1e-12)


def test_a_sparse_row_costs_only_its_filled_cells():
    asked = []

    def counted(X):
        asked.append(X.shape[0])
        return paired(X[:, :8]) + X[:, 8:].sum(axis=1).A1

    row = np.zeros((1, 5000))
    row[0, [0, 1, 2, 5]], row[0, 1000:1020] = [1, 2, 3, 4], 0.5
    explainer = Explainer(subject_of(counted, 5000), np.zeros((1, 5000)), 5000, sparse=True)
    reasons = explainer.reasons(sparse.csr_matrix(row))
    assert reasons[:8] == pytest.approx(by_definition(paired, row[0, :8], np.zeros((1, 8))))
    assert reasons[8:] == pytest.approx(row[0, 8:]) and sum(asked) < 3000


def test_the_background_resembles_the_table_and_holds_none_of_its_rows():
    random = np.random.default_rng(0)
    size = random.normal(size=3000)
    # The category's codes are not in the order of the sizes that it stands for.
    band = np.array([1.0, 2.0, 0.0])[np.digitize(size, [-0.5, 0.5])]
    gappy = np.where(random.random(3000) < 0.25, np.nan, random.random(3000))
    X = np.column_stack([size, np.exp(-size + random.normal(0, 0.4, 3000)), band, gappy])
    columns = subject_of(None, 4).columns
    columns[2] = replace(columns[2], kind="category")
    made = synthesise(columns, X)
    assert not set(map(tuple, made[:, :2])) & set(map(tuple, X[:, :2]))
    assert all(stats.ks_2samp(made[:, at], X[:, at]).statistic < 0.04 for at in range(3))
    assert np.isnan(made[:, 3]).mean() == pytest.approx(0.25, abs=0.03)
    assert stats.spearmanr(made[:, :2]).statistic == pytest.approx(
        stats.spearmanr(X[:, :2]).statistic, abs=0.05
    )
    assert (np.array([1, 2, 0])[np.digitize(made[:, 0], [-0.5, 0.5])] == made[:, 2]).mean() > 0.7
    assert (synthesise(columns, X, weight=(size > 0) * 1.0)[:, 0] > 0).all()


def test_the_parts_of_a_date_come_from_one_day_and_texts_are_made_of_common_words():
    random = np.random.default_rng(0)
    days = random.integers(1000, size=500)
    words = np.column_stack([np.zeros(500), np.where(days < 250, 2, np.nan)])
    columns = [InputColumn("day", "date", range(2)), InputColumn("note", "text", range(2, 4), "abc")]
    made = synthesise(columns, np.column_stack([days, days % 7, words]))
    assert (made[:, 0] % 7 == made[:, 1]).all()
    assert np.isfinite(made[:, 3]).mean() == pytest.approx(0.25, abs=0.05) and 1 not in made[:, 2:]


def test_importance_is_the_rise_in_the_metric_and_its_interval_covers_that():
    # Swapping x_j adds 2 b_j^2 to the mean squared error of y = b x + noise.
    slopes, covered = np.array([2.0, 0.5, 0.0]), []
    truth = np.sqrt(1 + 2 * slopes**2) - 1
    for seed in range(30):
        random = np.random.default_rng(seed)
        X = random.normal(size=(300, 3))
        labels = Labels.of(X @ slopes + random.normal(size=300), None, 0)
        trial = Trial(subject_of(lambda X: X @ slopes, 3), X, labels, np.arange(300))
        found, rows = column_importance([trial], METRICS["rmse"], Decision())
        assert [each.column for each in found] == ["x0", "x1", "x2"] and rows == 300
        assert found[2].importance == found[2].high == pytest.approx(0, abs=1e-12)
        assert found[0].movement == pytest.approx(2 * 2 / np.sqrt(np.pi), rel=0.15)
        assert found[0].high - found[0].low < 0.7
        covered += [each.low < true < each.high for each, true in zip(found[:2], truth, strict=False)]
    assert np.mean(covered) > 0.85


def test_a_rare_class_survives_the_sampling_of_a_large_table():
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    labels = Labels.of((X[:, 1] > 3) * 1.0, None, 2)
    trial = Trial(subject_of(lambda X: (X[:, 1] > 3) * 1.0, 2), X, labels, np.arange(len(X)))
    (first, _), rows = column_importance([trial], METRICS["balanced_accuracy"], Decision())
    assert (first.column, rows) == ("x1", 5000) and first.importance == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("pack", [np.asarray, sparse.csr_matrix])
def test_the_drivers_of_a_wide_table_are_found(pack):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 400)) * (random.random((300, 400)) < 0.3)
    slopes = np.full(400, 0.01)
    slopes[[390, 7, 200]] = 8, 4, 2
    trial = Trial(
        subject_of(lambda X: X @ slopes, 400), pack(X), Labels.of(X @ slopes, None, 0), np.arange(300)
    )
    found, _ = column_importance([trial], METRICS["rmse"], Decision())
    assert [each.column for each in found[:3]] == ["x390", "x7", "x200"] and len(found) == 100


def test_a_curve_follows_the_function_and_one_common_value_does_not_crowd_it():
    random = np.random.default_rng(0)
    X = np.column_stack([random.choice([0, 1, np.nan], 2000, p=[0.8, 0.15, 0.05]), np.full(2000, 3.0)])
    X[:, 0] *= random.uniform(1, 5, 2000)
    subject = subject_of(lambda X: np.nan_to_num(X[:, 0] ** 2, nan=-1) * X[:, 1], 2)
    *points, gap = effect_curves(subject, subject.columns[:1], X, np.ones(2000), [])
    assert [point.prediction for point in points] == pytest.approx([3 * point.value**2 for point in points])
    assert len(points) > 15 and (gap.value, gap.prediction) == (None, -3)
    assert sum(point.share for point in (*points, gap)) == pytest.approx(1)


def sales(rows=900):
    """The price depends on `size`, `base` and the date, in that order."""
    random = np.random.default_rng(0)
    days = random.integers(700, size=rows)
    frame = pd.DataFrame(
        {
            "ref": [f"r{at}" for at in range(rows)],
            "noise": random.normal(size=rows).round(3),
            "sold": (np.datetime64("2020-01-01") + days).astype(str),
            "size": random.uniform(-1, 1, rows).round(3),
            "base": random.choice(["army", "home"], rows),
            "fixed": 1,
        }
    )
    parts = {"size": 30 * frame["size"], "base_input": 20 * (frame.base == "army"), "sold": days / 35}
    return frame.assign(target=(sum(parts.values()) + random.normal(size=rows)).round(2)), pd.DataFrame(parts)


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("priced")
    return Project(folder, sales()[0], {"id": ["ref"]}, pool=BOOSTING, branches=["rse"]).inline("drivers")


def test_reasons_recover_the_true_parts_in_the_users_columns(priced):
    frame, parts = (each.set_index(np.arange(900) * 2)[:100] for each in sales())
    model = secateur.load(priced.model)
    reasons = model.explain(frame)
    assert list(reasons) == ["base", "noise", "sold", "size", "base_input", "fixed"]
    assert reasons.index.equals(frame.index) and (reasons.fixed == 0).all()
    assert reasons.sum(axis=1).to_numpy() == pytest.approx(model.predict(frame), rel=1e-12)
    assert reasons.base.to_numpy() == pytest.approx(sales()[0].target.mean(), abs=0.7)
    assert (reasons[list(parts)] - (parts - sales()[1].mean())).abs().mean().max() < 0.8
    assert reasons.noise.abs().mean() < 0.2
    assert model.explain(frame[:3], ids=True).ref.tolist() == ["r0", "r1", "r2"]


def test_a_formula_estimator_gives_the_true_parts_and_keeps_only_its_own_columns():
    frame, parts = sales()
    idle = pd.DataFrame(np.random.default_rng(1).normal(size=(900, 20))).add_prefix("idle")
    X = frame[["sold", "size", "base"]].join(idle)
    estimator = secateur.GraftingRegressor(max_terms=8).fit(X, frame.target)
    reasons = estimator.explain(X[:50])
    assert reasons.sum(axis=1).to_numpy() == pytest.approx(estimator.predict(X[:50]), rel=1e-12)
    assert (reasons[list(parts)] - (parts - parts.mean())[:50]).abs().mean().max() < 0.6
    used = set(X) & set(re.findall(r"\w+", " ".join(estimator.table().term)))
    assert len(used) < 9 and (reasons[list(set(X) - used)] == 0).all(axis=None)
    model = estimator.model_
    assert {model.schema.sources[at].name for at in model.extras["background"].places} == used


def test_a_row_has_the_same_reasons_in_any_batch_or_container(priced):
    frame, model = sales()[0][:20], secateur.load(priced.model)
    reasons = model.explain(frame).to_numpy()
    assert (model.explain(frame[::-3]).to_numpy() == reasons[::-3]).all()
    assert (secateur.load(priced.model).explain(frame.iloc[7].to_dict()).to_numpy() == reasons[7]).all()
    assert model.explain(frame[:0]).shape == (0, 6)


def test_a_row_can_be_compared_with_another(priced):
    frame, model = sales()[0][:1], secateur.load(priced.model)
    other = frame.assign(size=-frame["size"])
    reasons = model.explain(frame, background=other).iloc[0]
    assert reasons.base == pytest.approx(model.predict(other)[0])
    assert reasons.index[reasons != 0].tolist() == ["base", "size"]


def test_the_command_prints_what_the_library_gives(priced, capsys, tmp_path):
    frame, model = sales()[0][:120], secateur.load(priced.model)
    frame.to_csv(tmp_path / "new.csv", index=False)
    frame[:3].to_csv(tmp_path / "usual.csv", index=False)

    def printed(*words):
        assert main(["explain", str(priced.model), str(tmp_path / "new.csv"), *map(str, words)]) == 0
        return pd.read_csv(StringIO(capsys.readouterr().out))

    assert_frame_equal(printed(), model.explain(frame, ids=True), check_dtype=False)
    assert printed("--background", tmp_path / "usual.csv").base[0] == pytest.approx(
        model.predict(frame[:3]).mean()
    )
    assert_frame_equal(
        printed("--importance", "--metric", "mae"), model.importance(frame, frame.target, "mae")
    )
    assert printed("--effects").prediction.tolist() == pytest.approx(model.effects(frame).prediction.tolist())


def test_a_run_publishes_importance_and_effects(priced):
    importance = pd.read_csv(priced.stages["explain"] / "importance.csv", index_col="column")
    assert importance.index[:3].tolist() == ["size", "base", "sold"]
    assert importance.low["sold"] > 3 and abs(importance.importance["noise"]) < 0.1
    assert (importance.loc["fixed"] == 0).all()
    curves = dict(list(pd.read_csv(priced.stages["explain"] / "effects.csv").groupby("column")))
    assert np.polyfit(curves["size"].value.astype(float), curves["size"].prediction, 1)[0] == pytest.approx(
        30, 0.05
    )
    army, home = curves["base"].sort_values("value").prediction
    assert army - home == pytest.approx(20, 0.05)
    days = (pd.to_datetime(curves["sold"].value) - pd.Timestamp("2020-01-01")).dt.days
    assert np.polyfit(days, curves["sold"].prediction, 1)[0] == pytest.approx(1 / 35, 0.1)


@pytest.mark.parametrize("test_file", [False, True])
def test_columns_that_a_model_only_memorised_have_no_importance(tmp_path, test_file):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 4)), columns=["a", "b", "c", "target"])
    frame[300:].to_csv(tmp_path / "test.csv", index=False)
    pool, dataset = [{"family": "knn", "grid": {"n_neighbors": [1]}}], {"test": {"path": "test.csv"}}
    project = Project(tmp_path, frame[:300], dataset if test_file else {}, pool=pool, branches=["rse"])
    drivers = read_result(project.inline("drivers").stages["explain"])
    # On its training rows, shuffling any column would raise the RMSE from 0 to about 1.3.
    assert all(abs(each.importance) < 0.2 for each in drivers.importance)
    assert (drivers.rows, drivers.refitted) == (300, not test_file)


def test_another_tools_model_is_a_column(tmp_path):
    frame = sales(200)[0][["noise", "size", "target"]]
    theirs = pd.DataFrame({"theirs": frame.target + np.random.default_rng(1).normal(size=200)})
    theirs.to_csv(tmp_path / "theirs.csv", index=False)
    dataset = {"predictions": {"path": "theirs.csv"}}
    project = Project(tmp_path, frame, dataset, pool=[{"family": "ridge"}], branches=["rse"]).inline(
        "drivers"
    )
    model, table = secateur.load(project.model), frame.join(theirs)[:10]
    reasons = model.explain(table)
    assert reasons.sum(axis=1).to_numpy() == pytest.approx(model.predict(table))
    assert np.corrcoef(reasons.theirs, table.theirs)[0, 1] > 0.999
    assert read_result(project.stages["explain"]).importance[0].column == "theirs"


@pytest.mark.parametrize("name", ["binary", "multiclass", "regression", "formula"])
def test_a_model_of_format_1_needs_a_background(name):
    model, table = secateur.load(SAVED / name, ["sklearn.tree._tree.Tree"]), pd.read_csv(SAVED / "new.csv")
    with pytest.warns(match="did not see"):
        with pytest.raises(InputError, match="option background"):
            model.explain(table)
        totals, outputs = model.explain(table, background=table).sum(axis=1), model.outputs(table)
    explained = outputs[range(len(table)), model.decision.classify(outputs) if name == "multiclass" else 0]
    assert totals.to_numpy() == pytest.approx(explained, abs=1e-6)


def test_a_users_pipeline_is_explained_by_the_columns_that_it_reads(tmp_path):
    random = np.random.default_rng(0)
    frame = (
        sales(300)[0].drop(columns=["target", "fixed"]).astype({"base": "category", "sold": "datetime64[s]"})
    )
    frame["note"] = [f"{mood} secret{at}" for at, mood in enumerate(random.choice(["good", "bad"], 300))]
    y = 3 * frame["size"] + 2 * (frame.base == "army") + frame.note.str.startswith("good")
    frame.loc[::9, "noise"] = np.nan
    steps = (SimpleImputer(), ["size", "noise"]), (OneHotEncoder(), ["base"])
    words = CountVectorizer(vocabulary=["good"]), "note"
    model = own_model(make_pipeline(make_column_transformer(*steps, words), LinearRegression()), frame, y)
    model.save(tmp_path)
    assert "secret" not in (tmp_path / "manifest.json").read_text()
    reasons = secateur.load(tmp_path).explain(frame[:4])
    assert reasons.sum(axis=1).to_numpy() == pytest.approx(y[:4])
    assert reasons["size"].to_numpy() == pytest.approx(
        3 * (frame["size"][:4] - frame["size"].mean()), abs=0.02
    )
    assert (reasons[["ref", "sold"]] == 0).all(axis=None)
    assert model.importance(frame, y).column[:3].tolist() == ["size", "base", "note"]
    curve = model.effects(frame, "size")
    assert np.polyfit(curve.value, curve.prediction, 1)[0] == pytest.approx(3)


SHALLOW = {"family": "symmetric_trees", "params": {"rounds": 8, "depth": 2, "learning_rate": 0.5}}
DERIVED = [
    {**SHALLOW, "derive": derive} for derive in ([], ["means", "crosses", "arithmetic"], ["neighbours"])
]


@pytest.mark.parametrize("entry", [*DERIVED, {"family": "network"}, {"family": "ridge"}])
def test_no_column_that_a_member_reads_is_overlooked(entry):
    (recipe,) = expand([PoolEntry(**entry).model_dump()])
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 6)), columns=list("abcdef"))
    frame["kind"] = random.choice(list("pqrst"), 300)
    frame["note"] = [" ".join(random.choice(["good", *"ghijklmnoxyz"], 4)) for _ in range(300)]
    y = frame.a * frame.b + frame.c + (frame.kind == "q") + 3 * frame.note.str.contains("good")
    schema = Schema.infer(frame, text=True)
    X = schema.matrix(frame)
    fit = fit_recipe(recipe, X, y.to_numpy(), np.ones(300), 0, list(schema.categories), 0, schema.texts)
    model = Model("rse-soft", schema, Target("y", "regression"), [], Decision(), Ensemble.of(fit))
    reasons = with_background(model, X).explain(frame[:8])
    assert reasons.sum(axis=1).to_numpy() == pytest.approx(model.predict(frame[:8]), abs=1e-5)
    assert ((reasons.note > 0) == frame.note[:8].str.contains("good")).all()


def test_a_column_that_no_tree_splits_on_gets_exactly_zero_and_no_place_in_the_model():
    X = np.random.default_rng(0).normal(size=(300, 40))
    model = own_model(HistGradientBoostingRegressor(max_iter=10, max_depth=1), X, X[:, 3] + X[:, 30])
    reasons = model.explain(X[:5])
    assert reasons.columns[(reasons != 0).any()].tolist() == ["base", "x3", "x30"]
    assert model.extras["background"].places.tolist() == [3, 30]


@pytest.mark.parametrize("estimator", [LogisticRegression(C=100), MultinomialNB()])
def test_a_sparse_models_reasons_are_its_filled_cells(estimator):
    X = sparse.random(300, 3000, 0.01, "csr", rng=0)
    model = own_model(estimator, X, np.arange(300) % 2)
    reasons = model.explain(X[:5]).to_numpy()
    assert reasons.sum(axis=1) == pytest.approx(model.predict_proba(X[:5])[:, 1])
    slopes = estimator.coef_ if hasattr(estimator, "coef_") else np.diff(estimator.feature_log_prob_, axis=0)
    assert (np.sign(reasons[:, 1:]) == np.sign(X[:5].toarray() * slopes)).all()


def test_faults_are_named(priced):
    frame, model = sales()[0], secateur.load(priced.model)
    for call, message in [
        (lambda: model.explain(frame.drop(columns="size")), "lack columns.*size"),
        (lambda: model.explain(frame, background=frame[:0]), "background has no rows"),
        (lambda: model.importance(frame, frame.target[:5]), "900 rows"),
        (lambda: model.importance(frame, frame.target, "auc"), "does not apply"),
        (lambda: model.effects(frame, "fixed"), "does not use"),
        (lambda: model.effects(frame, "sise"), "no column 'sise'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
