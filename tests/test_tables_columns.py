import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from secateur.errors import InputError
from secateur.tables.cells import numbers
from secateur.tables.dates import ordering
from secateur.tables.schema import Schema
from secateur.tables.suspects import suspects
from secateur.tables.table import find_column

nan = np.nan
TRAINING = pd.DataFrame(
    {"age": [30, 40, 50], "plan": ["b", "a", "None"], "zone": ["1", "07", "2"], "same": 1, "void": nan}
)


@pytest.fixture
def schema():
    inferred = Schema.infer(TRAINING, categorical=["zone"])
    return Schema.from_json(json.loads(json.dumps(inferred.to_json())))


def test_find_column():
    assert find_column("y", ["Y", "y"]) == "y"
    assert find_column(" churned", ["Churned", "age"]) == "Churned"
    with pytest.raises(InputError, match="Did you mean 'Churned'"):
        find_column("churnd", ["Churned", "age"])
    with pytest.raises(InputError, match="no column 'ab'"):
        find_column("ab", ["Ab", "AB"])


def test_types_and_dropped_columns(schema):
    assert schema.names == ["age", "plan", "zone"]
    assert schema.categories == {1: ["None", "a", "b"], 2: ["07", "1", "2"]}
    assert "Left out as constant or empty: 'same', 'void'." in schema.notes
    for data in (TRAINING, TRAINING.to_numpy()):
        assert schema.matrix(data).tolist() == [[30, 2, 1], [40, 1, 0], [50, 0, 2]]


def test_prediction_takes_reordered_added_unseen_and_empty_columns(schema):
    new = pd.DataFrame({"extra": 0, "zone": [1.0, 7.0, nan], "Plan": ["new", " a ", "?"], "age": None})
    assert_array_equal(schema.matrix(new), [[nan, -1, 1], [nan, 1, 0], [nan, nan, nan]])
    assert_array_equal(schema.matrix(new[:1]), [[nan, -1, 1]])
    assert schema.matrix(new[:0]).shape == (0, 3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TRAINING[["plan"]], "needs: 'age', 'zone'"),
        (TRAINING.assign(age=["1", "old", "2"]), "'age' has 'old' in row 2"),
        (TRAINING.assign(age=[1, 2, np.inf]), "'age' has 'inf' in row 3, which is infinite"),
        (np.zeros((2, 4)), "4 features, but the model was trained on 5"),
        (np.zeros(5), "rows and columns"),
    ],
)
def test_prediction_faults_are_named(schema, data, message):
    with pytest.raises(InputError, match=message):
        schema.matrix(data)


def test_stray_words_never_make_a_category_silently():
    frame = pd.DataFrame({"x": [*map(str, range(9)), "ten"]})
    with pytest.raises(InputError, match=r"'x' has 'ten' in row 10.*option categorical"):
        Schema.infer(frame)
    assert len(Schema.infer(frame, categorical=["x"]).categories[0]) == 10
    assert "'ten' in row 3 among numbers" in Schema.infer(frame[7:]).notes[0]


def test_a_flag_with_gaps_is_kept_and_nothing_at_all_is_refused():
    assert Schema.infer(pd.DataFrame({"a": ["x", None], "b": [1, nan]})).names == ["a", "b"]
    with pytest.raises(InputError, match="No feature column varies"):
        Schema.infer(TRAINING[["same", "void"]])


def test_booleans_match_their_spellings():
    schema = Schema.infer(pd.DataFrame({"on": [True, False]}))
    assert schema.matrix(pd.DataFrame({"on": ["TRUE", "false", "1", "0"]})).ravel().tolist() == [1, 0, 1, 0]


def test_arrays_and_sparse_matrices():
    array = np.array([[1.0, 5, 0], [2, 5, 3]])
    dense, thin = Schema.infer(array), Schema.infer(sparse.csr_array(array))
    assert (
        dense.matrix(pd.DataFrame(array)).tolist()
        == dense.matrix(array.tolist()).tolist()
        == [[1, 0], [2, 3]]
    )
    assert_array_equal(thin.matrix(array).toarray(), array)
    assert thin.matrix(sparse.csr_array(array[:, :2])).toarray().tolist() == [[1, 5, 0], [2, 5, 0]]
    with pytest.raises(InputError, match="Row 2 has a missing"):
        thin.matrix(sparse.csr_array([[1, 0], [0, nan]]))


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-15",
        "2024/3/15",
        "15/3/2024",
        "3/15/24",
        "15.03.2024",
        "15 Mar 2024",
        "March 15, 2024",
        "15-Mar-24",
    ],
)
def test_date_spellings(spelling):
    assert ordering(pd.Series([spelling])).tolist() == [pd.Timestamp("2024-03-15").timestamp()]


def test_times_and_zones():
    times = ["2024-03-15T15:30:00+02:00", "2024-03-15 13:30", "3/15/2024 1:30 PM", "15 March 2024 13:30"]
    assert set(ordering(pd.Series(times))) == {pd.Timestamp("2024-03-15 13:30").timestamp()}


def test_dates_with_gaps_and_mistakes():
    frame = pd.DataFrame({"day": ["1970-01-02", None, "9999-12-31"]})
    assert_array_equal(Schema.infer(frame).matrix(frame)[:, 0], [1, nan, 2_932_896])
    with pytest.raises(InputError, match="row 2, but every row needs"):
        ordering(frame["day"])
    with pytest.raises(InputError, match="'2024-02-30' in row 5, which is not a date"):
        Schema.infer(pd.DataFrame({"day": ["2024-01-01"] * 4 + ["2024-02-30"]}))


def test_numbers():
    assert_array_equal(
        numbers(pd.Series(["+1", " 2e3 ", "-", None, "\N{MINUS SIGN}.5"])), [1, 2000, nan, nan, -0.5]
    )
    assert ordering(pd.Series(["10", "9"])).tolist() == [10, 9]


def test_suspects_are_ids_and_copies_only():
    random = np.random.default_rng(0)
    y = (np.arange(400) % 40 == 0).astype(float)
    frame = pd.DataFrame(
        {
            "row": np.arange(400),
            "customer_id": random.choice(10**9, 400),
            "income": random.choice(10**6, 400),
            "noise": random.normal(size=400),
            "colour": random.choice(["red", "blue"], 400),
            "status": np.where(y, "gone", "here"),
            "refund": y * 5 + random.random(400),
        }
    )
    notes = suspects(frame, Schema.infer(frame), y)
    found = {note.split("'")[1]: "an id" in note for note in notes}
    assert found == {"row": True, "customer_id": True, "status": False, "refund": False}
    (note,) = suspects(frame, Schema.infer(frame[["noise", "income"]]), 3 - 2 * frame["noise"].to_numpy())
    assert "'noise' looks like a copy" in note


def test_serial_numbers_of_days_are_pointed_out():
    frame = pd.DataFrame({"day": 45_000 + np.arange(40), "pay": 30_000 + 500 * (np.arange(40) % 20)})
    (note,) = suspects(frame, Schema.infer(frame), np.arange(40) % 3)
    assert "'day' is read as numbers. If they are a spreadsheet's dates" in note
