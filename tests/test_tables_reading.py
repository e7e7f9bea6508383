import bz2
import gzip
import lzma
import re
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from secateur.errors import InputError
from secateur.files import sha256
from secateur.tables.cells import numbers
from secateur.tables.dates import ordering
from secateur.tables.reading import concatenate, read_batches, read_table
from secateur.tables.schema import Schema
from secateur.tables.target import Target

CLEAN = "size,city,y\n1.5,Zürich,007\n,Rome,1.0\n-1200.25,Rome,None\n"
MATRIX = [[1.5, 1], [np.nan, 0], [-1200.25, 0]]
SEMICOLONS = "size;city;y\n1,5;Zürich;007\n;Rome;1.0\n-1.200,25;Rome;None\n"


def assert_clean(table):
    schema = Schema.infer(table, exclude=["y"])
    assert (schema.names, schema.categories) == (["size", "city"], {1: ["Rome", "Zürich"]})
    assert_array_equal(schema.matrix(table), MATRIX)
    assert table.frame["y"].tolist() == ["007", "1.0", "None"]


DIALECTS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "\ufeffCafé sales\nby city, all years\n\n" + CLEAN,
    "padded title": "Sales;;\nExported;2024-01-31;\n;;\n" + SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "padding": CLEAN.replace(",", " ,\xa0"),
    "spaced quotes": CLEAN.replace(",Rome", ', "Rome"'),
    "question mark": CLEAN.replace("\n,", "\n?,"),
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "accounts": CLEAN.replace("-1200.25", '"($1,200.25)"').replace("1.5", "150%"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "units": CLEAN.replace("y\n1.5", "y\n(kg),-,\n1.5"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "dos ending": CLEAN + "\x1a",
    "no last newline": CLEAN.strip(),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_table(save, dialect):
    assert_clean(read_table(save(DIALECTS[dialect])))


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zst", pa.Codec("zstd").compress)],
)
def test_compressed_files_whole_and_cut_short(save, suffix, pack):
    packed = bytes(pack(CLEAN.encode()))
    assert_clean(read_table(save(packed, f"a [1]*.csv.{suffix}")))
    with pytest.raises(InputError, match="damaged"):
        read_table(save(packed[:-12], f"cut.csv.{suffix}"))


def test_a_zip_holds_one_table(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("__MACOSX/._a.csv", "")
    assert_clean(read_table(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(InputError, match="one file, not 2"):
        read_table(path)


def test_skipped_lines_are_noted(save):
    table = read_table(save("Sales\nshop,n\n,(kg)\na,1\nb,2\nc,3\nTotal,6\n"))
    assert table.frame["n"].tolist() == ["1", "2", "3"]
    assert [re.findall("'(.*?)'", note) for note in table.notes] == [["Sales"], ["(kg)"], ["Total"]]
    assert len(read_table(save("shop,n\na,1\nTotal,2\nb,3\nTotal,6\n")).frame) == 4


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (",y\n0,a\n1,b\n", {"column 1": ["0", "1"], "y": ["a", "b"]}),
        ("x\n1\n2\n", {"x": ["1", "2"]}),
        ("Title\n0,1,y\n5,6,a\n", {"0": ["5"], "1": ["6"], "y": ["a"]}),
        ('a,b\n"x\ny",5" disk\n"p;q",r\n', {"a": ["x\ny", "p;q"], "b": ['5" disk', "r"]}),
        ("a,b,,,\n1,2,,,\n3,4,,,\n", {"a": ["1", "3"], "b": ["2", "4"]}),
    ],
)
def test_unusual_headers_and_cells(save, text, columns):
    assert read_table(save(text)).frame.dropna(axis=1).to_dict("list") == columns


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", {}, "row 2 has 2 cells, but the header has 3: '4,5'"),
        ("a,b,c\n1,2,3\n4,5,6,7\n8,9,10,11\n12,13,14,15\n", {}, "row 2 has 4 cells"),
        ("a,b\nr1,1,2\nr2,3,4\n", {}, "row 1 has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', {}, "never closed"),
        ("a,b,a\n1,2,3\n", {}, "More than one column is named 'a'"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not utf-8 text.*option encoding"),
        (CLEAN.encode("utf-16-le"), {}, "option encoding"),
        (CLEAN, {"encoding": "klingon"}, "Unknown encoding"),
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        (CLEAN, {"format": "parquet"}, "another format"),
        (CLEAN, {"format": "xlsx"}, "another format"),
        (CLEAN, {"format": "libsvm"}, "each line must read like"),
        (CLEAN, {"format": "arff"}, "@attribute"),
        (CLEAN, {"format": "parqet"}, "Did you mean 'parquet'"),
        (CLEAN, {"categorical": ["cty"]}, "Did you mean 'city'"),
        (CLEAN, {"separator": "::"}, "one character"),
        (CLEAN, {"sheet": "a"}, "for workbooks"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(save, content, options, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content), **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.csv"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,z\n1.234,a\n", {}, 1.234),
        ("x;z\n1.234;0.5\n", {}, 1.234),
        ("x;z\n1.234;0,5\n", {}, 1234),
        ("x;z\n1,234;0,5\n", {}, 1.234),
        ('x,z\n"1,234",0.5\n', {}, 1234),
        ("x;z\n1.234;a\n", {"decimal": ","}, 1234),
        ("x;z\n1,234;a\n", {"decimal": "."}, 1234),
        ("x;z\n1 234,5 €;a\n", {}, 1234.5),
        ("x;z\n1,00,000;0,5\n", {}, 100_000),
        ("x;z\n1.234;a\n", {}, None),
        ('x,z\n"1,234",a\n', {}, None),
    ],
)
def test_decimal_marks(save, text, options, expected):
    column = read_table(save(text), **options).frame["x"]
    if expected is None:
        with pytest.raises(InputError, match=r"'x' has '1.234' in row 1.*option decimal"):
            numbers(column)
    else:
        assert numbers(column).tolist() == [expected]


def test_an_unclear_date_needs_the_option(save):
    path = save("when,z\n01/02/2024,a\n")
    with pytest.raises(InputError, match=r"'when' has '01/02/2024'.*day_first"):
        ordering(read_table(path).frame["when"])
    for day_first, meant in ((True, "2024-02-01"), (False, "2024-01-02")):
        assert (
            ordering(read_table(path, day_first=day_first).frame["when"]) == pd.Timestamp(meant).timestamp()
        )


def test_a_model_remembers_conventions_but_accepts_other_dialects(save):
    training = read_table(save("x;when\n0,5;13/01/2024\n2,5;14/02/2024\n"))
    schema = Schema.from_json(Schema.infer(training).to_json())
    expected = schema.matrix(pd.DataFrame({"x": [1234.0], "when": pd.to_datetime(["2024-02-01"])}))
    assert expected.tolist() == [[1234, 19754, 2, 1, 3]]
    for text in ("x;when\n1.234;01/02/2024\n", "x,when\n1234.000,2024-02-01\n"):
        assert_array_equal(schema.matrix(read_table(save(text))), expected)
    assert schema.matrix(read_table(save("x,when\n1.234,02/13/2024\n")))[0, :4].tolist() == [
        1.234,
        19766,
        2,
        13,
    ]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_batches_equal_the_whole_and_floats_are_exact(tmp_path, suffix):
    random = np.random.default_rng(0)
    values = random.normal(size=(60_000, 4)) * 10.0 ** random.integers(-30, 30, (60_000, 4))
    path = tmp_path / f"a.{suffix}"
    getattr(pd.DataFrame(values).add_prefix("x"), f"to_{suffix}")(path, index=False)
    table, batches = read_table(path, rows=10_000), list(read_batches(path, rows=10_000))
    schema = Schema.infer(table)
    assert len(batches) > 2
    assert_array_equal(schema.matrix(table), values)
    assert_array_equal(np.vstack([schema.matrix(batch) for batch in batches]), values)


def test_a_later_batch_names_the_row_in_the_file(save):
    *_, last = read_batches(save("x,z\n" + f"1,{'z' * 100}\n" * 30_000 + "oops,z\n"), rows=1)
    with pytest.raises(InputError, match="'oops' in row 30,001"):
        numbers(last.frame["x"])


def test_parquet_keeps_types_and_a_named_index(tmp_path):
    frame = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None], "Int64"),
            "day": [date(1970, 1, 2), date(1970, 2, 2)],
            "price": [Decimal("1.250"), Decimal("2.000")],
            "tags": [[1, 2], [3]],
            "blob": [b"\xff", b"\xfe"],
        }
    )
    frame.set_index("id").to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert table.frame["id"][0] == 2**60 + 1
    schema = Schema.infer(table, exclude=["id"])
    assert schema.names == ["day (days)", "day (month)", "day (weekday)", "price", "tags", "blob"]
    assert schema.matrix(table)[:, :4].tolist() == [[1, 1, 4, 1.25], [32, 2, 0, 2]]


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["A cover page"])
    sheet = book.create_sheet("Data")
    for row in (["Sales"], [], ["size", "city ", "y"], [1.5, "Zürich", "007"], ["n/a", " Rome", "1.0"]):
        sheet.append(row)
    sheet.append([-1200.25, "Rome", "None"])
    book.save(path)
    for table in (read_table(path, sheet="data"), read_table(path)):
        assert_clean(table)
        assert "Read sheet 'Data'" in table.notes[0]
    with pytest.raises(InputError, match=r"holds no table.*'Data'"):
        read_table(path, sheet="Sheet")
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, sheet="Dta")


