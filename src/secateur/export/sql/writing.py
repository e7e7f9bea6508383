"""Write a model that is one formula as a SELECT over a table with the training columns."""

import re
from functools import partial

from sqlglot import exp

from secateur.errors import InputError, require_choice
from secateur.export.sql import inputs, outputs
from secateur.export.sql.blocks import BLOCKS, standardised
from secateur.export.sql.expressions import Expression, Layer, cast, greatest, number, total
from secateur.model.blend import Blend
from secateur.model.features import Features
from secateur.model.fit import Fit
from secateur.model.products import Products
from secateur.shipping.model import Model

DIALECTS = {"duckdb": "duckdb", "postgres": "postgres", "postgresql": "postgres", "sqlite": "sqlite"}
# PostgreSQL's limit on the columns of a row.
MOST_COLUMNS = 1600
_PART = r'\w+|"(?:[^"]|"")+"'
_ROWS = "rows"


def to_sql(model: Model, table: str, dialect: str = "duckdb") -> str:
    """`table` is a name, or names joined by dots. The result has the columns of `Model.predict_frame`."""
    require_choice("dialect", dialect.lower(), DIALECTS)
    query = _Query(model, *_formula(model), DIALECTS[dialect.lower()])
    return query.select(_table(table)).sql(query.dialect, pretty=True, copy=False, max_text_width=110)


class _Query:
    """Each layer reads the one before it, and holds only what the formula needs."""

    def __init__(self, model: Model, fit: Fit, shape: Products, dialect: str) -> None:
        self.model, self.fit, self.shape, self.dialect = model, fit, shape, dialect
        self.stages: list[Features] = []
        stage: Features | None = fit.features
        while stage is not None and stage.blocks is not None:
            self.stages.insert(0, stage)
            stage = stage.source
        self.cells, self.matrix = Layer("cell"), Layer("x")
        self.derived = [Layer(f"factor{depth}_") for depth in range(len(self.stages))]
        self.scores, self.tops, self.shares, self.totals = map(Layer, ("score", "top", "share", "total"))

    def select(self, table: exp.Table) -> exp.Select:
        names = ["prediction", *(f"probability_{label}" for label in self.model.target.classes)]
        results = dict(zip(names, self._results(), strict=True))
        layers = [self.cells, self.matrix, *self.derived, self.scores, self.tops, self.shares, self.totals]
        ids = {f"{name}_id" if name in results else name: self._id(name, layers) for name in self.model.ids}
        if max(len(layer.columns) for layer in layers) > MOST_COLUMNS:
            raise InputError(
                f"The formula has over {MOST_COLUMNS:,} factors, too many for a row. Set max_terms."
            )
        columns = [exp.Alias(this=value, alias=_quoted(name)) for name, value in (ids | results).items()]
        query, source = exp.Select(expressions=columns), table
        # A step must not have the name of the user's table.
        suffix = "_part" if table.name.lower().endswith("_step") else "_step"
        for layer in (layer for layer in layers if layer.columns):
            name = layer.prefix.rstrip("_") + suffix
            step = exp.Select(expressions=layer.columns).from_(source, copy=False)
            # PostgreSQL and SQLite would otherwise write a named value out again wherever it is used.
            query.with_(name, step, materialized=self.dialect != "duckdb" or None, copy=False)
            source = exp.to_table(name)
        return query.from_(source, copy=False)

    def _results(self) -> list[Expression]:
        fit, link, decision = self.fit, self.shape.link, self.model.decision
        scores = [
            self.scores.named(output, partial(self._score, output)) for output in range(self.shape.outputs)
        ]
        if link == "softmax":
            top = greatest([score.copy() for score in scores], self.dialect)
            scores = [self.tops.named(output, score.copy) for output, score in enumerate(scores)]
            scores = [score - self.tops.named("top", top.copy) for score in scores]
        shares = [
            self.shares.named(at, partial(outputs.unscaled, link, score)) for at, score in enumerate(scores)
        ]
        if not fit.classes:
            return shares
        labels = list(self.model.target.classes)
        if fit.classes == 2:
            return outputs.two_classes(shares[0], labels, decision)
        whole = self.totals.named("sum", partial(outputs.sum_of, shares))
        best = self.totals.named("best", partial(outputs.best_ratio, shares, decision, self.dialect))
        kept = [self.totals.named(output, share.copy) for output, share in enumerate(shares)]
        return outputs.many_classes(kept, whole, best, labels, decision)

    def _score(self, output: int) -> Expression:
        shape, terms = self.shape, [cast(number(self.shape.intercepts[output]), "double")]
        for factors, coefficient in zip(shape.terms.tolist(), shape.coefficients[output], strict=True):
            if coefficient:
                term = number(coefficient)
                for j in (j for j in factors if j >= 0):
                    z = standardised(self._column(len(self.stages), j), shape.centre[j], shape.scale[j])
                    term = exp.Mul(
                        this=term, expression=z if isinstance(z, exp.Column) else exp.Paren(this=z)
                    )
                terms.append(term)
        return total(terms)

    def _column(self, depth: int, place: int) -> Expression:
        """A column of the schema's matrix at depth 0, and of each stage of derived columns after that."""
        if not depth:
            return self.matrix.named(place, partial(self._matrix_column, place))
        return self.derived[depth - 1].named(place, partial(self._derived_column, depth, place))

    def _derived_column(self, depth: int, place: int) -> Expression:
        for block in self.stages[depth - 1].blocks or ():
            if place < block.width:
                source = int(block.contents["columns"][place])
                levels = self.model.schema.categories.get(source, ()) if depth == 1 else ()
                return BLOCKS[type(block)](block, place, self._column(depth - 1, source), levels)
            place -= block.width
        raise IndexError(place)

    def _matrix_column(self, place: int) -> Expression:
        schema = self.model.schema
        column = schema.sources[place]
        cell = self.cells.named(
            column.name, partial(inputs.cell_value, column, _cell(column.name), self.dialect)
        )
        if column.kind == "date":
            return inputs.date_part(column.levels[place - schema.sources.index(column)], cell, self.dialect)
        return inputs.level(column, cell) if column.kind == "category" else cell

    def _id(self, name: str, layers: list[Layer]) -> Expression:
        value = _cell(name)
        for layer in layers:
            if layer.columns:
                value = layer.named(("id", name), value.copy)
        return value


