"""Numbers as the report writes them."""

import math


def number(value: float | None, like: float | None = None) -> str:
    """With as many decimals as suit `like`, so that the numbers of a column or an interval line up."""
    if value is None or not math.isfinite(value):
        return "n/a"
    scale = abs(like if like and math.isfinite(like) else value)
    if scale and not 1e-6 < scale < 1e12:
        return f"{value:.3e}"
    digits = math.floor(math.log10(scale)) if scale else -1
    return f"{value:z,.{4 if -3 < digits < 0 else max(0, 3 - digits)}f}"


def rough(value: float | None) -> str:
    """Two or three digits, for timings and ratios."""
    if value is None or not math.isfinite(value):
        return "n/a"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def percent(share: float) -> str:
    """A share short of the whole, or above nothing, is never rounded to either."""
    if not math.isfinite(share):
        return "n/a"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-9:
        return ">99.9%"
    return f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
