"""What the methods take from the config, or from an estimator's parameters. Nothing heavy is imported."""

from collections.abc import Sequence
from dataclasses import dataclass

from secateur.scoring.metrics import Goal

# In rows' losses, so it tells only on small tables. There it spreads the weights of a pool's unlike families.
POOL_RIDGE = 30.0


@dataclass(frozen=True)
class SelectionSettings:
    """Several `lams` are chosen among, beside no graph at all. `max_latency` is in microseconds a row.

    `recall` lets the model keep the targets of repeated rows. `studies` asks for the alternatives in figures.
    """

    goal: Goal
    lams: Sequence[float]
    fixed_lam: float | None = None
    ridge: float = POOL_RIDGE
    solver: str = "active-set"
    max_models: int | None = None
    max_latency: float | None = None
    calibrate: bool = True
    recall: bool = True
    studies: bool = True


@dataclass(frozen=True)
class BagDraw:
    """What a series of bags lose: a share `rate` of the rows, features or candidates."""

    remove: str
    rate: float


@dataclass(frozen=True)
class ChoiceSettings:
    """`ship` is a method's name, or "auto". A `hurried` run has left out stages for its time limit."""

    goal: Goal
    ship: str
    hurried: bool = False
