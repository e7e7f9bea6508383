"""What the graph takes from the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GraphSettings:
    kind: str = "knn"
    neighbours: int = 10
    gamma: float | None = None
    rows: str = "all"
