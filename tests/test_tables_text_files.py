"""Encodings, stray quotes and empty records in text files."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from secateur.errors import InputError
from secateur.tables.cells import numbers
from secateur.tables.reading import concatenate, read_batches, read_table
from secateur.tables.schema import Schema

TEXT = "città,prix\nZoë’s café,5 €\nRome,7 €\n"  # noqa: RUF001
COLUMNS = {"città": ["Zoë’s café", "Rome"], "prix": ["5 €", "7 €"]}  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_what_excel_saves_is_read_by_default(save, encoding, pack):
    mark = "\ufeff" if encoding.startswith("utf-16") else ""
    table = read_table(save(pack((mark + TEXT.replace(",", "\t")).encode(encoding)), "a.txt"))
    assert table.frame.to_dict("list") == COLUMNS
    assert bool(table.notes) == (not encoding.startswith("utf-8"))


def test_other_encodings_are_read_by_name_in_every_text_format(save):
    arff = "@relation r\n@attribute город string\n@data\nМосква\n"  # noqa: RUF001
    for text, encoding in (("город\nМосква\n", "cp1251"), (arff, "koi8-r"), (arff, "utf-16")):  # noqa: RUF001
        table = read_table(save(text.encode(encoding), "a.txt"), encoding=encoding)
        assert table.frame.to_dict("list") == {"город": ["Москва"]}


@pytest.mark.parametrize(("encoding", "rows"), [("cp1252", 3000), ("utf-8", 18_000)])
def test_a_first_accent_far_down_the_file(save, encoding, rows):
    text = "name,b\nJohn Smith,London\x0bUK\n" + f"Mary Jones,{'Paris ' * 170}\n" * rows + "2,Zoë\n"
    assert read_table(save(text.encode(encoding))).frame["b"].iloc[-1] == "Zoë"


def test_valid_utf8_is_read_as_written_whatever_it_looks_like(save):
    draw = random.Random(0)
    pieces = [
        "Ã©",
        "é",
        "€",
        "報",
        "😀",
        "x",
        "\0",
        "\x1b$B",
        "\x1a",
        "+AGE-",
        "<meta charset=cp1252>",
        "John",
    ]
    for _ in range(100):
        cells = ["".join(draw.choices(pieces, k=draw.randint(1, 3))) for _ in range(draw.randint(1, 4))]
        table = read_table(save("n,text\n" + "".join(f"1,{cell}\n" for cell in cells)))
        assert table.frame["text"].tolist() == cells


def with_quotes(separator, column, opened, closed=None):
    rows = [["n", "kind", "y"], *([str(at), "ab"[at % 2], str(at % 3)] for at in range(1, 31))]
    for at, row in enumerate(rows):
        row.insert(column, {0: "remark", opened: '"Nice', closed: '7"'}.get(at, "fine"))
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("column", [0, 1, 3])
@pytest.mark.parametrize(("opened", "closed"), [(4, 20), (4, 5), (4, None), (29, None), (1, 30)])
def test_a_stray_quote_never_swallows_rows(save, column, opened, closed):
    for separator in "\t;":
        frame = read_table(save(with_quotes(separator, column, opened, closed))).frame
        assert (len(frame), frame["remark"][opened - 1]) == (30, '"Nice')
    with pytest.raises(InputError, match=f"row {opened}\\b.*never closed"):
        read_table(save(with_quotes(",", column, opened, closed)))


def test_a_stray_quote_in_a_later_block_names_its_row(save):
    row = f"1\t{'x' * 1000}\t0\n"
    with pytest.raises(InputError, match="'Nice' in column 'b', row 3,001"):
        read_table(save("a\tb\tc\n" + row * 3000 + '2\t"Nice\t1\n' + row + '3\t7"\t0\n'))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_properly_quoted_cells_are_read_as_by_the_csv_module(save, separator):
    draw = random.Random(0)
    pieces = ["4 High St", ", Flat 2", "\nLeeds", ", UK", '5" disk', "\n\nThanks", "; also"]
    for _ in range(40):
        column = draw.randrange(3)
        rows = [[str(at), "ab"[at % 2]] for at in range(draw.randint(3, 12))]
        for row in rows:
            row.insert(column, "To " + "".join(draw.choices(pieces, k=draw.randint(1, 5))))
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([["p", "q", "r"], *rows])
        assert read_table(save(text.getvalue())).frame.to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n,\n1,x\n\n  \n , \n2,y\n,\n", [np.nan, 1, np.nan, 2, np.nan]),
        ('a\n1\n""\n\n  \n2\n', [1, np.nan, 2]),
        ("a,b\n,\n,\n", [np.nan, np.nan]),
        ("a,b\n1,x\n,\n2,y\n,\n,\n,\n", [1, np.nan, 2]),
        ("a,b\n1,5\n2,5\n3,5\n,\nTotal,15\n,\n", [1, 2, 3]),
    ],
)
def test_an_empty_record_keeps_its_place_and_a_blank_line_has_none(save, text, expected):
    (table,) = read_batches(save(text), keep_empty=True)
    assert_array_equal(numbers(table.frame["a"]), expected)


def test_empty_records_keep_their_places_across_batches(save):
    text = "a,b\n" + "".join(",\n" if at % 7 == 3 else f"{at},{'x' * 999}\n" for at in range(6000))
    batches = list(read_batches(save(text), keep_empty=True, rows=1))
    assert len(batches) > 2
    values = np.concatenate([numbers(batch.frame["a"]) for batch in batches])
    assert_array_equal(values, np.where(np.arange(6000) % 7 == 3, np.nan, np.arange(6000)))


def test_a_message_names_the_row_in_its_own_file(save):
    tables = [read_table(save("x\n1\n2\n3\n4\n", "train.csv")), read_table(save("x\n5\nsix\n", "test.csv"))]
    with pytest.raises(InputError, match=r"'x' has 'six' in row 2 of test\.csv"):
        Schema.infer(concatenate(tables))


def test_times_of_day_and_durations_are_seconds():
    cells = ["08:30", "8:30:01.5", "12:05 AM", "1:00:00 pm", "30:00:00", "-0:01", "2 days 00:00:01", None]
    assert_array_equal(numbers(pd.Series(cells)), [30600, 30601.5, 300, 46800, 108000, -60, 172801, np.nan])


def test_slips_in_a_category_are_the_same_category():
    schema = Schema.infer({"city": ["Rome", "Rome", "Rome.", "\uff32ome", "Oslo"]})
    assert schema.categories == {0: ["Oslo", "Rome"]}
