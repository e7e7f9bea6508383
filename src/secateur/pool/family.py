"""What the pool must know of a model family without importing it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Family:
    """`module` is in `secateur.pool.families`. Members that differ only in `shared` share a fit."""

    module: str
    classifier: str | None = None
    regressor: str | None = None
    shared: tuple[str, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    max_rows: int | None = None
