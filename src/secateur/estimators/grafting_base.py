"""What the grafting estimators share: their settings, their rows, and views of the fitted formula."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from secateur.errors import InputError
from secateur.estimators.base import ModelClassifier, ModelEstimator, ModelRegressor
from secateur.estimators.training import TrainingTable, training_table
from secateur.grafting.effects import FormulaEffects, formula_effects
from secateur.grafting.formula import Formula, Term
from secateur.grafting.printing import TermRow, formula_text, term_rows
from secateur.grafting.settings import FormulaSettings
from secateur.methods.assembly import assemble
from secateur.methods.contract import MethodFit
from secateur.methods.formulas import FormulaDesign, wording
from secateur.tables.schema import Column, Schema
from secateur.tables.table import array_names

FOLDS = 5


class FormulaEstimator(ModelEstimator):
    """An estimator whose model is one formula. Subclasses supply `_fit`."""

    lam: float | str
    cv: Any
    random_state: Any
    formula_: Formula
    lam_: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """X is a table, an array or a sparse matrix. Rows with equal `groups` stay in one fold."""
        self._fit(self._training(X, y, sample_weight, groups))
        return self

    @property
    def terms_(self) -> list[Term]:
        """For each coefficient, the positions in X of its factors' columns."""
        schema = self.model_.schema
        if not schema.columns:
            return self.formula_.columns
        places = {name: place for place, name in enumerate(schema.inputs)}
        return [tuple(places[schema.sources[at].name] for at in term) for term in self.formula_.columns]

    @property
    def coef_(self) -> np.ndarray:
        """(terms,), or (classes, terms) for more than two classes."""
        coefficients = self.formula_.coefficients
        return coefficients[0] if len(coefficients) == 1 else coefficients

    @property
    def intercept_(self) -> float | np.ndarray:
        """A number, or (classes,) for more than two classes."""
        intercepts = self.formula_.intercepts
        return float(intercepts[0]) if len(intercepts) == 1 else intercepts

    def table(self) -> pd.DataFrame:
        """Return a row per term and output, in the user's column names."""
        check_is_fitted(self)
        rows = term_rows(self.formula_, wording(self.model_.schema, self.model_.target))
        return pd.DataFrame(map(asdict, rows), columns=[field.name for field in fields(TermRow)])

    def text(self, digits: int = 6) -> str:
        """Return the formula, with all that is needed to recompute a prediction by hand."""
        check_is_fitted(self)
        return formula_text(self.formula_, wording(self.model_.schema, self.model_.target), digits)

    def curves(self, X: Any) -> FormulaEffects:
        """Return a curve for each column and a map for each pair, over the values in X."""
        X, schema = self._checked(X), self.model_.schema
        return formula_effects(
            self.formula_, schema.matrix(X), wording(schema, self.model_.target), self._sizes
        )

    def __str__(self) -> str:
        return self.text() if hasattr(self, "formula_") else repr(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _fit(self, table: TrainingTable) -> None:
        raise NotImplementedError

    def _needs_folds(self) -> bool:
        """A regressor's intervals come from held-out rows, even when nothing is chosen on them."""
        return self.lam == "auto" or not is_classifier(self)

    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> TrainingTable:
        if isinstance(self.lam, str) and self.lam != "auto":
            raise InputError(f'lam must be "auto" or a positive number, not {self.lam!r}.')
        if isinstance(self.cv, str):
            raise InputError(
                f"cv must be a number of folds, a splitter or a list of splits, not {self.cv!r}."
            )
        cv = None if not self._needs_folds() else FOLDS if self.cv is None else self.cv
        return training_table(self, X, y, sample_weight, groups, cv, _schema)

    def _settings(self, schema: Schema) -> FormulaSettings:
        params = self.get_params(deep=False)
        given = {field.name: params[field.name] for field in fields(FormulaSettings) if field.name in params}
        monotone, barred = given.get("monotone") or {}, given.get("barred")
        if not isinstance(monotone, Mapping):
            raise InputError(f"monotone must map columns to 1 or -1, such as {{'age': 1}}, not {monotone!r}.")
        barred = () if barred is None else [barred] if isinstance(barred, str | int) else barred
        given["lam"] = None if self.lam == "auto" else self.lam
        given["degree"] = None if given["degree"] == "auto" else given["degree"]
        given["monotone"] = tuple((_column_name(schema, column), way) for column, way in monotone.items())
        given["barred"] = tuple(_column_name(schema, column) for column in barred)
        return FormulaSettings(**given)

    def _keep(self, method: str, fit: MethodFit, table: TrainingTable) -> None:
        assert isinstance(fit.design, FormulaDesign)
        self.model_ = assemble(method, fit, table.view, table.target)
        self.formula_, self.lam_, self._sizes = fit.design.formula, float(fit.tags["lam"]), fit.design.sizes

    def _scores(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self.formula_.scores(self.model_.schema.matrix(X))


class FormulaClassifier(ModelClassifier, FormulaEstimator):
    def decision_function(self, X: Any) -> np.ndarray:
        """Return (rows,) log odds of the second class, or (rows, classes) scores."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores


class FormulaRegressor(ModelRegressor, FormulaEstimator):
    pass


def _schema(X: Any) -> Schema:
    """An array of numbers needs no look at its cells."""
    if not (isinstance(X, np.ndarray) and X.dtype.kind in "fiub"):
        return Schema.infer(X, text=True)
    names = array_names(X.shape[1])
    return Schema([Column(name, "number") for name in names], names)


def _column_name(schema: Schema, column: Any) -> str:
    """A whole number is a position in X, unless a column has it as its name."""
    names = schema.inputs or schema.names
    if isinstance(column, str) or str(column) in names:
        return str(column)
    if column not in range(len(names)):
        raise InputError(f"X has {len(names)} columns, so none is at position {column!r}.")
    return names[int(column)]