def test_arff(save):
    text = (
        "% note\n@RELATION r\n@attribute 'size' real\n@attribute city string\n@attribute y {007,1.0,None}\n"
        "@data\n1.5, 'Zürich', 007\n?,\"Rome\",1.0\n% note\n-1200.25,Rome,None\n"
    )
    assert_clean(read_table(save(text, "a.dat")))
    assert Schema.infer(read_table(save(text, "a.arff"))).categories[2] == ["007", "1.0", "None"]
    with pytest.raises(InputError, match="row 4 has 2 cells"):
        read_table(save(text + "1,Rome\n", "a.arff"))


@pytest.mark.parametrize("width", [3, 1000])
@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_files_align_by_index(save, width, first):
    training = read_table(save(bz2.compress(f"+1 {first}:0.5 {width}:2\n-1 2:4\n".encode()), "a.trn.bz2"))
    assert (training.sparse is None, training.frame["target"].tolist()) == (width == 3, ["+1", "-1"])
    schema = Schema.infer(training, exclude=["target"])

    def cells(table):
        matrix = schema.matrix(table)
        assert matrix.shape[1] == len(schema.names)
        row = (matrix if width == 3 else matrix.toarray())[-1]
        return {name: value for name, value in zip(schema.names, row, strict=True) if value}

    narrower, wider = (read_table(save(text, "b.svm")) for text in ("1 2:7\n", "1 2:7 2000:1\n"))
    assert cells(narrower) == cells(wider) == cells(concatenate([training, narrower])) == {"f2": 7}
    assert cells(read_table(save(f"1 {first}:3 {width}:9\n", "b.svm"))) == {f"f{first}": 3, f"f{width}": 9}


