"""The error that blames the input, and the wording of "did you mean"."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can mend. The command line and the workflow show it without a traceback."""


def nearest(word: object, choices: Iterable[object]) -> str:
    """Return a sentence that names the choices closest to a misspelt word."""
    spellings = {str(choice).casefold(): str(choice) for choice in choices}
    close = get_close_matches(str(word).casefold(), spellings, n=3, cutoff=0.6)
    if close:
        return "Did you mean " + " or ".join(repr(spellings[match]) for match in close) + "?"
    ranked = get_close_matches(str(word).casefold(), spellings, n=12, cutoff=0)
    more = ", ..." if len(spellings) > len(ranked) else "."
    return "Valid choices: " + ", ".join(repr(spellings[match]) for match in ranked) + more


def require_choice(setting: str, value: object, choices: Iterable[object]) -> None:
    """Raise an InputError unless `value` is one of `choices`."""
    choices = list(choices)
    if value not in choices:
        raise InputError(f"Unknown {setting} {value!r}. {nearest(value, choices)}")
