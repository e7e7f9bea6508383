"""Which members a table and a metric get, and what ships of them."""

import sys
import time
from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml
from exported import assert_exported
from messy_tables import EVERY_KIND, TREES, messy
from projects import ROOT, Project, table
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import secateur
from secateur import SelectiveEnsembleClassifier, SelectiveEnsembleRegressor
from secateur.cache.jobs import Job
from secateur.cache.task import read_result
from secateur.config.loading import pool_recipes, read_pool, validate
from secateur.errors import InputError
from secateur.model.fit import Fit, MeanFit
from secateur.pool import fitting
from secateur.pool.checks import check_recipes
from secateur.pool.conditions import TableTraits
from secateur.pool.progress import expected_cost, progress_line
from secateur.pool.record import Record
from secateur.pool.spec import family_of
from secateur.scoring.metrics import Goal
from secateur.workflow.batches import deal
from secateur.workflow.progress import PoolProgress
from secateur.workflow.stages.keyed_pool import KeyedRecipe, TrainSettings

PRETRAINED = """
import threading
from sklearn.neighbors import KNeighborsClassifier

class StandIn(KNeighborsClassifier):
    def fit(self, X, y):
        self.cannot_be_saved_ = threading.Lock()
        return super().fit(X, y)
"""
EFFORTS = ["quick", "default", "best"]


@pytest.fixture
def pool_file(save):
    return lambda *entries: str(save(yaml.safe_dump(list(entries)), "pool.yaml"))


def recipes_of(*entries, goal=None, **config):
    given = {"datasets": [{"path": "a.csv"}], **({"pool": list(entries)} if entries else {}), **config}
    return pool_recipes(validate(given, ROOT), goal or Goal())


@pytest.mark.parametrize("effort", EFFORTS)
def test_every_table_gets_a_booster_and_no_name_twice(effort):
    recipes = recipes_of(effort=effort)
    assert recipes == read_pool(effort, ROOT)
    check_recipes(recipes)
    sizes = product(
        [4, 299, 300, 2999, 3000, 5000, 20_000, 40_000, 10**7], [0, 9, 5000], [0, 2, 300], [False, True]
    )
    for rows, columns, classes, sparse in sizes:
        suited = [r for r in recipes if r.suits(TableTraits(rows, columns, 0, 0, classes, sparse))]
        names = [name for recipe in suited for name in recipe.names]
        assert len(names) == len(set(names))
        assert ("xgboost" if sparse else "symmetric_trees") in {recipe.family for recipe in suited}


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(("classes", "family"), [(0, "ridge"), (2, "logistic_regression")])
def test_a_large_sparse_table_gets_a_linear_model(effort, classes, family):
    words = TableTraits(100_000, 50_000, 0, 0, classes, True)
    assert family in {recipe.family for recipe in recipes_of(effort=effort) if recipe.suits(words)}


def test_conditions_are_inclusive_and_those_of_a_repeated_entry_add_up():
    (recipe,) = recipes_of({**TREES, "when": {"rows": [10, 20]}}, {**TREES, "when": {"cells": [300, None]}})
    suited = [recipe.suits(TableTraits(rows, 3, 0, 0, 2, False)) for rows in (9, 10, 20, 21, 99, 100)]
    assert suited == [False, True, True, False, False, True]


def test_the_workflow_trains_what_suits_the_table_in_order_of_priority(tmp_path):
    pool = [
        {"family": "logistic_regression", "when": {"rows": [151, None]}},
        {"family": "knn", "priority": 1},
        TREES,
    ]
    assert [recipe.family for recipe in recipes_of(*pool)] == [
        "knn",
        "logistic_regression",
        "symmetric_trees",
    ]
    project = Project(tmp_path, pool=pool, branches=["rse"]).inline("tables")
    trained = read_result(project.stages["matrix"])
    assert {member.family for member in trained.members} == {"knn", "symmetric_trees"}
    assert not trained.failures


def test_the_metric_sets_the_members_loss_and_other_metrics_change_nothing():
    entries = [TREES, {"family": "xgboost"}, {"family": "ridge"}]
    assert recipes_of(*entries, goal=Goal("r2")) == recipes_of(*entries)
    ridge, trees, xgboost = recipes_of(*entries, goal=Goal("mae"))
    assert (ridge.params, trees.params["loss"], xgboost.params["objective"]) == (
        {},
        "absolute",
        "reg:absoluteerror",
    )
    assert {recipe.target for recipe in recipes_of(*entries, goal=Goal("rmsle"))} == {"log"}


