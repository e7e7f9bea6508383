"""A formula as a curve for each column and a map for each pair. NumPy only.

Write each factor as its mean plus a deviation, and multiply out. The parts with one deviation are the
curves, and those with two are the maps. With a constant they add up to a formula of pairs exactly. A
product of three leaves a remainder that neither shows.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from secateur.grafting.derivation import derive
from secateur.grafting.factors import Ramp, Step, Wording
from secateur.grafting.formula import Formula
from secateur.grafting.printing import output_labels
from secateur.model.features import is_sparse

MOST_CURVES, MOST_MAPS, MOST_LEVELS = 40, 20, 28
_SAMPLE_ROWS = 20_000
_EVEN_POINTS = 25


@dataclass(frozen=True)
class EffectAxis:
    """A number's rising `numbers`, or a category's `labels`, with the share of the rows at each."""

    name: str
    numbers: np.ndarray | None
    labels: tuple[str, ...]
    shares: np.ndarray


@dataclass(frozen=True)
class EffectCurve:
    """What a column adds to the score at each point, and where a number is `missing` if it ever was."""

    axis: EffectAxis
    output: str
    scores: np.ndarray
    missing: float | None
    importance: float


@dataclass(frozen=True)
class EffectMap:
    """What two columns add beyond their curves, as (first's points, second's points)."""

    first: EffectAxis
    second: EffectAxis
    output: str
    scores: np.ndarray
    importance: float


@dataclass(frozen=True)
class SizeScore:
    """The held-out loss of the formula when it is cut to this many terms."""

    terms: int
    score: float


@dataclass(frozen=True)
class FormulaEffects:
    """Curves and maps come most important first. `terms` is the size that was chosen."""

    curves: tuple[EffectCurve, ...]
    maps: tuple[EffectMap, ...]
    sizes: tuple[SizeScore, ...]
    size_metric: str
    terms: int


@dataclass(frozen=True)
class _ColumnParts:
    """Each term's factors on one column, multiplied, as deviations from their (terms,) `means`.

    at_points: (points, terms). at_gap: (terms,), or None. covariance: (terms, terms) over the rows.
    """

    axis: EffectAxis
    terms: list[int]
    means: np.ndarray
    at_points: np.ndarray
    at_gap: np.ndarray | None
    covariance: np.ndarray


def formula_effects(
    formula: Formula, X: Any, words: Wording, sizes: tuple[SizeScore, ...] = ()
) -> FormulaEffects:
    """X is the training rows of the schema's matrix."""
    X = X[:: -(-X.shape[0] // _SAMPLE_ROWS)]
    X = X.tocsc() if is_sparse(X) else X
    holders: dict[int, list[int]] = defaultdict(list)
    for t, columns in enumerate(formula.columns):
        for column in set(columns):
            holders[column].append(t)
    parts = {
        column: _column_parts(formula, X, words, column, terms) for column, terms in sorted(holders.items())
    }
    # For each term, the mean of its part on each of its columns.
    means: list[dict[int, float]] = [{} for _ in formula.terms]
    for column, part in parts.items():
        for t, mean in zip(part.terms, part.means, strict=True):
            means[t][column] = mean

    def weights(output: int, terms: list[int], *varied: int) -> np.ndarray:
        others = [np.prod([mean for column, mean in means[t].items() if column not in varied]) for t in terms]
        return formula.coefficients[output, terms] * others

    curves, maps = [], []
    pairs = sorted({pair for term in means for pair in combinations(term, 2)})
    for output, label in enumerate(map(str, output_labels(formula, words))):
        for column, part in parts.items():
            if (w := weights(output, part.terms, column)).any():
                missing = None if part.at_gap is None else float(part.at_gap @ w)
                curves.append(
                    EffectCurve(part.axis, label, part.at_points @ w, missing, _size(part.covariance, w))
                )
        for pair in pairs:
            first, second = (parts[column] for column in pair)
            terms, a, b = np.intersect1d(first.terms, second.terms, return_indices=True)
            if (w := weights(output, terms.tolist(), *pair)).any():
                scores = (first.at_points[:, a] * w) @ second.at_points[:, b].T
                covariance = first.covariance[np.ix_(a, a)] * second.covariance[np.ix_(b, b)]
                maps.append(EffectMap(first.axis, second.axis, label, scores, _size(covariance, w)))
    curves.sort(key=lambda curve: -curve.importance)
    maps.sort(key=lambda each: -each.importance)
    metric = "log_loss" if formula.classes else "rmse"
    return FormulaEffects(tuple(curves[:MOST_CURVES]), tuple(maps[:MOST_MAPS]), sizes, metric, formula.size)


def _size(covariance: np.ndarray, weights: np.ndarray) -> float:
    return float(np.sqrt(max(weights @ covariance @ weights, 0)))


def _column_parts(formula: Formula, X: Any, words: Wording, column: int, terms: list[int]) -> _ColumnParts:
    cells = (X[:, [column]].toarray()[:, 0] if is_sparse(X) else X[:, column]).astype(np.float64)
    distinct, counts = np.unique(cells, return_counts=True)
    on_rows = _term_parts(formula, column, terms, distinct)
    means = counts @ on_rows / len(cells)
    on_rows -= means
    covariance = (on_rows.T * counts) @ on_rows / len(cells)
    name, gaps = str(words.names[column]), np.isnan(distinct)
    if column not in words.levels:
        numbers = _points(formula, column, distinct[~gaps])
        nearest = np.searchsorted(numbers[1:] / 2 + numbers[:-1] / 2, distinct[~gaps])
        axis = EffectAxis(name, numbers, (), np.bincount(nearest, counts[~gaps], len(numbers)) / len(cells))
        at_points = _term_parts(formula, column, terms, numbers) - means
        return _ColumnParts(axis, terms, means, at_points, on_rows[-1] if gaps.any() else None, covariance)
    common = np.argsort(-counts, kind="stable")
    common = np.sort(common[distinct[common] >= 0][:MOST_LEVELS])
    members = {words.level(column, int(distinct[at])): np.arange(len(distinct)) == at for at in common}
    rest = ~np.isin(np.arange(len(distinct)), common)
    points = [*members.items(), ("other", rest & ~gaps), ("missing", gaps)]
    labels, masks = zip(*((label, mask * counts) for label, mask in points if mask.any()), strict=True)
    sizes = np.sum(masks, axis=1)
    axis = EffectAxis(name, None, labels, sizes / len(cells))
    return _ColumnParts(axis, terms, means, np.array(masks) @ on_rows / sizes[:, None], None, covariance)


def _points(formula: Formula, column: int, seen: np.ndarray) -> np.ndarray:
    """The values themselves if they are few, or else even steps and every knot."""
    if len(seen) <= _EVEN_POINTS:
        return seen if len(seen) else np.zeros(1)
    low, high, knots = seen[0], seen[-1], []
    for factor in formula.factors or ():
        if factor.column == column and hasattr(factor, "quantity"):
            low, high = max(low, factor.quantity.low), min(high, factor.quantity.high)
            if isinstance(factor, Ramp):
                knots += [factor.start, factor.end]
            elif isinstance(factor, Step):
                knots += [np.nextafter(factor.knot, -np.inf), factor.knot]
    return np.unique(np.clip([*np.linspace(low, high, _EVEN_POINTS), *knots], low, high))


def _term_parts(formula: Formula, column: int, terms: list[int], cells: np.ndarray) -> np.ndarray:
    """Return (cells, terms): the product of each term's factors on this column."""
    if formula.factors is None:
        own, values = [column], cells[:, None]
    else:
        own = [j for j, factor in enumerate(formula.factors) if factor.column == column]
        X = np.zeros((len(cells), column + 1), order="F")
        X[:, column] = cells
        values = derive(column + 1, [formula.factors[j] for j in own])(X)
    z = (values - formula.centre[own]) / formula.scale[own]
    return np.column_stack(
        [z[:, [own.index(j) for j in formula.terms[t] if j in own]].prod(axis=1) for t in terms]
    )
