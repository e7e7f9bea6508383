"""Data in memory: every container is read by column name, and the quick reader agrees with the full one."""

import pickle
import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from secateur.errors import InputError
from secateur.tables.columns import full_matrix
from secateur.tables.plain import PlainReader, Unusual
from secateur.tables.schema import Column, Schema, unseen_note

nan = np.nan
COLUMNS = {"a": [1.5, None, 3.0], "plan": ["x", "y", None], "b": [7, 8, None]}
MATRIX = [[1.5, 0, 7], [nan, 1, 8], [3, nan, nan]]


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


CONTAINERS = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "polars categories": lambda columns: pl.DataFrame(columns, schema_overrides={"plan": pl.Categorical}),
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "columns": dict,
    "arrow columns": lambda columns: {name: pa.array(cells) for name, cells in columns.items()},
    "labelled columns": lambda columns: pd.DataFrame(columns).to_dict(),
    "records": records,
    "record array": lambda columns: pd.DataFrame(columns).to_records(index=False),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers_are_read_by_name(container):
    make = CONTAINERS[container]
    schema = Schema.infer(make(COLUMNS))
    assert (schema.names, schema.categories) == (["a", "plan", "b"], {1: ["x", "y"]})
    assert_array_equal(schema.matrix(make(dict(reversed(COLUMNS.items())))), MATRIX)
    with pytest.raises(InputError, match="needs: 'b'"):
        schema.matrix(make({"a": [1.0], "plan": ["x"], "c": [2]}))

    new = make({"b": [1, 2, 3, 4], "plan": ["new", "y", "new ", "odd"], "A": [0, 0, 0, 0]})
    assert schema.unseen(new, schema.matrix(new)) == {"plan": {"new": 2, "odd": 1}}


def test_unseen_values_are_named_and_counted():
    note = unseen_note("plan", Counter(new=1200, odd=1))
    assert "'plan' has values that training did not see, in 1,201 rows: 'new' (1,200), 'odd' (1)." in note


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(InputError, match="'b' has 2 values, but 'a' has 3"):
        Schema.infer(COLUMNS).matrix(COLUMNS | {"b": [1, 2]})


def test_a_used_schema_can_be_pickled():
    schema = Schema.infer(COLUMNS)
    schema.matrix(COLUMNS)
    assert_array_equal(pickle.loads(pickle.dumps(schema)).matrix(COLUMNS), MATRIX)


SCHEMA = Schema(
    [
        Column("point", "number", convention="."),
        Column("comma", "number", convention=","),
        Column("typed", "number"),
        Column("code", "category", ["0.1", "01", "1", "2.5", "NA", "True", "Zürich", "a b"]),
        Column("when", "date", ["days", "month", "day", "weekday", "hour"]),
    ],
    ["point", "comma", "typed", "code", "when"],
)
GAPS = [None, nan, np.float32("nan"), "", " ", "NA", "?", "null", "-", "None"]
NUMBERS = [0, -3, 1.234, 1e300, True, np.float32(0.1), np.int8(4), 2**70, "12", "-1e3", "1.234", ".5", "007"]
CODES = ["1", "01", 1, 1.0, 2.5, np.float32(0.1), True, np.True_, False, " ZÜRICH", "a  b", "new"]
DATES = [
    "2024-02-29",
    "1969-12-31 23:59",
    "2024-03-15T23:30:00.123456-02:00",
    "2024-03-15T01:30:00Z",
    "9999-12-31T23:59:59",
    date(1600, 1, 1),
    datetime(2300, 5, 6, 7, 8, 9, 101),
    datetime(2024, 1, 1, 0, 30, tzinfo=timezone(timedelta(hours=1))),
    pd.Timestamp("2024-06-01 12:00:00.123456789", tz=UTC),
]
ODD = [
    np.inf,
    "1e999",
    10**400,
    "1,5",
    "5%",
    "1_0",
    "2024-02-30",
    "1/13/2024",
    Decimal(2),
    pd.NA,
    pd.NaT,
    b"1",
]
ORDINARY = {"point": NUMBERS, "comma": NUMBERS[:10], "typed": NUMBERS, "code": CODES, "when": DATES}


def test_the_quick_reader_agrees_with_the_full_one():
    draw, reader = random.Random(0), PlainReader(SCHEMA)
    for _ in range(80):
        rows = draw.choice([1, 1, 2, 5])
        columns = {name: draw.choices(cells * 3 + GAPS, k=rows) for name, cells in ORDINARY.items()}
        if odd := draw.random() < 0.3:
            columns[draw.choice(list(columns))][0] = draw.choice(ODD + NUMBERS + DATES)
        array = np.array(list(columns.values()), object).T
        for data in (columns, records(columns), records(columns)[0], array):
            try:
                quick = reader.matrix(data)
            except Unusual:
                assert odd
            else:
                assert_array_equal(quick, full_matrix(SCHEMA, data), str(data))


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int16, bool])
def test_the_readers_agree_on_typed_arrays(kind):
    schema = Schema(SCHEMA.columns[2:4], ["dropped", "typed", "code"])
    array = np.array([[9, 0.1, 0.1], [9, 2, 1], [9, 0, 2.5]]).astype(kind)
    assert_array_equal(PlainReader(schema).matrix(array), full_matrix(schema, array))


def test_ordinary_values_import_no_table_library():
    program = f"""
import sys, datetime, numpy
from secateur.tables.schema import Schema
from secateur.tables.target import Target
schema = Schema.from_json({SCHEMA.to_json()})
row = dict(Point="1.5", comma=2, typed=None, code="new", when=datetime.date(1970, 1, 2))
for data in (row, [row, row], {{name: [cell] for name, cell in row.items()}}, numpy.array([[*row.values()]])):
    matrix = schema.matrix(data)
    assert str(matrix[0].tolist()) == "[1.5, 2.0, nan, -1.0, 1.0, 1.0, 2.0, 4.0, 0.0]"
    assert list(schema.unseen(data, matrix)["code"]) == ["new"]
assert Target("y", "binary", ["no", "yes"]).decode([1]).tolist() == ["yes"]
assert not {{"pandas", "pyarrow", "scipy", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
