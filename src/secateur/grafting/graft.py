"""From a table and the user's settings to one formula, in whichever basis they call for."""

from dataclasses import dataclass, replace

from secateur.errors import InputError
from secateur.grafting.choice import RawStart, best_formula, densified, mostly_flags, suits_hinges
from secateur.grafting.formula import Formula
from secateur.grafting.hinges.fit import fit_hinges
from secateur.grafting.hinges.terms import DEGREE
from secateur.grafting.raw import Bounds, RawColumns, RawTable
from secateur.grafting.settings import Constraints, FormulaSettings, Settings
from secateur.grafting.table import FittedFormula, FoldFormula, LabelledTable

# With more raw columns than this there are over 11,000 pairs, to be tested for hundreds of bags.
PAIR_FEATURES = 150


@dataclass(frozen=True)
class RawBasis:
    """What bags and comparisons build on: raw products, with the lam that the last fold chose for them.

    `rivalled` says that hinges were tried too, so the main formula may not be of raw products.
    """

    columns: RawColumns
    settings: Settings
    start: RawStart
    rivalled: bool

    def on(self, table: LabelledTable) -> RawTable:
        return RawTable(
            table if self.columns.factors is None else densified(table), self.columns, self.settings
        )


@dataclass(frozen=True)
class Graft:
    """`raw` is None if the settings rule out raw products, or if nothing needed them tuned."""

    fitted: FittedFormula
    raw: RawBasis | None


def graft_table(
    table: LabelledTable, asked: FormulaSettings, constraints: Constraints, for_bags: bool = False
) -> Graft:
    """The table needs folds unless lam is given. `for_bags` asks for a raw basis even where it cannot win."""
    bases, lam = asked.bases, asked.lam
    if bases == ("hinges",):
        if constraints.degree > DEGREE:
            raise InputError(
                f"A hinge term has at most {DEGREE} factors, so degree cannot be {asked.degree}."
            )
        return Graft(fit_hinges(densified(table), constraints, lam), None)
    raw, splits = _raw_table(table, asked), table.usable_folds()
    if lam is not None and not splits:
        return Graft(raw.fitted(lam, [], []), None)
    outclassed = "hinges" in bases and mostly_flags(raw)
    if outclassed and not for_bags:
        return Graft(fit_hinges(raw.table, constraints), None)
    start = RawStart(*raw.tune(splits[0])) if lam is None else RawStart(lam, raw.fit(lam, splits[0][0]))
    if "hinges" not in bases:
        fitted = raw.fitted(start.lam, splits, [start.tuned])
    else:
        fitted = fit_hinges(raw.table, constraints) if outclassed else best_formula(raw, start, constraints)
    return Graft(
        fitted, RawBasis(raw.columns, raw.settings, start, "hinges" in bases and suits_hinges(table))
    )


def regraft(table: LabelledTable, asked: FormulaSettings, lam: float, start: Formula) -> Graft:
    """Carry on from a raw formula, on a table that has new columns after its own."""
    table = table if start.factors is None else densified(table)
    columns = RawColumns.of(table, _bounds(asked), start.factors or ())
    raw = RawTable(table, columns, asked.raw)
    formula = raw.fit(lam, start=replace(start, features=None, factors=None))
    # A regressor's intervals need a formula that has not seen some rows.
    splits = [] if table.classes else table.usable_folds(enough=0)
    folds = tuple(FoldFormula(held, columns.attached(raw.fit(lam, train))) for train, held in splits)
    return Graft(FittedFormula(columns.attached(formula), "raw", lam, folds), None)


def _raw_table(table: LabelledTable, asked: FormulaSettings) -> RawTable:
    rivalled = "hinges" in asked.bases and suits_hinges(table)
    table = densified(table) if rivalled else table
    columns, settings = RawColumns.of(table, _bounds(asked)), asked.raw
    if columns.features.width > PAIR_FEATURES and (rivalled or asked.degree is None):
        settings = replace(settings, degree=1)
    return RawTable(table, columns, settings)


def _bounds(asked: FormulaSettings) -> Bounds:
    return "range" if "hinges" in asked.bases else "wild" if asked.standardize else "none"
