"""The type of each feature column, and the matrix of numbers that follows. Importing it needs only NumPy."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from secateur.errors import InputError
from secateur.tables.plain import PlainReader, Unusual
from secateur.tables.spellings import UNSEEN, Vocabulary
from secateur.tables.table import array_names, feature_names, listing, match_column
from secateur.tables.words import spelling_codes


@dataclass(frozen=True)
class Column:
    """One input column. `levels` holds its categories, its words, or the parts of a date that are used."""

    name: str
    kind: str  # number, date, category or text
    levels: list[str] = field(default_factory=list)
    convention: Any = None  # the decimal mark, or whether the day comes first
    width: int = 1  # of text: the most words that a cell keeps

    @property
    def names(self) -> list[str]:
        """The names of this column's part of the matrix."""
        if self.kind == "text":
            return [f"{self.name} (word {place + 1})" for place in range(self.width)]
        return [f"{self.name} ({part})" for part in self.levels] if self.kind == "date" else [self.name]

    @cached_property
    def word_codes(self) -> dict[str, int]:
        """Every spelling that counts as one of a text column's words."""
        return spelling_codes(self.levels)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.levels)


@dataclass(frozen=True)
class WordColumns:
    """Matrix columns `start:stop` hold a text's different word codes, from 0 to `words - 1`, then NaN."""

    start: int
    stop: int
    words: int


@dataclass(frozen=True)
class Schema:
    """How to turn a table's features into numbers. It never looks at labels.

    Data are a Table, a pandas, polars or Arrow table, a dict (one row, or a column under each name) or
    a list of dicts, all read by column name; or an array or sparse matrix, read by position.
    """

    columns: list[Column]
    inputs: list[str]  # Every feature column in training, dropped or not: the order of a bare array.
    separator: str | None = None
    sparse_width: int | None = None
    first_index: int | None = None
    notes: list[str] = field(default_factory=list, compare=False)

    @staticmethod
    def infer(
        data: Any, exclude: Iterable[Any] = (), categorical: Iterable[Any] = (), *, text: bool = False
    ) -> "Schema":
        """Type the columns of the data, apart from those in `exclude`. With `text`, prose becomes words."""
        from secateur.tables.inference import infer_schema

        return infer_schema(data, exclude, categorical, text)

    @property
    def names(self) -> list[str]:
        """The names of the matrix's columns."""
        if self.sparse_width is not None:
            return feature_names(self.first_index or 0, self.sparse_width)
        return [name for column in self.columns for name in column.names]

    @cached_property
    def sources(self) -> list[Column]:
        """The input column behind each column of a dense matrix."""
        return [column for column in self.columns for _ in column.names]

    @cached_property
    def categories(self) -> dict[int, list[str]]:
        """The vocabulary of each matrix column that holds codes."""
        return {at: column.levels for at, column in enumerate(self.sources) if column.kind == "category"}

    @cached_property
    def texts(self) -> list[WordColumns]:
        """Where each text column's words are. They come after all other columns of the matrix."""
        spans, start = [], 0
        for column in self.columns:
            stop = start + len(column.names)
            if column.kind == "text":
                spans.append(WordColumns(start, stop, len(column.levels)))
            start = stop
        return spans

    @property
    def plain_width(self) -> int:
        """The number of matrix columns ahead of the words."""
        return self.texts[0].start if self.texts else self.sparse_width or len(self.sources)

    def matrix(self, data: Any) -> Any:
        """Return rows x `names` as float64, or as CSR if training was sparse. Missing values are NaN."""
        try:
            return self._plain.matrix(data)
        except Unusual:
            pass
        from secateur.tables.columns import full_matrix

        return full_matrix(self, data)

    def unseen(self, data: Any, matrix: Any) -> dict[str, Counter[str]]:
        """Count, for each column, the rows of each value that is none of its categories.

        `matrix` is that of `data`. The counts of several batches add up, and `unseen_note` words them.
        """
        if not self.categories or UNSEEN not in (codes := matrix.take(self._coded, axis=1)):
            return {}
        strange = {
            self.sources[at].name: np.flatnonzero(column == UNSEEN)
            for at, column in zip(self.categories, codes.T, strict=True)
            if UNSEEN in column
        }
        try:
            cells = self._plain.cells(data)
            spelt = {name: [str(cells[name][row]) for row in rows] for name, rows in strange.items()}
        except Unusual:
            from secateur.tables.columns import spelt_cells

            spelt = spelt_cells(self, data, strange)
        return {name: Counter(map(str.strip, values)) for name, values in spelt.items()}

    def find(self, present: Collection[str]) -> list[str]:
        """Return the name that each of `columns` has among the data's."""
        # A column that has its exact name cannot also stand in for one that differs in case.
        spare = sorted(set(present) - set(self.inputs))
        found = [c.name if c.name in present else match_column(c.name, spare) for c in self.columns]
        if absent := [c.name for c, name in zip(self.columns, found, strict=True) if name is None]:
            raise InputError(
                f"The data lack columns that the model needs: {listing(absent, 20)}. "
                f"They have {listing(present) or 'none'}."
            )
        return found

    @cached_property
    def unnamed(self) -> bool:
        """Whether training had a bare array, so that its columns are known only by position."""
        return self.inputs == array_names(len(self.inputs))

    @cached_property
    def _coded(self) -> np.ndarray:
        return np.array(list(self.categories), np.intp)

    @cached_property
    def _plain(self) -> PlainReader:
        return PlainReader(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # What is cached is rebuilt on use, and holds functions that cannot be pickled.
        return type(self).from_json, (self.to_json(),)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(**{**saved, "columns": [Column(**column) for column in saved["columns"]]})


def unseen_note(column: str, counts: Counter[str]) -> str:
    """Word one entry of `Schema.unseen`."""
    shown = ", ".join(f"{value[:40]!r} ({rows:,})" for value, rows in counts.most_common(5))
    more = f" and {len(counts) - 5:,} more" if len(counts) > 5 else ""
    rows = f"{counts.total():,} rows" if counts.total() > 1 else "1 row"
    return (
        f"Column {column!r} has values that training did not see, in {rows}: {shown}{more}. "
        "They count as none of its categories."
    )
