"""Choose between a hinge formula and one of raw products, on the same held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from secateur.errors import InputError
from secateur.grafting.factors import Plain
from secateur.grafting.formula import Formula
from secateur.grafting.hinges.axes import least_rows
from secateur.grafting.hinges.fit import HELD_ROWS, fit_hinges
from secateur.grafting.hinges.rows import as_counts
from secateur.grafting.raw import RawTable
from secateur.grafting.search import TooManyTerms
from secateur.grafting.settings import Constraints
from secateur.grafting.table import FittedFormula, LabelledTable, RowSplit
from secateur.model.features import is_sparse

# Hinges need a dense table. A sparse one is copied if it is this small, or this large on request.
_DENSE_COLUMNS, _DENSE_CELLS, _MOST_CELLS = 300, 3e7, 3e8
# Multiples of the lam that one fold chose, to be tried on them all.
_NEAR_LAMS = (8.0, 4.0, 2.0, 1.0, 0.5)
# A loss is within noise of another if it is worse by less than this many standard errors.
_NOISE = 1.0


@dataclass(frozen=True)
class RawStart:
    """The raw lam that the table's last fold chose, and that fold's formula over the raw columns."""

    lam: float
    tuned: Formula


def suits_hinges(table: LabelledTable) -> bool:
    rows, columns = table.X.shape
    return not is_sparse(table.X) or (columns <= _DENSE_COLUMNS and rows * columns <= _DENSE_CELLS)


def densified(table: LabelledTable) -> LabelledTable:
    if not is_sparse(table.X):
        return table
    if table.X.shape[0] * table.X.shape[1] > _MOST_CELLS:
        raise InputError(f'Hinges take a sparse table of at most {_MOST_CELLS:,.0f} cells. Use basis="raw".')
    return replace(table, X=table.X.toarray().astype(np.float64, copy=False))


def mostly_flags(raw: RawTable) -> bool:
    """Hinges hold every product of flags, so raw products can add little to a table that is mostly such."""
    factors = raw.columns.factors or ()
    return 3 * sum(isinstance(factor, Plain) for factor in factors) < len(factors)


def best_formula(raw: RawTable, start: RawStart, constraints: Constraints) -> FittedFormula:
    """Raw products are kept if they are better beyond noise, or as good and clearly shorter."""
    table, splits = raw.table, raw.table.usable_folds(HELD_ROWS)
    if not suits_hinges(table):
        return _raw_on_folds(raw, start, splits)
    hinges = fit_hinges(table, constraints)
    theirs = [_row_losses(table, fold.formula, fold.held) for fold in hinges.folds]
    first = _row_losses(table, raw.columns.attached(start.tuned), splits[0][1])
    if _excess(table, splits[:1], [first], theirs[:1]) > 1.5 * _NOISE:
        return hinges
    products = _raw_on_folds(raw, start, splits)
    excess = _excess(table, splits, [_row_losses(table, f.formula, f.held) for f in products.folds], theirs)
    shorter = products.formula.size <= 0.75 * hinges.formula.size
    wins = excess < (_NOISE / 2 if shorter else -1.5 * _NOISE)
    return products if wins and _well_supported(table, products.formula) else hinges


def _raw_on_folds(raw: RawTable, start: RawStart, splits: list[RowSplit]) -> FittedFormula:
    """Take the largest lam whose loss over the folds is within noise of the best."""
    tried: list[tuple[float, list[Formula], list[np.ndarray]]] = []
    formulas: Sequence[Formula | None] = [None] * len(splits)
    rough = replace(raw, settings=replace(raw.settings, tol=max(raw.settings.tol, 1e-4)))
    for lam in (start.lam * multiple for multiple in _NEAR_LAMS):
        try:
            formulas = fits = [
                rough.fit(lam, train, f) for (train, _), f in zip(splits, formulas, strict=True)
            ]
        except TooManyTerms:
            break
        held_out = zip(map(raw.columns.attached, fits), splits, strict=True)
        tried.append((lam, fits, [_row_losses(raw.table, formula, held) for formula, (_, held) in held_out]))
        if len(tried) > 1 and _excess(raw.table, splits, tried[-1][2], tried[-2][2]) > 0:
            break
    weights = _held_counts(raw.table, splits)
    best = min((losses for *_, losses in tried), key=lambda losses: weights @ np.concatenate(losses))
    lam, fits, _ = next(each for each in tried if _excess(raw.table, splits, each[2], best) <= _NOISE)
    return raw.fitted(lam, splits, fits)


def _row_losses(table: LabelledTable, formula: Formula, rows: np.ndarray) -> np.ndarray:
    """Log losses or squared errors."""
    predictions, y = formula.predict(table.X[rows]), table.y[rows]
    if not table.classes:
        return (predictions[:, 0] - y) ** 2
    return -np.log(np.maximum(predictions[np.arange(len(rows)), y], 1e-6))


def _counts(table: LabelledTable) -> np.ndarray:
    return as_counts(table.weights, int(np.count_nonzero(table.weights)))


def _held_counts(table: LabelledTable, splits: list[RowSplit]) -> np.ndarray:
    return _counts(table)[np.concatenate([held for _, held in splits])]


def _excess(
    table: LabelledTable, splits: list[RowSplit], ours: list[np.ndarray], theirs: list[np.ndarray]
) -> float:
    """By how many standard errors our mean loss on the held rows is worse."""
    counts, differences = _held_counts(table, splits), np.concatenate(ours) - np.concatenate(theirs)
    mean = np.average(differences, weights=counts)
    error = np.sqrt(np.average((differences - mean) ** 2, weights=counts) / counts.sum())
    return float(mean / (error + 1e-300))


def _well_supported(table: LabelledTable, formula: Formula) -> bool:
    """Whether each term's square is spread over more than a handful of rows."""
    assert formula.features is not None
    counts, lean = _counts(table), formula.without_unused_factors()
    z = ((lean.features or formula.features)(table.X) - lean.centre) / lean.scale
    for term in lean.terms:
        sizes = np.abs(z[:, list(term)].prod(axis=1))
        if (counts @ sizes) ** 2 < least_rows(counts) * (counts @ sizes**2):
            return False
    return True
