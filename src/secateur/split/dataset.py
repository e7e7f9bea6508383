"""A data set as arrays, and its folder in the cache."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from secateur.split.folds import Folds, Split

ARRAYS = ("y", "truth", "weight", "group", "external")


@dataclass(frozen=True)
class Dataset:
    """Features with NaN for gaps and codes for categories, and labels as class codes or values.

    `y` is all that training may see, NaN on unlabelled rows; `truth` is for scoring test rows.
    `classes` is 0 for regression. `group` is empty where rows are independent.
    `external` is (models, rows, outputs): predictions from other tools.
    `about` holds the schema, the target, the external models' names and notes for the user.
    """

    X: Any
    y: np.ndarray
    truth: np.ndarray
    weight: np.ndarray
    group: np.ndarray
    external: np.ndarray
    classes: int
    categorical: list[int]
    folds: Folds
    about: dict[str, Any]

    def labelled(self, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that training can use."""
        return rows[~np.isnan(self.y[rows]) & (self.weight[rows] > 0)]

    def groups(self, rows: np.ndarray) -> np.ndarray | None:
        return self.group[rows] if len(self.group) else None

    def save(self, folder: Path) -> None:
        if sparse.issparse(self.X):
            sparse.save_npz(folder / "X.npz", self.X, compressed=False)
        else:
            np.save(folder / "X.npy", self.X)
        arrays = {name: getattr(self, name) for name in ARRAYS}
        np.savez(folder / "rows.npz", block=self.folds.block, part=self.folds.part, **arrays)
        plain = {
            "classes": self.classes,
            "categorical": self.categorical,
            "about": self.about,
            "splits": [asdict(split) for split in self.folds.splits],
            "ordered": self.folds.ordered,
        }
        (folder / "dataset.json").write_text(json.dumps(plain), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Dataset":
        plain = json.loads((folder / "dataset.json").read_bytes())
        *outer, final = (
            Split(**{key: _tuples(value) for key, value in s.items()}) for s in plain.pop("splits")
        )
        dense = folder / "X.npy"
        X = np.asarray(np.load(dense, mmap_mode="r")) if dense.exists() else sparse.load_npz(folder / "X.npz")
        with np.load(folder / "rows.npz") as rows:
            folds = Folds(rows["block"], rows["part"], tuple(outer), final, plain.pop("ordered"))
            return cls(X=X, folds=folds, **{name: rows[name] for name in ARRAYS}, **plain)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
