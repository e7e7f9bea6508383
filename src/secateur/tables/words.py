"""Free text as words: recognising it, choosing a vocabulary, and coding a cell. Needs no pandas.

A word is a run of letters and digits, looked up by its exact spelling, so that an exported model can do
the same with one pattern and one table.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

WORD = re.compile(r"[^\W_]+")
PORTABLE_WORD = r"[\p{L}\p{N}]+"  # WORD, for RE2
MAX_WORDS = 20_000  # in a column's vocabulary
MAX_WIDTH = 256  # different words in a cell
SAMPLE_CELLS = 50_000


def is_prose(cells: Sequence[str], rows: int) -> bool:
    """Tell free text from categories, given a column's different cells and its number of filled rows."""
    if len(cells) < 20:
        return False
    sample = _sample(cells, 1000)
    length = sum(len(cell.split()) for cell in sample) / len(sample)
    # Phrases that recur, such as job titles, say more as categories. Sentences are text even if they recur.
    return (length >= 2.5 and len(cells) >= 0.3 * rows) or (length >= 6 and len(cells) > 255)


def choose_words(cells: Sequence[str]) -> tuple[list[str], int]:
    """Return the words that some but not all of these cells share, and the most of them in one cell.

    Each word has its commonest spelling. They run from the rarest to the commonest.
    """
    sample = [set(WORD.findall(cell)) for cell in _sample(cells, SAMPLE_CELLS)]
    spellings = Counter(word for words in sample for word in words)
    usual = {word.lower(): word for word in sorted(spellings, key=lambda word: (spellings[word], word))}
    lowered = [{word.lower() for word in words} for words in sample]
    counts = Counter(word for words in lowered for word in words)
    shared = [word for word, count in counts.items() if 1 < count < len(sample)]
    chosen = sorted(shared, key=lambda word: (counts[word], word))[-MAX_WORDS:]
    known = set(chosen)
    width = max(len(words & known) for words in lowered)
    return [usual[word] for word in chosen], min(width, MAX_WIDTH)


def spelling_codes(words: Sequence[str]) -> dict[str, int]:
    """Map each word to its position, as it is spelt and in lower case, capitalised and in upper case."""
    return {
        spell(word): code
        for spell in (str.upper, str.capitalize, str.lower, str)
        for code, word in enumerate(words)
    }


def code_words(cell: str, codes: Mapping[str, int], width: int) -> list[float]:
    """Return the codes of a cell's different known words in rising order, cut or padded with NaN."""
    found: list[float] = sorted({codes[word] for word in WORD.findall(cell) if word in codes})
    return found[:width] + [math.nan] * (width - len(found))


def _sample(cells: Sequence[str], size: int) -> Sequence[str]:
    return cells[:: -(-len(cells) // size)]
