"""A table as it was read, and its columns' names. Importing it needs no pandas."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from secateur.errors import InputError, nearest

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    """Rows of a file. Cells that were text stay text, trimmed, so that labels and ids keep their spelling.

    `frame.attrs` tells how to type them, and pandas hands it on to every column taken from the frame:

    - `decimal`, `day_first`, `categorical`: the user's options
    - `seen_decimal`, `seen_day_first`: what the first rows of the file show
    - `separator`: of a delimited file
    - `first_index`: 0 or 1, the lowest feature index of a LIBSVM file
    - `offset`: the number of rows in earlier batches
    - `file`, `parts`: the file's name, and the name and rows of each file that was stacked
    - `targets`, `weight`, `aside`: the columns that the file itself declares as its targets, as weights,
      and as no features
    """

    frame: "pd.DataFrame"
    sparse: Any = None  # CSR features of a wide LIBSVM file; `frame` then holds only the label.
    notes: list[str] = field(default_factory=list)


def find_column(name: object, columns: Iterable[Any]) -> Any:
    """Return the column of this name, or else the only one that differs from it in case or padding."""
    columns = list(columns)
    if (found := match_column(name, columns)) is None:
        raise InputError(f"There is no column {name!r}. {nearest(name, columns)}")
    return found


def match_column(name: object, columns: Sequence[Any]) -> Any:
    """Like `find_column`, but return None if there is no such column."""
    if name in columns:
        return name
    close = [column for column in columns if _loose(column) == _loose(name)]
    return close[0] if len(close) == 1 else None


def _loose(name: object) -> str:
    return "".join(unicodedata.normalize("NFC", str(name)).casefold().replace("_", " ").split())


def array_names(width: int) -> list[str]:
    """The names of a bare array's columns."""
    return [f"x{at}" for at in range(width)]


def feature_names(first: int, width: int) -> list[str]:
    """The names of a LIBSVM file's features."""
    return [f"f{index}" for index in range(first, first + width)]


def listing(names: Iterable[object], limit: int = 8) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:limit]) + (f" and {len(quoted) - limit:,} more" if len(quoted) > limit else "")


def require_distinct(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}. Give each its own name.")
