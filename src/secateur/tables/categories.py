"""Which spellings name the same category, for features and for labels alike."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from secateur.tables.cells import as_text, distinct
from secateur.tables.table import listing

UNSEEN = -1


def _key(spelling: str) -> str:
    """Reduce 1, +1, 1.0 and True to one key, and likewise Yes and YES. No float rounds a long id."""
    if number := re.fullmatch(r"\+?(-?)0*(\d+)(?:\.(\d*?)0*|,(\d\d?))?", spelling):
        sign, whole, *decimals = number.groups("")
        return f"{sign}{whole}.{''.join(decimals).rstrip('0')}"
    words = " ".join(unicodedata.normalize("NFC", spelling).casefold().split())
    return {"false": "0.", "true": "1."}.get(words, words)


def _is_code(spelling: str) -> bool:
    """Codes differ by details that are slips elsewhere: Aa and AA, 07 and 007, 1.1 and 1.10."""
    return bool(re.fullmatch(r"(?i)(?!no$)[a-z]{1,2}|0\d+|\d+\.\d*[1-9]0*", spelling))


def count_categories(series: pd.Series, missing: Collection[str]) -> tuple[Counter[str], list[str]]:
    """Count the rows of each category under its commonest spelling, and note the spellings merged."""
    cells, rows = distinct(as_text(series))
    spellings: Counter[str] = Counter()
    for spelling, count in zip(cells.to_pylist(), np.bincount(rows).tolist(), strict=True):
        if spelling.lower() not in missing:
            spellings[spelling] += count
    counts: Counter[str] = Counter()
    chosen: dict[object, str] = {}
    merged = []
    for spelling, count in sorted(spellings.items(), key=lambda item: (-item[1], item[0])):
        usual = chosen.setdefault((spelling,) if _is_code(spelling) else _key(spelling), spelling)
        counts[usual] += count
        if usual != spelling:
            merged.append(spelling)
    note = f"In column {series.name!r}, read {listing(merged)} as the commoner spelling of the same value."
    return counts, [note] if merged else []


def category_codes(series: pd.Series, vocabulary: Sequence[str], missing: Collection[str]) -> np.ndarray:
    """Return each row's position in `vocabulary`: UNSEEN if it is not there, NaN if it is missing."""
    exact = {spelling: code for code, spelling in enumerate(vocabulary)}
    loose: dict[str, int] = {}
    for spelling, code in exact.items():
        key = _key(spelling)
        loose[key] = UNSEEN if key in loose else code

    def code_of(cell: str) -> float:
        if cell in exact:
            return exact[cell]
        return loose.get(_key(cell), np.nan if cell.lower() in missing else UNSEEN)

    cells, rows = distinct(as_text(series))
    return np.array([code_of(cell) for cell in cells.to_pylist()], np.float64)[rows]
