"""The working members of a pool, with their predictions in one array."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from secateur.errors import InputError
from secateur.pool.learners import Learner
from secateur.pool.record import Record

# Smaller arrays of predictions are solved in double precision.
FLOAT64_CELLS = 30_000_000


@dataclass(frozen=True)
class PoolMember:
    """Member `variant` of `learner`, which is the pool's number `group`. A group's members share a fit."""

    name: str
    learner: Learner
    group: int
    variant: int
    microseconds: float

    @property
    def family(self) -> str:
        return self.learner.family


@dataclass(frozen=True)
class Pool:
    """`failures` gives the reason for each model that was left out.

    `overhead` is the microseconds a row that any ensemble takes beside its members, to read and to blend.
    """

    members: list[PoolMember]
    failures: dict[str, str]
    notes: tuple[str, ...] = ()
    overhead: float = 0.0


def gather(trained: Iterable[tuple[Learner, Sequence[Record]]]) -> tuple[Pool, np.ndarray]:
    """From each learner's records, the pool and its (members, rows, outputs) predictions."""
    members, columns, failures = [], [], {}
    for group, (learner, records) in enumerate(trained):
        for variant, (name, record) in enumerate(zip(learner.names, records, strict=True)):
            if record.status == "trained":
                members.append(PoolMember(name, learner, group, variant, record.microseconds))
                columns.append(record.predictions)
            elif record.status != "unsuited":
                failures[name] = record.reason
    if not members:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in list(failures.items())[:5])
        raise InputError(f"No model of the pool works for this task.{reasons}")
    return Pool(members, failures), np.array(columns)


def by_row(values: np.ndarray) -> np.ndarray:
    """From (members, rows, outputs) to (rows, members, outputs), laid out as the solver reads fastest."""
    dtype = np.float64 if values.size < FLOAT64_CELLS else values.dtype
    return np.ascontiguousarray(values.transpose(1, 2, 0), dtype).transpose(0, 2, 1)
