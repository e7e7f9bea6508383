"""L = I - D^-1/2 W D^-1/2, for a similarity matrix W that need only be multiplied by."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.errors import InputError, require_choice
from secateur.graph.rbf import RbfKernel


@dataclass(frozen=True)
class Laplacian:
    similarity: Any
    inverse_root_degree: np.ndarray

    @classmethod
    def of(cls, similarity: Any) -> "Laplacian":
        return cls(similarity, (similarity @ np.ones((similarity.shape[0], 1))) ** -0.5)

    def __len__(self) -> int:
        return len(self.inverse_root_degree)

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        """`values` is (rows, k)."""
        smoothed = self.similarity @ (self.inverse_root_degree * values)
        smoothed *= self.inverse_root_degree
        return np.subtract(values, smoothed, out=smoothed)


def build_laplacian(X: Any, kind: str = "knn", neighbours: int = 10, gamma: float | None = None) -> Laplacian:
    """The Laplacian of the `knn` or `rbf` graph over the rows of X, dense or sparse, used as given."""
    require_choice("graph", kind, ["knn", "rbf"])
    is_sparse = hasattr(X, "tocsr")
    try:
        X = X.tocsr() if is_sparse else np.asarray(X)
        X = X if X.dtype.kind == "f" else X.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The graph's features must be numbers: {error}") from None
    X = X[:, None] if X.ndim == 1 else X
    if not np.isfinite(X.data if is_sparse else X).all():
        raise InputError("The graph's features have missing or infinite values.")
    if neighbours < 1 or (gamma is not None and not gamma > 0):
        raise InputError("The graph's `neighbours` and `gamma` must be positive.")
    if kind == "rbf":
        return Laplacian.of(RbfKernel(X, gamma or 0.5 / X.shape[1]))
    from secateur.graph.knn import knn_similarity

    return Laplacian.of(knn_similarity(X, neighbours))