def test_concatenation_matches_columns_by_name(save):
    first = read_table(save("size,city,y\n1.5,Zürich,007\n"))
    assert_clean(concatenate([first, read_table(save("Y,city,size\n1.0,Rome,\nNone,Rome,-1200.25\n"))]))
    with pytest.raises(InputError, match="only some have 'city'"):
        concatenate([first, read_table(save("size,y\n1,2\n"))])


@pytest.mark.parametrize(("name", "shape"), [("phoneme", (5404, 6)), ("magic", (19020, 11))])
def test_bundled_data(name, shape):
    path = Path(__file__).parents[1] / "data" / f"{name}.csv.gz"
    assert read_table(path).frame.shape == shape
    assert sha256(path) in path.with_name("README.md").read_text(encoding="utf-8")


def test_the_public_suite_reads_as_in_pandas(shared_data):
    tasks = []
    for path in sorted((shared_data / "suite").iterdir()):
        table = read_table(path)
        label = table.frame.columns[-1]
        schema = Schema.infer(table, exclude=[label])
        if path.suffix == ".xlsx":
            peer = pd.read_excel(path, engine="openpyxl").rename(columns=lambda name: " ".join(name.split()))
        else:
            peer = pd.read_csv(path, sep=";" if "wine" in path.name else ",")
        np.testing.assert_allclose(schema.matrix(table), schema.matrix(peer), rtol=1e-13)
        tasks.append(Target.infer(table.frame[label]).task)
    assert [tasks.count(task) for task in ("binary", "multiclass", "regression")] == [10, 4, 2]


def test_reuters_stays_sparse(shared_data):
    table = concatenate([read_table(path) for path in (shared_data / "reuters").iterdir()])
    assert Schema.infer(table).matrix(table).shape == table.sparse.shape == (11069, 8315)