@pytest.mark.parametrize("effort", EFFORTS)
def test_without_training_rows_no_member_keeps_any(effort):
    recipes = recipes_of(effort=effort, training_rows=False)
    assert not any(family_of(recipe.family).keeps_rows or "neighbours" in recipe.derive for recipe in recipes)


def test_an_averaged_member_ships_the_fits_of_cross_validation(pool_file, monkeypatch):
    sizes, fit_recipe = [], fitting.fit_recipe
    monkeypatch.setattr(
        fitting, "fit_recipe", lambda *given: sizes.append(len(given[2])) or fit_recipe(*given)
    )
    frame = table(200)
    (member,) = SelectiveEnsembleClassifier(pool_file(TREES)).fit(frame.iloc[:, :3], frame.target).estimators_
    assert isinstance(member, MeanFit)
    assert sizes == [160] * 5
    in_time = SelectiveEnsembleClassifier(pool_file(TREES), TimeSeriesSplit(3)).fit(
        frame.iloc[:, :3], frame.target
    )
    assert isinstance(in_time.estimators_[0], Fit)
    assert sizes[-1] == 200


def test_the_score_on_a_test_file_is_that_of_the_shipped_mean(tmp_path):
    test = table(100, (), seed=1)
    test.to_csv(tmp_path / "test.csv", index=False)
    options = {"pool": [TREES], "branches": ["rse"], "ship": "rse-soft"}
    project = Project(tmp_path, table(labels=()), {"test": {"path": "test.csv"}}, **options).inline("model")
    model = secateur.load(project.stages["ship"] / "model")
    stated = project.inline("tables").table("summary").set_index("method").rmse["rse-soft"]
    assert stated == pytest.approx(np.sqrt(np.mean((model.predict(test) - test.target) ** 2)), rel=1e-5)


@pytest.mark.filterwarnings("ignore:Column .shop. has values")
@pytest.mark.parametrize("labels", [(), ("no", "yes"), "abc"])
@pytest.mark.parametrize("entry", EVERY_KIND, ids=lambda entry: entry["family"])
def test_each_kind_of_member_is_saved_and_exported(pool_file, tmp_path, entry, labels):
    frame, new = messy(labels=tuple(labels)), messy(60, tuple(labels), seed=1)
    new.loc[:2, ["a", "shop", "note"]] = [[1e12, "new", "unheard of"], [0, None, None], [np.nan, "s1", ""]]
    kind = SelectiveEnsembleClassifier if labels else SelectiveEnsembleRegressor
    estimator = kind(pool_file(entry), cv=3, graph=None).fit(frame.drop(columns="target"), frame.target)
    estimator.save(tmp_path / "model")
    model = secateur.load(tmp_path / "model")
    blocks = {part.kind for part in model.predictor.walk()}
    assert "words.WordScores" in blocks
    assert bool(model.training_rows) == (entry["family"] != "network")
    np.testing.assert_array_equal(model.predict(new), estimator.predict(new.drop(columns="target")))
    assert_exported(model, new)


def test_a_table_of_text_alone(pool_file):
    frame, new = messy(), messy(seed=1)
    estimator = SelectiveEnsembleClassifier(pool_file(TREES, {"family": "logistic_regression"}))
    estimator.fit(frame[["note"]], frame.note.str.contains("fine"))
    assert (estimator.predict(new[["note"]]) == new.note.str.contains("fine")).all()


def test_a_pretrained_model_is_saved_as_its_rows(pool_file, save, tmp_path, monkeypatch):
    save(PRETRAINED, "tabdpt.py")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "tabdpt", raising=False)
    frame = table()
    X, entry = frame.iloc[:, :3], {"family": "tabdpt.StandIn", "task": "classification"}
    estimator = SelectiveEnsembleClassifier(pool_file(entry), calibrate=False).fit(X, frame.target)
    estimator.save(tmp_path / "model")
    with pytest.raises(InputError, match=r"--trust tabdpt\.StandIn"):
        secateur.load(tmp_path / "model")
    model = secateur.load(tmp_path / "model", trusted=["tabdpt.StandIn"])
    expected = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X, frame.target).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    assert list(model.training_rows.values()) == [len(X)]
    assert not recipes_of(entry, training_rows=False)


