"""The predictions of all working members, in one array from which each split takes its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from secateur.cache.jobs import RETRY
from secateur.cache.task import Store, read_result
from secateur.errors import InputError
from secateur.pool.record import Record
from secateur.pool.spec import Recipe
from secateur.split.dataset import Dataset
from secateur.split.folds import Blocks

FILE = "predictions.npy"
FLOAT64_CELLS = 30_000_000


@dataclass(frozen=True)
class Member:
    """`recipe` has one variant, or is None for another tool's predictions. Equal `group`s share a fit."""

    name: str
    family: str
    recipe: Recipe | None
    group: int
    microseconds: float


@dataclass(frozen=True)
class Pool:
    members: list[Member]
    failures: list[dict[str, str]]
    notes: list[str]


@dataclass(frozen=True)
class Matrix:
    """`values` is (members, rows of all fits, outputs)."""

    pool: Pool
    values: np.ndarray

    @classmethod
    def load(cls, folder: Path) -> "Matrix":
        return cls(read_result(folder), np.load(folder / FILE, mmap_mode="r"))

    def take(self, dataset: Dataset, pairs: tuple[tuple[Blocks, Blocks], ...]) -> np.ndarray:
        """(rows, members, outputs) for (training, held-out) pairs, laid out as the solver reads fastest."""
        values = np.asarray(self.values)[:, dataset.folds.positions(pairs)].transpose(1, 2, 0)
        return np.ascontiguousarray(values, float if values.size < FLOAT64_CELLS else None).transpose(0, 2, 1)


def collect(
    dataset: Dataset,
    groups: list[dict[str, Any]],
    store: Store,
    unsettled: Mapping[str, Record],
    folder: Path,
) -> Pool:
    """Write the array to `folder`, and say who is in it and who was left out."""
    members, columns, failures, sampled = [], [], [], set()
    largest = max(len(dataset.labelled(dataset.folds.rows(split.train))) for split in dataset.folds.splits)
    for number, group in enumerate(groups):
        recipe = Recipe(**group["recipe"])
        for index, (name, key) in enumerate(zip(recipe.names, group["keys"], strict=True)):
            record = store[key] if key in store else unsettled.get(key, Record("fault", "was not trained"))
            if record.status == "trained":
                members.append(Member(name, recipe.family, recipe.only([index]), number, record.microseconds))
                columns.append(record.predictions)
                sampled |= (
                    {(recipe.family, recipe.max_rows)} if largest > (recipe.max_rows or largest) else set()
                )
            elif record.status != "unsuited":
                failures.append({"model": name, "reason": record.reason})
            if record.status == "fault":
                (folder / RETRY).touch()
    rows = np.concatenate([dataset.folds.rows(held) for held in dataset.folds.fits.values()])
    for index, name in enumerate(dataset.about["external"]):
        if np.isfinite(dataset.external[index]).all():
            members.append(Member(name, "external", None, len(groups) + index, 0.0))
            columns.append(dataset.external[index, rows])
        else:
            failures.append({"model": name, "reason": "has missing predictions"})
    if not members:
        reasons = "".join(f"\n  {failure['model']}: {failure['reason']}" for failure in failures[:5])
        raise InputError(f"No model of the pool works for this task.{reasons}")
    np.save(folder / FILE, np.array(columns))
    notes = [
        f"{family} models train on a random sample of {limit:,} rows." for family, limit in sorted(sampled)
    ]
    return Pool(members, failures, notes)
