"""What the pool must know of a model family without importing it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Family:
    """`module` is in `secateur.pool.families`. Members that differ only in `shared` share a fit.

    `classifier` and `regressor` name the classes that take its parameters. `absolute` holds the parameters
    with which it minimises the absolute error. An `averaged` member ships as the mean of its folds' fits,
    and not as one fit on all the rows. One that `keeps_rows` carries training rows into the saved model.
    `cost` is its usual time to train, beside a booster's, from which the time left is told.
    """

    module: str
    classifier: str | None = None
    regressor: str | None = None
    shared: tuple[str, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    max_rows: int | None = None
    absolute: Mapping[str, Any] = field(default_factory=dict)
    averaged: bool = False
    keeps_rows: bool = False
    cost: float = 1.0
