"""The candidate terms, their order, and the search for those whose gradient is large.

A term's key spells its factors as digits in base columns + 1. Sorted keys give the paper's order:
single columns, then pairs, then triples, each in dictionary order. Key 0 is the constant.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from secateur.grafting.formula import Term
from secateur.grafting.sparse_columns import Columns


@dataclass(frozen=True)
class Candidates:
    """Products of up to `degree` of the `usable` columns, of which the `repeatable` may appear twice.

    Terms made only of the first `seen` columns have had their turn. A share `dropped` of the terms is
    removed by a hash with `salt`, so that even millions of candidates need no list.
    """

    degree: int
    usable: np.ndarray
    repeatable: np.ndarray
    seen: int = 0
    dropped: float = 0.0
    salt: int = 0

    @property
    def _base(self) -> int:
        return len(self.usable) + 1

    @property
    def _places(self) -> np.ndarray:
        return self._base ** np.arange(self.degree - 1, -1, -1)

    def factors(self, keys: np.ndarray) -> np.ndarray:
        """Return (terms, degree) column indices, padded on the left with -1."""
        return keys[:, None] // self._places % self._base - 1

    def keys(self, terms: Sequence[Term]) -> np.ndarray:
        """The keys of sorted terms."""
        padded = np.array([(-1,) * (self.degree - len(term)) + term for term in terms], dtype=np.int64)
        return (padded.reshape(-1, self.degree) + 1) @ self._places

    def terms(self, keys: np.ndarray) -> tuple[Term, ...]:
        return tuple(tuple(row[row.count(-1) :]) for row in self.factors(keys).tolist())

    def prefix(self, key: int) -> int:
        """The key of a term without its last factor."""
        return key // self._base

    def holds(self, keys: np.ndarray) -> np.ndarray:
        """Say which keys are candidates."""
        factors = self.factors(keys)
        fits = self._may_follow(np.c_[np.full(len(keys), -1), factors[:, :-1]], factors) | (factors < 0)
        return fits.all(axis=1) & self._survives(keys)

    def prefixes(self, columns: Columns) -> Iterator[np.ndarray]:
        """Yield, in order and in blocks, the keys of all that one more factor turns into a candidate."""
        held = np.zeros(1, np.int64)
        for degree in range(1, self.degree):
            for keys in self._of_degree(columns, degree):
                # Small blocks travel together, since each costs a pass over the rows.
                if len(held) + len(keys) > columns.block_size():
                    yield held
                    held = held[:0]
                held = np.concatenate([held, keys])
        yield held

    def passing(
        self, columns: Columns, prefixes: np.ndarray, residual: np.ndarray, floor: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the keys and gradients of these prefixes' candidates whose gradient exceeds `floor`."""
        factors = self.factors(prefixes)
        first = max(factors[:, -1].min(), self.seen)
        wanted = first + np.flatnonzero(self.usable[first:])
        if not len(wanted):
            return np.empty(0, np.int64), np.empty(0)
        prefix, column, gradient = columns.gradients(factors, wanted, residual, floor)
        keys = prefixes[prefix] * self._base + column + 1
        keep = self._may_follow(factors[prefix, -1], column) & self._survives(keys)
        return keys[keep], gradient[keep]

    def steepest(
        self, columns: Columns, residual: np.ndarray, floor: float, count: int, known: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return up to `count` candidates outside `known`, steepest first, and their gradients' sizes."""
        keys, sizes = np.empty(0, np.int64), np.empty(0)
        hopeful = replace(self, usable=self.usable & columns.worth_testing(residual, floor, self.degree))
        for prefixes in hopeful.prefixes(columns):
            found, gradient = hopeful.passing(columns, prefixes, residual, floor)
            new = ~np.isin(found, known, assume_unique=True)
            keys, sizes = np.concatenate([keys, found[new]]), np.concatenate([sizes, np.abs(gradient[new])])
            # Single precision makes ties of terms that differ only by rounding, and the simpler one wins.
            best = np.lexsort((keys, -(sizes / max(sizes.max(initial=0), 1e-300)).astype(np.float32)))[:count]
            keys, sizes = keys[best], sizes[best]
            if len(keys) == count:
                floor = sizes[-1]
        return keys, sizes

    def _of_degree(self, columns: Columns, degree: int) -> Iterator[np.ndarray]:
        if degree == 0:
            yield np.zeros(1, np.int64)
            return
        for shorter in self._of_degree(columns, degree - 1):
            factors = self.factors(shorter)
            prefix, column = columns.extensions(factors)
            keys = (shorter[prefix] * self._base + column + 1)[self._may_follow(factors[prefix, -1], column)]
            step = columns.block_size()
            for start in range(0, len(keys), step):
                yield keys[start : start + step]

    def _may_follow(self, last: np.ndarray, column: np.ndarray) -> np.ndarray:
        return self.usable[column] & ((column > last) | ((column == last) & self.repeatable[column]))

    def _survives(self, keys: np.ndarray) -> np.ndarray:
        if not self.dropped:
            return np.ones(len(keys), dtype=bool)
        # The SplitMix64 generator, at position `key`.
        bits = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self.salt)
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        return (bits ^ (bits >> 31)) / 2.0**64 >= self.dropped
