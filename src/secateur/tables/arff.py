"""Weka's ARFF: declarations above rows.

SciPy's reader and liac-arff both refuse comments after a row and weights. The first also refuses strings
and accents, and the second dates.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.tables.cells import locate, numbers
from secateur.tables.table import Table, require_distinct

WEIGHT = "instance weight"
MAX_CELLS = 200_000_000

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{},]|%.*|[^\s{},%]+""")
_NEEDS_TOKENS = re.compile(r"""['"%{\s]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's date patterns, longest first, and their counterparts in strptime.
_DATE_FIELDS = {
    "yyy+": "%Y", "yy": "%y", "y": "%Y", "MMMM+": "%B", "MMM": "%b", "M+": "%m", "d+": "%d", "D+": "%j",
    "EEEE+": "%A", "E+": "%a", "H+": "%H", "h+": "%I", "m+": "%M", "s+": "%S", "S+": "%f", "a+": "%p",
    "z+": "%Z", "[ZX]+": "%z",
}  # fmt: skip

Cells = Sequence[str | None]


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    zero: str | None = None  # what a sparse row means by leaving it out
    pattern: str | None = None  # of a date


def read_arff(text: str) -> Table:
    lines = (line for line in map(str.strip, re.split("[\r\n]", text)) if line and line[0] != "%")
    attributes = _attributes(lines)
    require_distinct(attribute.name for attribute in attributes)
    zeros = [attribute.zero for attribute in attributes]
    rows, weights = [], []
    for number, line in enumerate(lines, 1):
        cells, weight = _row(line, zeros)
        if len(cells) != len(zeros):
            raise InputError(
                f"row {number:,} has {len(cells)} cells for {len(zeros)} attributes: {line[:80]!r}."
            )
        if number * len(zeros) > MAX_CELLS:
            raise InputError(f"it has over {MAX_CELLS:,} cells. Save it as LIBSVM or Parquet.")
        rows.append(cells)
        weights.append(weight)

    columns = zip(attributes, zip(*rows, strict=True), strict=False)
    frame = pd.DataFrame({attribute.name: _column(attribute, cells) for attribute, cells in columns})
    frame.attrs = {"separator": ","}
    if not any(weights):
        return Table(frame)
    frame[WEIGHT] = _column(Attribute(WEIGHT, "numeric"), [weight or "1" for weight in weights])
    frame.attrs.update(weight=WEIGHT, aside=[WEIGHT])
    return Table(frame, notes=["The numbers in braces are the rows' weights."])


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attributes(lines: Iterator[str]) -> list[Attribute]:
    """Read the declarations, up to and including @data."""
    attributes: list[Attribute] = []
    for line in lines:
        keyword, *rest = _tokens(line)
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() != "@attribute":
            continue
        name, kind, *details = [_unquoted(token) for token in [*rest, "", ""]]
        if kind == "{":
            attributes.append(Attribute(name, "nominal", zero=_cell(_between_commas(rest[2:-1])[0])))
        elif kind.lower() in ("numeric", "real", "integer"):
            attributes.append(Attribute(name, "numeric", zero="0"))
        elif kind.lower() in ("string", "date"):
            attributes.append(Attribute(name, kind.lower(), pattern=" ".join(details).strip() or None))
        else:
            raise InputError(f"{line[:80]!r} is not a numeric, nominal, string or date attribute.")
    raise InputError("an ARFF file needs @attribute lines and then a @data line.")


def _row(line: str, zeros: Cells) -> tuple[Cells, str | None]:
    """Return a row's cells and its weight."""
    if not _NEEDS_TOKENS.search(line):
        return [None if cell in ("", "?") else cell for cell in line.split(",")], None
    tokens, weight = _tokens(line), None
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight = tokens[-2]
        tokens = tokens[:-4] if tokens[-4] == "," else tokens[:-3]
    if tokens[:1] == ["{"] and tokens[-1] == "}":
        return _sparse_row(tokens[1:-1], zeros, line), weight
    groups = _between_commas(tokens)
    if len(groups) < len(zeros):  # Tabs and spaces separate cells too.
        groups = [[token] for token in tokens if token != ","]
    return [_cell(group) for group in groups], weight


def _sparse_row(tokens: list[str], zeros: Cells, line: str) -> Cells:
    cells = list(zeros)
    for index, *value in filter(None, _between_commas(tokens)):
        if not index.isdecimal() or int(index) >= len(cells):
            raise InputError(f"the row {line[:80]!r} has {index!r}, which numbers none of the attributes.")
        cells[int(index)] = _cell(value)
    return cells


def _between_commas(tokens: list[str]) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return groups


def _cell(tokens: list[str]) -> str | None:
    return None if tokens == ["?"] else " ".join(map(_unquoted, tokens)).strip() or None


def _column(attribute: Attribute, cells: Cells) -> pd.Series:
    """Give a column its declared type, so that nothing about it is guessed later."""
    text = pd.Series(cells, dtype="str", name=attribute.name)
    if attribute.kind == "nominal":
        return text.astype("category")
    if attribute.kind == "numeric":
        if text.dropna().str.fullmatch(r"-?[0-9]{1,18}").all():
            return text.astype("int64[pyarrow]").astype("Int64")
        text.attrs["decimal"] = "."
        return pd.Series(numbers(text))
    if attribute.kind == "date" and attribute.pattern:
        dates = pd.to_datetime(text, format=_strptime(attribute.pattern), utc=True, errors="coerce")
        if (stray := np.asarray(dates.isna() & text.notna())).any():
            raise InputError(f"{locate(text, stray)}, which is not a date like {attribute.pattern!r}.")
        return dates
    return text


def _strptime(pattern: str) -> str:
    def translate(found: re.Match[str]) -> str:
        piece = found[0]
        if piece[0] == "'":
            return piece[1:-1] or "'"
        for field, directive in _DATE_FIELDS.items():
            if re.fullmatch(field, piece):
                return directive
        raise InputError(f"the date format {pattern!r} has {piece!r}, which is not supported.")

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern.replace("%", "%%"))
