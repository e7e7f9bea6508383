"""From a column as the user has it to its (rows, width) part of the schema's matrix."""

import numpy as np

from secateur.export.onnx.dates import any_of, date_parts
from secateur.export.onnx.graph import ML, RUNTIME, Tensor, concatenate
from secateur.tables.schema import Column
from secateur.tables.spellings import MISSING, UNSEEN
from secateur.tables.words import PORTABLE_WORD

# A longer list of categories is one of codes, which are matched only as they are spelt.
RESPELT_LEVELS = 1000


def matrix_columns(column: Column, cells: Tensor) -> Tensor:
    if column.kind == "number":
        return cells.with_axis(1)
    if column.kind == "date":
        return date_parts(cells, column.levels)
    missing = cells.op("RegexFullMatch", pattern=any_of(MISSING))
    if column.kind == "text":
        return _word_codes(column, missing.op("Where", "", cells))
    codes = _coded(cells, _spellings(column), UNSEEN)
    return (missing & (codes < 0)).where(np.nan, codes).with_axis(1)


def _coded(text: Tensor, codes: dict[str, int], default: int) -> Tensor:
    keys, values = list(codes), list(codes.values())
    return text.op(
        "LabelEncoder", domain=ML, keys_strings=keys, values_int64s=values, default_int64=default
    ).doubles()


def _spellings(column: Column) -> dict[str, int]:
    """Each category, and the usual other ways to write it that the schema accepts."""
    spellings = list(column.levels)
    if len(spellings) <= RESPELT_LEVELS:
        spellings += ["true", "false", "0", "1", "0.0", "1.0"]
        spellings += [
            other for each in column.levels for other in (f"{each}.0", f"{each}.", each.removesuffix(".0"))
        ]
        spellings += [
            case(each) for each in spellings for case in (str.lower, str.upper, str.title, str.capitalize)
        ]
        spellings += [padded for each in spellings for padded in (f" {each}", f"{each} ")]
    codes = {spelling: column.vocabulary.code(spelling) for spelling in spellings}
    return {spelling: int(code) for spelling, code in codes.items() if code >= 0}


def _word_codes(column: Column, text: Tensor) -> Tensor:
    """The different codes in rising order. `none` stands for any other word, and sorts last."""
    none = len(column.levels)
    words = text.op("Tokenizer", domain=RUNTIME, mark=0, mincharnum=1, pad_value="", tokenexp=PORTABLE_WORD)
    padding = text.each_row(np.full(column.width + 1, float(none)))
    codes = concatenate([_coded(words, column.word_codes, none), padding])
    codes = _smallest(codes, codes.op("Shape", start=1))
    this, following = codes.part(0, -1), codes.part(1, np.iinfo(np.int32).max)
    codes = _smallest(this.equals(following).where(none, this), [column.width])
    return codes.equals(none).where(np.nan, codes)


def _smallest(values: Tensor, count: Tensor | list[int]) -> Tensor:
    return values.graph.outputs(2, "TopK", values, count, largest=0)[0]
