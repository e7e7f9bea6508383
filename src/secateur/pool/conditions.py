"""Which tables an entry of a pool is for. Nothing here looks at a label's value."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class TableTraits:
    """`rows` counts labelled training rows, `columns` those that are not text, and `classes` is 0 for values.

    `categories` counts the columns of categories, and `texts` those of free text.
    """

    rows: int
    columns: int
    categories: int
    texts: int
    classes: int
    sparse: bool

    def meet(self, conditions: Mapping[str, Any]) -> bool:
        """A condition on a count is its least and its greatest value, where None is no bound."""
        traits = {**asdict(self), "cells": self.rows * self.columns}
        return all(_holds(traits[name], wanted) for name, wanted in conditions.items())


def _holds(value: int, wanted: Any) -> bool:
    if isinstance(wanted, bool):
        return value == wanted
    least, greatest = wanted
    return least <= value and (greatest is None or value <= greatest)
