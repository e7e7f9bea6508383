"""Weka's ARFF: declarations above CSV rows. SciPy's reader refuses string attributes and accents."""

import csv
import re

import pandas as pd

from secateur.errors import InputError
from secateur.tables.table import Table, require_distinct

ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\S.*)""", re.IGNORECASE)


def read_arff(text: str) -> Table:
    lines = [line for line in map(str.strip, re.split("[\r\n]", text)) if line and line[0] != "%"]
    start = next((at for at, line in enumerate(lines) if line.lower() == "@data"), 0)
    kinds = [(m[1] or m[2] or m[3], m[4]) for m in map(ATTRIBUTE.match, lines[:start]) if m]
    if not kinds:
        raise InputError("an ARFF file needs @attribute lines and then a @data line.")
    names = [name for name, _ in kinds]
    require_distinct(names)

    rows = []
    for number, line in enumerate(lines[start + 1 :], 1):
        if line[0] == "{":
            raise InputError("sparse ARFF is not supported. Save the data as LIBSVM or as dense ARFF.")
        quote = '"' if re.match("[^']*\"", line) else "'"
        row = next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True))
        if len(row) != len(names):
            raise InputError(
                f"row {number:,} has {len(row)} cells for {len(names)} attributes: {line[:80]!r}."
            )
        rows.append([None if cell in ("", "?") else cell for cell in map(str.strip, row)])
    frame = pd.DataFrame(rows, columns=names, dtype="str")
    frame.attrs = {"separator": ",", "categorical": [name for name, kind in kinds if kind[0] == "{"]}
    return Table(frame)
