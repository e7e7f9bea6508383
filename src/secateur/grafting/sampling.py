"""Random subsets for bags and tuning rows: class by class, with groups of rows kept together."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Strata:
    """units: (items,) the number of each item's group. members: the groups in each stratum."""

    units: np.ndarray
    members: list[np.ndarray]

    @classmethod
    def of(cls, labels: np.ndarray, groups: np.ndarray | None = None) -> "Strata":
        """A group of items with several labels goes by its first item's."""
        first = units = np.arange(len(labels))
        if groups is not None:
            _, first, units = np.unique(groups, return_index=True, return_inverse=True)
        return cls(units, [np.flatnonzero(labels[first] == label) for label in np.unique(labels[first])])

    def keep(self, rate: float, random: np.random.Generator) -> np.ndarray:
        """Return an (items,) mask that removes a share `rate` of each stratum, but never all of it."""
        kept = np.zeros(len(self.units), dtype=bool)
        for members in self.members:
            size = max(round((1 - rate) * len(members)), 1)
            kept[random.choice(members, size, replace=False, shuffle=False)] = True
        return kept[self.units]
