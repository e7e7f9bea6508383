import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from secateur.errors import InputError
from secateur.tables.reading import read_table
from secateur.tables.target import Target

nan = np.nan


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["yes", "no"], ["no", "yes"]),
        ([True, False], [False, True]),
        ([11, 3], [3, 11]),
        (["11", "3"], ["3", "11"]),
        ([1.0, -1.0], [-1.0, 1.0]),
        (["007", "1.0"], ["1.0", "007"]),
        (["Mild", "None", "Severe"], ["Mild", "None", "Severe"]),
        (["NA", "EU"], ["EU", "NA"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
    ],
)
def test_labels_come_back_in_their_own_spelling_and_type(labels, classes):
    series = pd.Series(labels * 2)
    target = Target.from_json(json.loads(json.dumps(Target.infer(series).to_json())))
    assert repr(target.classes) == repr(classes)
    assert target.task == ("binary" if len(classes) == 2 else "multiclass")
    assert repr(target.decode(target.encode(series)).tolist()) == repr(labels * 2)


def test_labels_in_a_file_are_integers_only_if_that_changes_no_spelling(tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c\n0,+1,True\n1,-1,False\n")
    frame = read_table(tmp_path / "a.csv").frame
    assert [Target.infer(frame[name]).classes for name in frame] == [[0, 1], ["-1", "+1"], ["False", "True"]]


@pytest.mark.parametrize(
    ("values", "task", "expected"),
    [
        ([3, 4, 5] * 2, None, "multiclass"),
        ([3, 4, 5] * 2, "regression", "regression"),
        ([3, 4, 5], None, "regression"),
        ([0.5, 1.5, 2.5] * 9, None, "regression"),
        (list(range(21)) * 2, None, "regression"),
        (list(range(21)) * 2, "multiclass", "multiclass"),
    ],
)
def test_the_task(values, task, expected):
    assert Target.infer(pd.Series(values), task).task == expected


def test_empty_cells_are_unlabelled_rows():
    series = pd.Series(["yes", None, "no", "?", "NA", " "], name="y")
    target = Target.infer(series)
    assert_array_equal(target.encode(series), [1, nan, 0, nan, nan, nan])
    assert "'NA' in 'y' (1) count as unlabelled" in target.notes[0]
    assert target.describe() == "Predicting 'y' as binary: 'yes' (positive) against 'no'."
    assert Target.infer(pd.Series(pd.Categorical([1, 2, None]))).classes == [1, 2]
    amounts = pd.Series(["1,5", "NA", "2,25", "7"])
    assert_array_equal(Target.infer(amounts).encode(amounts), [1.5, nan, 2.25, 7])


def test_na_can_be_a_class():
    target = Target.infer(pd.Series(["EU", "JP", "NA", "UK"] * 2))
    assert "NA" in target.classes and "counts as a class" in target.notes[0]
    assert Target.infer(pd.Series(["EU", "JP", "NA"] * 2, dtype="category")).classes == ["EU", "JP", "NA"]


def test_case_and_padding_are_merged_with_a_note():
    series = pd.Series(["Yes", "Yes", "YES ", "no", " no", "No"])
    target = Target.infer(series)
    assert (target.classes, target.encode(series).tolist()) == (["no", "Yes"], [1, 1, 1, 0, 0, 0])
    assert "'No', 'YES'" in target.notes[0]


@pytest.mark.parametrize(
    ("values", "task", "message"),
    [
        (["a", "a", None], None, "only one class, 'a'"),
        ([None, "?"], None, "empty in every row"),
        (list("abcdef"), None, "6 different values in 6 rows"),
        (list("abcabc"), "binary", "has 3 classes"),
        (list("abab"), "regression", "'a' in row 1, which is not a number"),
        ([2.5, 2.5], "regression", "2.5 in every row"),
        ([0.5, 1.5, np.inf], None, "infinite"),
        (["0", "1"] * 4 + ["y"], None, "'y' in row 9, among labels that are numbers"),
        ([0, 1], "regresion", "Did you mean 'regression'"),
    ],
)
def test_faults_are_named(values, task, message):
    with pytest.raises(InputError, match=message):
        Target.infer(pd.Series(values), task)


def test_an_unknown_label_is_named():
    with pytest.raises(InputError, match="'c' in row 2, which is none of the classes"):
        Target.infer(["a", "b"]).encode(["a", "c"])


@pytest.mark.parametrize("wild", [1e30, -999_999_999])
def test_a_wild_amount_is_refused_by_its_row_and_a_long_tail_is_not(wild):
    random = np.random.default_rng(0)
    assert Target.infer(pd.Series(np.exp(random.normal(0, 6, 300)))).task == "regression"
    amounts = pd.Series(random.normal(100, 20, 300), name="price").mask(np.arange(300) == 17, wild)
    with pytest.raises(InputError, match=r"'price' .* in row 18"):
        Target.infer(amounts)
