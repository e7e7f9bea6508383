"""A column's categories, counted and coded, for features and for labels alike."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from secateur.tables.cells import as_text, distinct
from secateur.tables.spellings import Vocabulary, is_code, loose_spelling
from secateur.tables.table import listing


def count_spellings(series: pd.Series, missing: Collection[str]) -> Counter[str]:
    """Count the rows of each different cell that is not missing."""
    cells, rows = distinct(as_text(series))
    spellings: Counter[str] = Counter()
    for spelling, count in zip(cells.to_pylist(), np.bincount(rows).tolist(), strict=True):
        if spelling.lower() not in missing:
            spellings[spelling] += count
    return spellings


def merge_spellings(spellings: Counter[str], column: object) -> tuple[Counter[str], list[str]]:
    """Count the rows of each category under its commonest spelling, and note the spellings merged."""
    counts: Counter[str] = Counter()
    chosen: dict[object, str] = {}
    merged = []
    for spelling, count in sorted(spellings.items(), key=lambda item: (-item[1], item[0])):
        usual = chosen.setdefault((spelling,) if is_code(spelling) else loose_spelling(spelling), spelling)
        counts[usual] += count
        if usual != spelling:
            merged.append(spelling)
    note = f"In column {column!r}, read {listing(merged)} as the commoner spelling of the same value."
    return counts, [note] if merged else []


def category_codes(series: pd.Series, vocabulary: Vocabulary) -> np.ndarray:
    """Return each row's position in `vocabulary`: UNSEEN if it is not there, NaN if it is missing."""
    cells, rows = distinct(as_text(series))
    return np.array([vocabulary.code(cell) for cell in cells.to_pylist()], np.float64)[rows]
