"""Fitting users' text into a figure. Lengths are in ems of its type."""

import re
import unicodedata
from functools import cache

NARROW, WIDE = " .,:;!|'ijlftrI()[]-/", "MWmw@%…=+<>^#~"


def width(text: str) -> float:
    """A little more than DejaVu Sans takes. Measuring each text would cost as much as drawing it."""
    return sum(map(_letter_width, text))


def wrap(text: str, ems: float, most_lines: int = 4) -> list[str]:
    """Lines of at most this width. Past `most_lines` the middle goes: long names often differ at the end."""
    # Control characters are illegal in SVG.
    text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text)
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        for piece in [word] if width(word.lstrip()) <= ems else word:
            if lines[-1] and width(lines[-1] + piece) > ems:
                lines.append(piece.lstrip())
            else:
                lines[-1] += piece
    if len(lines) <= most_lines:
        return lines
    tail = text.rstrip()[-int(ems / _letter_width(" ")) :]
    while tail and width(f"…{tail}") > ems:
        tail = tail[1:]
    return [*lines[: most_lines - 1], f"…{tail}"]


@cache
def _letter_width(letter: str) -> float:
    if letter in WIDE or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter in NARROW:
        return 0.4
    return 0.75 if letter.isupper() or not letter.isascii() else 0.64
