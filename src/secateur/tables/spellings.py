"""Which spellings name the same category, and which mean that a cell is empty. Needs no pandas."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence

UNSEEN = -1  # The code of a value that is not in the vocabulary.

# Marks that never name a category, and words that sometimes do (NA is also Namibia).
BLANKS = frozenset(
    ["", "?", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "<na>", "\\n"]
)
MISSING_WORDS = frozenset(["na", "n/a", "n.a.", "nan", "nat", "null"])
MISSING = BLANKS | MISSING_WORDS  # in a column of categories
NOT_A_VALUE = MISSING | {"none", "missing", "-", "--", ".", "\N{EN DASH}", "\N{EM DASH}"}  # among numbers

_NUMBER = re.compile(r"\+?(-?)0*(\d+)(?:\.(\d*?)0*|,(\d\d?))?")
_CODE = re.compile(r"(?i)(?!no$)[a-z]{1,2}|0\d+|\d+\.\d*[1-9]0*")
_TRUTHS = {"false": "0.", "true": "1."}


def loose_spelling(spelling: str) -> str:
    """Reduce 1, +1, 1.0 and True to one key, and likewise Yes, YES and "yes.". No float rounds a long id."""
    if number := _NUMBER.fullmatch(spelling):
        sign, whole, *decimals = number.groups("")
        return f"{sign}{whole}.{''.join(decimals).rstrip('0')}"
    words = " ".join(unicodedata.normalize("NFKC", spelling).casefold().split())
    if words.endswith(".") and words[-2:-1].isalpha():
        words = words[:-1]
    return _TRUTHS.get(words, words)


def is_code(spelling: str) -> bool:
    """Codes differ by details that are slips elsewhere: Aa and AA, 07 and 007, 1.1 and 1.10."""
    return bool(_CODE.fullmatch(spelling))


class Vocabulary:
    """Finds a cell among known categories: by its exact spelling, or else by the only one like it."""

    def __init__(self, levels: Sequence[str], missing: Collection[str] = MISSING) -> None:
        self.missing = missing
        self.exact = {spelling: float(code) for code, spelling in enumerate(levels)}
        self._loose: dict[str, float] | None = None

    @property
    def loose(self) -> dict[str, float]:
        """Built on first use, since most cells match exactly and a vocabulary can be long."""
        if self._loose is None:
            loose: dict[str, float] = {}
            for spelling, code in self.exact.items():
                key = loose_spelling(spelling)
                loose[key] = UNSEEN if key in loose else code
            self._loose = loose
        return self._loose

    def code(self, cell: str) -> float:
        """Return the cell's position among the levels: UNSEEN if it is not there, NaN if it is missing."""
        cell = cell.strip()
        if cell in self.exact:
            return self.exact[cell]
        if not cell:
            return math.nan
        return self.loose.get(loose_spelling(cell), math.nan if cell.lower() in self.missing else UNSEEN)
