"""Exported SQL gives Python's predictions in each of three real databases."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from databases import connected, fetch, store
from test_grafting_hinges import customers, strange_rows

from secateur import GraftingClassifier, GraftingRegressor, InputError, load
from secateur.cli.main import main
from secateur.export.sql.writing import to_sql
from secateur.scoring.decision import Decision

pytestmark = pytest.mark.filterwarnings("ignore:Column .* that training did not see")
SAVED = Path(__file__).parent / "saved" / "version-1"
NAMES = {
    "tenure": 'te"n"; DROP TABLE t; --',
    "bill": "bill's\n%s ?1 $1 /* \\",
    "plan": "select",
    "town": "城市 `x` [y]",
    "shop": "score0",
    "day": "a.b",
}
TOWNS = {
    "A": "O'Hare",
    "B": "back\\slash\\",
    "C": '"; --',
    "D": "two\nlines",
    "E": "Zoë %",
    "F": "NULL'",
    "G": "1",
}
LABELS = ["it's", 'a "b"', "c\\"]


def hostile(X):
    return X.assign(town=X.town.replace(TOWNS), member=X.noise > 0).rename(columns=NAMES)


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def database(request):
    with connected(request.param) as connection:
        yield request.param, connection


@pytest.fixture(scope="module", params=["value", "exponential", "binary", "softmax", "raw", "constant"])
def model(request):
    X, y, _ = customers(600)
    X, y = hostile(X), y + 2 * (X.noise > 0) + X.day.dt.day_of_year / 100 + X.day.dt.day / 10
    three = pd.qcut(y, 3, LABELS).astype(str)
    estimator, target = {
        "value": (GraftingRegressor(basis="hinges", lam=0.003), y),
        "exponential": (GraftingRegressor(basis="hinges", cv=2), np.exp(y / 2)),
        "binary": (GraftingClassifier(basis="hinges", lam=0.003), (y > y.median()).astype(int) * 7),
        "softmax": (GraftingClassifier(basis="hinges", lam=0.003), three),
        "raw": (GraftingClassifier(lam=0.01), three),
        "constant": (GraftingClassifier(basis="hinges", lam=100), y > 0),
    }[request.param]
    decision = Decision(0.3, [0.2, 0.7, 0.1] if request.param == "softmax" else None)
    return replace(estimator.fit(X, target).model_, ids=["prediction", "row"], decision=decision)


def assert_same(database, model, frame, table="t"):
    dialect, connection = database
    store(connection, table, frame)
    found, expected = fetch(connection, to_sql(model, table, dialect)), model.predict_frame(frame)
    if expected.prediction.dtype == bool:
        found["prediction"] = found.prediction.astype(bool)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=1e-9)


def test_sql_equals_python_with_nulls_unseen_values_and_hostile_names(database, model):
    X = strange_rows()[:80].replace(-1e300, -1e6)
    X.loc[50:54, "plan"], X.loc[55:59, "plan"] = " MONTHLY ", "n/a"
    X["day"] += pd.to_timedelta(X.index % 2 * 13.5, "h")
    frame = hostile(X).assign(prediction=X.index, row=[f"r{number}" for number in X.index])
    assert_same(database, model, frame, 'my "table"; cell_step')


def test_numbers_and_dates_may_be_stored_as_text(database):
    X, y, _ = customers(400)
    model = GraftingRegressor(basis="hinges", lam=0.003).fit(X, y).model_
    as_text = X.assign(bill=X.bill.map(str).replace("nan", " "), day=X.day.dt.strftime("%Y-%m-%d"))
    assert_same(database, model, as_text[:60], "cell_step")


def test_a_formula_of_format_1_is_written_too(database):
    model = load(SAVED / "formula")
    assert_same(database, model, pd.read_csv(SAVED / "new.csv").assign(key="k"))


def test_an_absent_column_is_an_error_and_not_a_string(database):
    dialect, connection = database
    X = pd.DataFrame({"a": np.arange(40.0)})
    store(connection, "t", X.rename(columns={"a": "b"}))
    with pytest.raises(Exception, match=r"(?i)column"):
        fetch(connection, to_sql(GraftingClassifier(lam=0.01).fit(X, X.a > 9).model_, "t", dialect))


def test_the_command_prints_the_query_and_refuses_an_ensemble(capsysbinary):
    main(["export", str(SAVED / "formula"), "--to", "sql", "--table", "shop.people", "--dialect", "sqlite"])
    assert 'FROM "shop"."people"' in capsysbinary.readouterr().out.decode()
    with pytest.raises(InputError, match="Only a formula"):
        to_sql(load(SAVED / "binary"), "t")
    with pytest.raises(InputError, match="Did you mean 'sqlite'"):
        to_sql(load(SAVED / "formula"), "t", "sqllite")
