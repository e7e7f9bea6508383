"""Crosses of categories and arithmetic of numbers: try those of the leading columns, and keep what gains."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from secateur.model.arithmetic import PRODUCT, RATIO, SUM, Arithmetic
from secateur.pool.derived.extension import Extension, pilot_gains, pilot_rows, written
from secateur.pool.derived.means import Tabulator
from secateur.pool.sample import Sample

PAIRED_CATEGORIES, TRIPLED_CATEGORIES, KEPT_CROSSES = 10, 6, 24
PAIRED_NUMBERS, KEPT_RESULTS = 8, 16
# Numbers whose spreads are within this ratio may share a unit, and are added as they are.
ALIKE = 10.0


def crosses(
    sample: Sample, tabulator: Tabulator, categories: Sequence[int], known: np.ndarray
) -> list[Extension]:
    """`categories` come best first. `known` is the pilot's rows of the columns that there are already."""
    groups = [
        *combinations(categories[:PAIRED_CATEGORIES], 2),
        *combinations(categories[:TRIPLED_CATEGORIES], 3),
    ]
    tables, rows = [tabulator.table(group) for group in groups], pilot_rows(sample)
    best = _best(sample, known, [table.own[rows] for table in tables], KEPT_CROSSES)
    return [tabulator.extension([tables[index] for index in best])] if len(best) else []


def arithmetic(sample: Sample, numbers: Sequence[int], known: np.ndarray) -> list[Extension]:
    """`numbers` come best first."""
    X, terms = sample.X[pilot_rows(sample)], []
    spreads = {column: spread_of(X[:, column]) for column in numbers[:PAIRED_NUMBERS]}
    for left, right in combinations(spreads, 2):
        powers = np.clip(np.log2(spreads[left]) - np.log2(spreads[right]), -500, 500)
        factor = 1.0 if abs(powers) < np.log2(ALIKE) else 2.0 ** round(powers)
        ways = [(factor, SUM), (-factor, SUM), (1.0, PRODUCT), (1.0, RATIO)]
        terms += [(left, right, *way) for way in ways]
    if not terms:
        return []
    results = written(Arithmetic(*np.transpose(terms)), X)
    best = _best(sample, known, list(results.T[..., None]), KEPT_RESULTS)
    block = Arithmetic(*np.array(terms)[best].T)
    return [Extension(block, written(block, sample.X))] if len(best) else []


def spread_of(values: np.ndarray) -> float:
    """The range of the middle four fifths, or else of all. It is never 0."""
    least, low, high, greatest = np.nanquantile(values, [0, 0.1, 0.9, 1])
    return float(high - low or greatest - least or 1)


def _best(sample: Sample, known: np.ndarray, candidates: list[np.ndarray], count: int) -> np.ndarray:
    """The places of the candidates, all equally wide, that gain most beside the known columns."""
    if not candidates:
        return np.arange(0)
    gains = pilot_gains(sample, np.hstack([known, *candidates]))[known.shape[1] :]
    gains = gains.reshape(len(candidates), -1).sum(axis=1)
    best = np.argsort(-gains, kind="stable")[:count]
    return best[gains[best] > 0]
