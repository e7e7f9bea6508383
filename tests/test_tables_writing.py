import csv
import io

import numpy as np
import pandas as pd

from secateur.tables.cells import numbers
from secateur.tables.reading import read_table
from secateur.tables.writing import write_csv


def written(rows, **options):
    stream = io.StringIO()
    write_csv(rows, stream, **options)
    return stream.getvalue()


def test_rows_gaps_and_the_header():
    rows = [{"model": "a", "size": 3, "kept": True}, {"model": "b, c", "size": None, "kept": False}]
    assert written(rows) == 'model,size,kept\na,3,True\n"b, c",,False\n'
    assert written(pd.DataFrame({"x": [0.5, np.nan]}), header=False) == '0.5\n""\n'
    assert written(pd.DataFrame({"x": []})) == "x\n"


def test_formulas_are_neutralised_and_numbers_are_not():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", '=T("a",\n1)']
    harmless = ["-1", "+1", "-1.5e-3", "-0,5", "007", "a=b", "Zürich"]
    cells = [cell for (cell,) in csv.reader(io.StringIO(written(pd.DataFrame({"=x": formulas + harmless}))))]
    assert cells == ["'=x", *("'" + formula for formula in formulas), *harmless]


def test_a_stream_gets_utf8_whatever_its_encoding():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    write_csv([{"é": "東"}], stream)
    assert stream.buffer.getvalue().decode() == "é\n東\n"


def test_floats_read_back_exactly_across_batches(tmp_path):
    values = np.random.default_rng(0).normal(size=70_000)
    write_csv(pd.DataFrame({"x": values, "y": "a"}), tmp_path / "new" / "a.csv")
    assert np.array_equal(numbers(read_table(tmp_path / "new" / "a.csv").frame["x"]), values)
