"""The made-up rows that a model's reasons compare a row with. No row of the training table is among them."""

from dataclasses import dataclass
from typing import Any

from secateur.model.part import Floats2, Ints1, Part

# Its name among a model's extras.
BACKGROUND = "background"


@dataclass(frozen=True, eq=False)
class Background(Part):
    """`cells` is (rows, places), for those `places` of the schema's matrix that the model reads."""

    places: Ints1
    cells: Floats2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(len(self.cells) and self.cells.shape[1] == len(self.places), "a row with each place")


@dataclass(frozen=True, eq=False)
class TableBackground(Part):
    """For users' estimators, which read the table itself: each column's cells, and its pandas dtype."""

    cells: dict[str, list[Any]]
    dtypes: dict[str, str]
