"""The columns that a member is given, derived from a schema's matrix in blocks of several kinds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from secateur.model.part import Floats1, Part, prepared

# Columns already derived from the rows at hand, by the digest of their `Features`.
Derived = dict[bytes, Any]


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


class Block(Part, ABC):
    """Derived columns of one kind."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns that it writes."""

    @abstractmethod
    def check(self, inputs: int) -> None:
        """Raise ValueError unless the arrays agree with each other, and with an X of so many columns."""

    @abstractmethod
    def write(self, X: np.ndarray, out: np.ndarray) -> None:
        """Fill `out`. Both are float64 (rows, columns) in Fortran order, so `.T` of each is C-contiguous."""


@dataclass(frozen=True, eq=False)
class Features(Part):
    """The blocks' columns side by side, or without blocks the matrix as it is.

    The matrix has `inputs` columns. The blocks read it, or else the columns of `source`.
    """

    inputs: int
    blocks: tuple[Block, ...] | None = None
    source: "Features | None" = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.source is None or self.source.inputs == self.inputs, "a source with its inputs")
        self.require(self.source is None or self.blocks is not None, "blocks to read its source")
        for block in self.blocks or ():
            block.check(self.source.width if self.source else self.inputs)

    @prepared
    def width(self) -> int:
        return self.inputs if self.blocks is None else sum(block.width for block in self.blocks)

    def __call__(self, X: Any, derived: Derived | None = None) -> Any:
        """(rows, width). Members with equal features derive them once, if they are given one `derived`."""
        if X.shape[1] != self.inputs:
            raise ValueError(f"Expected {self.inputs} columns, not {X.shape[1]}.")
        if derived is None:
            return self._derive(X, None)
        if self.digest not in derived:
            derived[self.digest] = self._derive(X, derived)
        return derived[self.digest]

    def _derive(self, X: Any, derived: Derived | None) -> Any:
        X = self.source(X, derived) if self.source else X
        if is_sparse(X):
            if self.blocks is None:
                return X.tocsr()
            X = X.toarray(order="F")
        X = np.asfortranarray(X, dtype=np.float64)
        # Numba would compile afresh for an array that is read-only.
        X = X if X.flags.writeable else X.copy(order="F")
        if self.blocks is None:
            return X
        out = np.empty((len(X), self.width), order="F")
        for block, place in self._places:
            block.write(X, out[:, place])
        return out

    @prepared
    def _places(self) -> list[tuple[Block, slice]]:
        blocks = [block for block in self.blocks or () if block.width]
        edges = pairwise(accumulate((block.width for block in blocks), initial=0))
        return [(block, slice(*edge)) for block, edge in zip(blocks, edges, strict=True)]


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseFeatures(Features):
    """A sparse matrix stays sparse: x / scale, where a size beyond `limit` counts as `edge`."""

    scale: Floats1
    edge: Floats1
    limit: Floats1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.blocks is None, "no blocks")
        self.require_shape((self.inputs,), self.scale, self.edge, self.limit)

    def _derive(self, X: Any, derived: Derived | None) -> Any:
        from scipy import sparse

        X = sparse.csr_matrix(X, dtype=np.float64, copy=True)
        # This also sorts each row's columns, without which XGBoost corrupts its memory.
        X.sum_duplicates()
        X.eliminate_zeros()
        wild = np.abs(X.data) > self.limit[X.indices]
        X.data[wild] = np.copysign(self.edge[X.indices[wild]], X.data[wild])
        X.data *= (1 / self.scale)[X.indices]
        return X