def _formula(model: Model) -> tuple[Fit, Products]:
    predictor = model.predictor
    fit = predictor.fits[0] if predictor.fits else None
    alone = len(predictor.names) == 1 and predictor.blend == Blend([1.0])
    if not (
        alone
        and model.method.startswith("grafting")
        and isinstance(fit, Fit)
        and isinstance(fit.shape, Products)
    ):
        raise InputError(
            f"Only a formula can be written as SQL, and this model is by {model.method}. "
            "Train with `--ship grafting`, or export this one to ONNX."
        )
    if model.schema.sparse_width is not None:
        raise InputError("This formula was trained on a sparse matrix, which has no columns for SQL to name.")
    return fit, fit.shape


def _quoted(name: str) -> exp.Identifier:
    return exp.to_identifier(name, quoted=True)


def _cell(name: str) -> Expression:
    """With its table, or SQLite would take the name of an absent column for a string."""
    return exp.Column(this=_quoted(name), table=_quoted(_ROWS))


def _table(name: str) -> exp.Table:
    """Anything but up to three plain or double-quoted names, joined by dots, is one name as it stands."""
    if not name:
        raise InputError("The table's name is empty.")
    parts = [name]
    if re.fullmatch(rf"({_PART})(\.({_PART})){{0,2}}", name):
        parts = [
            part[1:-1].replace('""', '"') if part[0] == '"' else part for part in re.findall(_PART, name)
        ]
    places = dict(zip(("this", "db", "catalog"), map(_quoted, reversed(parts)), strict=False))
    return exp.Table(**places, alias=exp.TableAlias(this=_quoted(_ROWS)))
