"""A data set with all its labels and folds. It hands out training views, and is never given to a method."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from secateur.split.folds import Blocks, Folds, Split
from secateur.split.view import InnerFold, TrainingView
from secateur.tables.schema import Schema
from secateur.tables.target import Target


@dataclass(frozen=True)
class Dataset:
    """`y` is NaN on unlabelled rows, and on those that a study hides. `truth` is for scoring test rows.

    `X`, `group` and `keys` are as in a `TrainingView`. `id_cells` is the text of the `ids` columns.
    `external` names the columns of other tools' models, and `external_values` is (models, rows, outputs).
    """

    schema: Schema
    target: Target
    X: Any
    y: np.ndarray
    truth: np.ndarray
    weight: np.ndarray
    group: np.ndarray | None
    keys: np.ndarray
    folds: Folds
    seed: int
    ids: list[str]
    id_cells: np.ndarray
    external: dict[str, list[str]]
    external_values: np.ndarray
    notes: list[str]

    @property
    def classes(self) -> int:
        """0 for regression."""
        return len(self.target.classes)

    def view(self, split: Split) -> TrainingView:
        folds = self.folds
        inner = tuple(InnerFold(folds.rows(train), folds.rows(held)) for train, held in split.inner)
        cells = folds.cells(folds.held_rows(split))
        return replace(self._view(split.train), inner=inner, cells=cells, ordered=folds.ordered)

    def fits(self) -> Iterator[tuple[TrainingView, np.ndarray]]:
        """Each fit that some split needs: what it may learn from, and the rows that it must predict."""
        for train, held in self.folds.fits.items():
            # Beside a test set, the fit on all the training rows is the one that ships, and so has its folds.
            view = self.view(self.folds.final) if train == self.folds.final.train else self._view(train)
            yield view, self.folds.rows(held)

    def save(self, folder: Path) -> None:
        """The large arrays get files of their own, which every job maps instead of reading."""
        large = {name: getattr(self, name) for name in ("X", "id_cells", "external_values")}
        mapped = {
            name: array for name, array in large.items() if isinstance(array, np.ndarray) and array.size
        }
        for name, array in mapped.items():
            np.save(folder / f"{name}.npy", array)
        rest = {name: value for name, value in vars(self).items() if name not in mapped}
        (folder / "dataset.pickle").write_bytes(pickle.dumps(rest))

    @classmethod
    def load(cls, folder: Path) -> "Dataset":
        mapped = {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in folder.glob("*.npy")}
        return cls(**pickle.loads((folder / "dataset.pickle").read_bytes()) | mapped)

    def _view(self, train: Blocks) -> TrainingView:
        return TrainingView(
            schema=self.schema,
            X=self.X,
            y=self.y,
            weight=self.weight,
            classes=self.classes,
            group=self.group,
            keys=self.keys,
            rows=self.folds.rows(train),
            seed=self.seed,
        )
