"""W_ij = exp(-gamma |x_i - x_j|^2), diagonal included, in strips of its upper triangle."""

from typing import Any

import numpy as np

from secateur.errors import InputError

MAX_ROWS = 50_000
STRIP_ROWS = 128
# Up to here the strips are kept between products (under 70 MB). Beyond, each is made again when needed.
KEEP_ROWS = 4_000


class RbfKernel:
    def __init__(self, X: Any, gamma: float) -> None:
        rows = X.shape[0]
        if rows > MAX_ROWS:
            raise InputError(
                f"The rbf graph compares all pairs of rows, so it takes at most {MAX_ROWS:,}, not {rows:,}. "
                "Use the knn graph."
            )
        # The exponent is one product: [a, -|a|^2 / 2, 1] . [b, 1, -|b|^2 / 2], with a = sqrt(2 gamma) x.
        ones = np.ones((rows, 1))
        if isinstance(X, np.ndarray):
            points = (X - X.mean(axis=0, dtype=float)) * np.sqrt(2 * gamma)
            half = -0.5 * np.square(points).sum(axis=1, keepdims=True)
            join: Any = np.hstack
        else:
            from scipy import sparse

            points = sparse.csr_array(X, dtype=float) * np.sqrt(2 * gamma)
            half, join = (
                -0.5 * points.multiply(points).sum(axis=1)[:, None],
                lambda p: sparse.hstack(p, "csr"),
            )
        self.left, self.right = join([points, half, ones]), join([points, ones, half])
        self.shape = (rows, rows)
        self.kept: dict[int, np.ndarray] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "kept": {}}

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        product = np.zeros(values.shape)
        for start in range(0, len(values), STRIP_ROWS):
            strip, stop = self._strip(start), start + STRIP_ROWS
            product[start:stop] += strip @ values[start:]
            product[stop:] += strip[:, STRIP_ROWS:].T @ values[start:stop]
        return product

    def _strip(self, start: int) -> np.ndarray:
        if start in self.kept:
            return self.kept[start]
        strip = self.left[start : start + STRIP_ROWS] @ self.right[start:].T
        strip = strip if isinstance(strip, np.ndarray) else strip.toarray()
        np.fill_diagonal(strip, 0)
        np.exp(strip, out=strip)
        if self.shape[0] <= KEEP_ROWS:
            self.kept[start] = strip
        return strip
