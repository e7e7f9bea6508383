"""Parquet, workbooks, ARFF and LIBSVM say more than CSV does. What they say is never guessed again."""

from datetime import datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyarrow import parquet

from secateur.errors import InputError
from secateur.split.roles import Roles
from secateur.tables.cells import numbers
from secateur.tables.dates import ordering
from secateur.tables.reading import concatenate, read_table
from secateur.tables.schema import Schema

nan = np.nan


@pytest.fixture
def workbook(tmp_path):
    def workbook(*sheets, merges=(), hidden=()):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for number, rows in enumerate(sheets):
            sheet = book.create_sheet(f"s{number}")
            sheet.sheet_state = "hidden" if number in hidden else "visible"
            for row in rows:
                sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
        book.active = len(sheets) - 1
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


def matrix(table):
    return Schema.infer(table).matrix(table)


def test_typed_numbers_never_meet_the_decimal_mark(tmp_path, save, workbook):
    values, tags = [Decimal("1.234"), Decimal("12.500")], ["1,2", "3,4"]
    parquet.write_table(pa.table({"x": values, "tags": tags}), tmp_path / "a.parquet")
    arff = save("@relation r\n@attribute x real\n@attribute tags string\n@data\n1.234,'1,2'\n12.500,'3,4'\n")
    sheet = workbook([["x", "tags"], [1.234, "1,2"], ["12,5", "3,4"]])
    for path, format in ((tmp_path / "a.parquet", None), (arff, "arff"), (sheet, None)):
        for decimal in (None, ","):
            assert numbers(read_table(path, format=format, decimal=decimal).frame["x"]).tolist() == [
                1.234,
                12.5,
            ]

    commas = read_table(save("x;tags\n0,5;a\n2,5;b\n"))
    stacked = concatenate([commas, read_table(tmp_path / "a.parquet")])
    assert numbers(stacked.frame["x"]).tolist() == [0.5, 2.5, 1.234, 12.5]
    mixed = pd.DataFrame({"x": [1.234, Decimal("1.234"), "1.234"], "tags": "a"})
    assert Schema.infer(commas).matrix(mixed)[:, 0].tolist() == [1.234, 1.234, 1234]


def test_old_parquet_timestamps_keep_their_year(tmp_path):
    days = [datetime(9999, 12, 31), datetime(1500, 1, 1)]
    parquet.write_table(pa.table({"t": days}), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "a.parquet").frame["t"].tolist() == days


def test_a_named_range_index_is_a_column(tmp_path):
    frame = pd.DataFrame({"x": [0.5] * 5}, index=pd.RangeIndex(10, 20, 2, name="id"))
    frame.to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet", rows=2).frame["id"].tolist() == [10, 12, 14, 16, 18]
    frame.rename_axis(None).to_parquet(tmp_path / "a.parquet")
    assert list(read_table(tmp_path / "a.parquet").frame) == ["x"]


def test_durations_and_times_of_day_are_seconds(tmp_path, workbook, save):
    columns = {"wait": [timedelta(seconds=61), None, timedelta(days=2)], "at": [time(8, 30), time(0), None]}
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    sheet = workbook([list(columns), *zip(*columns.values(), strict=True)])
    text = save(pd.DataFrame(columns).to_csv(index=False))
    for table in (read_table(tmp_path / "a.parquet"), read_table(sheet), read_table(text), columns):
        assert_array_equal(matrix(table), [[61, 30600], [nan, 0], [172800, nan]])


def test_a_merged_cell_has_its_value_in_every_row(workbook):
    rows = [[], [None, "Sales"], [None, "area", "x", "z"], [None, "N", 1, 5], [None, None, 2], [None, "S", 3]]
    frame = read_table(workbook(rows, merges=["B2:D2", "B4:B5", "D4:D5", "C6:D6"])).frame
    assert frame.to_dict("list") == {"area": ["N", "N", "S"], "x": [1, 2, 3], "z": [5, 5, 3]}


def test_a_merged_header_in_two_tiers(workbook):
    rows = [["shop", "Sales", None, "y"], [None, "old", "new"], ["a", 1, 2, "no"], ["b", 3, 4, "yes"]]
    frame = read_table(workbook(rows, merges=["A1:A2", "B1:C1", "D1:D2"])).frame
    assert frame.iloc[0].to_dict() == {"shop": "a", "Sales old": 1, "Sales new": 2, "y": "no"}


@pytest.mark.parametrize(
    ("first", "hidden", "chosen"),
    [
        ([], [], "s1"),
        ([["Read me"], ["These are last year's orders."]], [], "s1"),
        ([["Report", "Orders"], ["Made", datetime(2024, 1, 1)], ["Rows", 2]], [], "s1"),
        ([["Column", "Type", "Meaning"], ["x", "number", "size"], ["y", "text", "label"]], [], "s1"),
        ([["a", "b", "c"], [1, 2, 3]], [0], "s1"),
        ([["x", "y"], [1, "a"]], [], "s0"),
    ],
)
def test_the_first_sheet_with_a_table_is_read(workbook, first, hidden, chosen):
    table = read_table(workbook(first, [["x", "y"], [1, "a"], [2, "b"]], hidden=hidden))
    assert table.notes[0].startswith(f"Read sheet '{chosen}'")