def test_a_time_limit_leaves_out_what_would_not_finish(pool_file, monkeypatch):
    now, fit_recipe = [0.0], fitting.fit_recipe

    def ten_seconds(*given):
        now[0] += 10
        return fit_recipe(*given)

    monkeypatch.setattr(fitting, "fit_recipe", ten_seconds)
    monkeypatch.setattr(time, "time", lambda: now[0])
    frame, pool = (
        table(),
        pool_file({"family": "knn"}, {"family": "logistic_regression"}, {**TREES, "priority": 1}),
    )
    with pytest.warns(FitFailedWarning, match="time limit"):
        estimator = SelectiveEnsembleClassifier(pool, time_limit=200).fit(frame.iloc[:, :3], frame.target)
    assert [name[:3] for name in estimator.failures_] == ["knn"]
    assert now[0] <= 120
    with pytest.raises(InputError, match="time_limit"):
        estimator.set_params(time_limit=0).fit(frame.iloc[:, :3], frame.target)


@pytest.mark.parametrize("rows", [2_000, 20_000, 500_000])
@pytest.mark.parametrize("classes", [0, 2])
def test_batches_share_out_the_recipes_that_suit_a_table(rows, classes):
    recipes, traits = recipes_of(effort="default"), TableTraits(rows, 30, 3, 0, classes, False)
    batches = deal(recipes, 4)
    assert sorted(place for batch in batches for place in batch) == list(range(len(recipes)))
    costs = [expected_cost(recipe) * recipe.suits(traits) for recipe in recipes]
    assert max(sum(costs[place] for place in batch) for batch in batches) <= 0.5 * sum(costs)
    assert deal(recipes[:2], 4) == [[0], [1]]


def test_a_run_tells_how_much_of_its_pool_is_trained(tmp_path):
    recipes = recipes_of(TREES, {"family": "knn"}, {"family": "network"})
    settings = TrainSettings([KeyedRecipe(recipe, [recipe.family]) for recipe in recipes], 60, None)
    batch = Job("train", "key", "train", settings, {}, context={"clock": "one"})
    matrix = Job("matrix", "key", "collect", None, {"batches": [batch]})
    progress = PoolProgress([matrix], tmp_path)
    progress.store["knn"] = Record("unsuited")
    assert progress.line() is None
    progress.store["symmetric_trees"] = Record("trained")
    assert progress.line().startswith("Trained 25% of the pool")
    assert progress.line() is None
    # Once the pool is collected, a member that ran out of time is not still to come.
    recipes = recipes_of(TREES, {"family": "network"})
    batch.settings.groups[:] = [KeyedRecipe(recipe, [f"later {recipe.family}"]) for recipe in recipes]
    progress = PoolProgress([matrix], tmp_path)
    progress.store["later symmetric_trees"] = Record("trained")
    (tmp_path / matrix.folder).mkdir(parents=True)
    assert progress.line() is None


def test_progress_tells_the_time_left():
    assert progress_line(0.25, 100) == "Trained 25% of the pool; about 5 min left."
    assert progress_line(0.25, 100, allowed=20) == "Trained 25% of the pool; about 20 s left."


@pytest.mark.slow
def test_free_text_does_as_well_as_tf_idf(shared_data):
    frame = pd.read_csv(shared_data / "exports" / "reviews.csv.gz")
    X, y, predicted = frame[["Title", "Review Text"]], frame["Recommended IND"], np.zeros(len(frame))
    for fold in range(3):
        held = frame.index % 3 == fold
        estimator = SelectiveEnsembleClassifier(effort="quick", metric="auc").fit(X[~held], y[~held])
        predicted[held] = estimator.predict_proba(X[held])[:, 1]
    assert roc_auc_score(y, predicted) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("pool", ["default", "compact"])
def test_insurance_is_predicted_as_well_as_by_absolute_loss_boosting(shared_data, pool):
    frame = pd.read_csv(shared_data / "suite" / "insurance.csv")
    X, y, folds = frame.iloc[:, :-1], frame.iloc[:, -1], KFold(3, shuffle=True, random_state=0)
    ours = cross_val_predict(SelectiveEnsembleRegressor(pool, metric="mae"), X, y, cv=folds)
    reference = HistGradientBoostingRegressor(loss="absolute_error")
    theirs = cross_val_predict(reference, pd.get_dummies(X), y, cv=folds)
    assert mean_absolute_error(y, ours) < mean_absolute_error(y, theirs)