def test_arff_comments_tabs_quotes_weights_and_sparse_rows(save):
    text = (
        "@relation r % about\n@attribute\t'the size'\tinteger % cm\n"
        "@attribute kind{NA, 'it\\'s', \"10% off\"}\n@attribute y {yes,no}\n@data % rows\n"
        "1,NA,yes % checked\n"
        "2\t'it\\'s'\tno%x\n"
        "3.5 , \"10% off\" , 'yes', {2.5}\n"
        "?,?,no {0}\n"
        "{0 5, 2 no}\n"
        '{1 "it\'s"}, {3}\n'
    )
    table = read_table(save(text, "a.arff"))
    roles = Roles.read(table.frame, {"target": "y"})
    schema = Schema.infer(table, roles.non_features)
    assert (schema.names, schema.categories) == (["the size", "kind"], {1: ["10% off", "NA", "it's"]})
    assert_array_equal(schema.matrix(table), [[1, 1], [2, 2], [3.5, 0], [nan, nan], [5, 1], [0, 2]])
    assert (roles.target.classes, roles.y.tolist()) == (["no", "yes"], [1, 0, 1, 0, 0, 1])
    assert (roles.weight / roles.weight[0]).tolist() == pytest.approx([1, 1, 2.5, 0, 1, 3])


@pytest.mark.parametrize(
    ("declared", "cell", "meant"),
    [
        ("'MM.dd.yyyy'", "01.02.2020", "2020-01-02"),
        ("dd/MM/yy", "01/02/20", "2020-02-01"),
        ("yyyyMMdd", "20200102", "2020-01-02"),
        ("\"yyyy-MM-dd'T'HH:mm:ssZ\"", "2020-01-02T03:04:05+0100", "2020-01-02 02:04:05"),
        ('"d MMM yyyy h:mm a"', "'2 Jan 2020 1:30 PM'", "2020-01-02 13:30"),
        ("", "2020-01-02T03:04:05", "2020-01-02 03:04:05"),
    ],
)
def test_arff_dates_follow_their_declared_format(save, declared, cell, meant):
    text = f"@relation r\n@attribute d date {declared}\n@data\n{cell}\n"
    assert ordering(read_table(save(text, "a.arff")).frame["d"]).tolist() == [pd.Timestamp(meant).timestamp()]
    with pytest.raises(InputError, match="'d' has 'soon' in row 2"):
        ordering(read_table(save(text + "soon\n", "a.arff")).frame["d"])


@pytest.mark.parametrize("width", [2, 1000])
def test_qid_is_a_column_that_can_be_the_group(save, width):
    path = save("".join(f"{at % 2} qid:{at // 2} 1:{at} {width}:{-at} # c\n" for at in range(6)), "a.svm")
    table = concatenate([read_table(path)] * 2)
    assert Roles.read(table.frame, {"group": "qid"}).group.tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert Schema.infer(table, ["target"]).matrix(table).shape == (12, width)


def test_a_libsvm_label_can_be_a_feature(save):
    table = read_table(save("1 1:2 2:5\n3 1:4\n", "a.svm"))
    assert Schema.infer(table, ["f1"]).matrix(table).tolist() == [[5, 1], [0, 3]]


def test_a_faulty_libsvm_line_is_named(save):
    with pytest.raises(InputError, match="line 8 is '1 2:x'"):
        read_table(save("1 1:2\r\n" * 7 + "1 2:x\r\n" + "0 1:3\r\n" * 5, "a.svm"))


def test_the_time_column_stays_a_feature_unless_it_is_an_id():
    days = pd.date_range("2024-01-25", periods=12)
    frame = pd.DataFrame({"day": days, "x": np.arange(12) % 5, "target": np.arange(12) / 7})
    roles = Roles.read(frame, {"time": "day"})
    schema = Schema.infer(frame, roles.non_features)
    assert schema.names == ["day (days)", "day (month)", "day (day)", "day (weekday)", "x"]
    assert schema.matrix(frame)[:, 3].tolist() == days.day_of_week.tolist()
    assert "also a feature" in roles.notes[0]
    assert Schema.infer(frame, Roles.read(frame, {"time": "day", "id": ["day"]}).non_features).names == ["x"]


@pytest.mark.parametrize(("role", "cell"), [("weight", -1), ("weight", None), ("group", None)])
def test_a_faulty_role_names_its_column_and_row(role, cell):
    frame = pd.DataFrame({"w": [1, 2, cell, 1], "target": [0, 1, 0, 1]})
    with pytest.raises(InputError, match=r"Column 'w' has .* in row 3"):
        Roles.read(frame, {role: "w"})
