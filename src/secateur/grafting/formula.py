"""A fitted formula: predict with it, turn it into a model's fit, average several. NumPy only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.derivation import derive
from secateur.grafting.factors import Factor
from secateur.grafting.inputs import as_matrix, as_weights
from secateur.model.features import Features
from secateur.model.fit import Fit, output_width, row_blocks
from secateur.model.links import LINKS
from secateur.model.products import Products, term_table

Term = tuple[int, ...]
output_count = output_width


def usual_link(classes: int) -> str:
    """With more than two classes, each has its own score against the rest."""
    return "one_against_rest" if classes > 2 else "logistic" if classes else "identity"


@dataclass(frozen=True, eq=False)
class Formula:
    """score = intercept + sum of coefficient * product of z[j] for j in term, with z = (x - centre) / scale.

    terms: a sorted tuple of indices of x for each term.
    coefficients: (outputs, terms). intercepts: (outputs,). centre, scale: one for each x.
    spread: (terms,) standard deviation of each term on the training rows.
    share: (outputs, terms) share of the averaged fits that chose each term; 0 or 1 for a single fit.
    classes: 0 for regression.
    link: the function in `secateur.model.links` that the scores go through.
    violation: the largest breach of the L1 optimality conditions, where it was measured.
    features: how x follows from a schema's matrix. Without them, x is the matrix's own columns.
    factors: what each x is, if it is more than a column.
    """

    terms: tuple[Term, ...]
    coefficients: np.ndarray
    intercepts: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    spread: np.ndarray
    share: np.ndarray
    classes: int
    link: str
    violation: float | None = None
    features: Features | None = None
    factors: tuple[Factor, ...] | None = None

    @property
    def size(self) -> int:
        return len(self.terms)

    @property
    def inputs(self) -> int:
        """The number of columns in the matrix that it reads."""
        return len(self.centre) if self.features is None else self.features.inputs

    @property
    def columns(self) -> list[Term]:
        """For each term, the matrix's column behind each of its factors."""
        factors = self.factors
        return [term if factors is None else tuple(factors[j].column for j in term) for term in self.terms]

    @property
    def importance(self) -> np.ndarray:
        """(outputs, terms): how far one standard deviation of a term moves the score."""
        return np.abs(self.coefficients) * self.spread

    def scores(self, X: Any) -> np.ndarray:
        """Return (rows, outputs) scores, before the link."""
        return joint_scores([self], X)[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        """Return (rows, classes) probabilities, or (rows, 1) values for regression."""
        return self.linked(self.scores(X))

    def linked(self, scores: np.ndarray) -> np.ndarray:
        """Turn (..., outputs) scores into (..., classes) probabilities, or into values."""
        if self.classes == 1:
            return np.ones_like(scores)
        return LINKS[self.link](np.concatenate([-scores, scores], axis=-1) if self.classes == 2 else scores)

    def shape(self) -> Products:
        table = term_table(self.terms)
        return Products(table, self.coefficients, self.intercepts, self.centre, self.scale, link=self.link)

    def as_fit(self, name: str = "formula") -> Fit:
        """The formula as a saved model holds it."""
        lean = self.without_unused_factors()
        features = lean.features or Features(lean.inputs)
        return Fit((name,), self.classes, features, lean.shape(), tuple(range(self.classes)))

    def widened(self, inputs: int) -> "Formula":
        """The same formula, on a matrix with further columns that it does not read."""
        if inputs == self.inputs or self.factors is None:
            return self
        return replace(self, features=derive(inputs, self.factors))

    def without_unused_factors(self) -> "Formula":
        if self.factors is None:
            return self
        used = sorted({j for term in self.terms for j in term})
        places, factors = {j: place for place, j in enumerate(used)}, tuple(self.factors[j] for j in used)
        return replace(
            self,
            terms=tuple(tuple(places[j] for j in term) for term in self.terms),
            centre=self.centre[used],
            scale=self.scale[used],
            features=derive(self.inputs, factors),
            factors=factors,
        )


def term_order(term: Term) -> tuple[int, Term]:
    """The order in which online grafting meets its candidates."""
    return len(term), term


def average(formulas: Sequence[Formula], weights: Any = None) -> Formula:
    """Return the formula whose scores are the weighted mean of these formulas' scores."""
    _require_alike(formulas)
    weights = as_weights(weights, len(formulas), "weights")
    formulas = [formula for formula, weight in zip(formulas, weights, strict=True) if weight]
    weights = weights[weights > 0]
    terms, places = _union(formulas)
    first = formulas[0]
    coefficients, share = np.zeros((2, len(first.intercepts), len(terms)))
    spread, holders = np.zeros((2, len(terms)))
    for formula, place, weight in zip(formulas, places, weights, strict=True):
        coefficients[:, place] += weight * formula.coefficients
        share[:, place] += formula.share
        spread[place] += formula.spread
        holders[place] += 1
    return replace(
        first,
        terms=terms,
        coefficients=coefficients,
        intercepts=weights @ np.array([formula.intercepts for formula in formulas]),
        spread=spread / holders,
        share=share / len(formulas),
        violation=None,
    )


def joint_scores(formulas: Sequence[Formula], X: Any) -> np.ndarray:
    """Return (rows, formulas, outputs) scores, computing each shared term once."""
    _require_alike(formulas)
    first = formulas[0]
    X = as_matrix(X, gaps=first.features is not None)
    if X.shape[1] != first.inputs:
        raise InputError(f"The formula was fitted on {first.inputs} columns, but X has {X.shape[1]}.")
    terms, places = _union(formulas)
    coefficients = np.zeros((len(formulas), len(first.intercepts), len(terms)))
    for block, formula, place in zip(coefficients, formulas, places, strict=True):
        block[:, place] = formula.coefficients
    intercepts = np.array([formula.intercepts for formula in formulas])
    stacked = coefficients.reshape(intercepts.size, len(terms))
    shape = Products(term_table(terms), stacked, intercepts.ravel(), first.centre, first.scale)
    scores = np.empty((X.shape[0], intercepts.size))
    for rows in row_blocks(X, intercepts.size):
        scores[rows] = shape.scores(X[rows] if first.features is None else first.features(X[rows]))[0]
    return scores.reshape(-1, *intercepts.shape)


def _union(formulas: Sequence[Formula]) -> tuple[tuple[Term, ...], list[np.ndarray]]:
    terms = tuple(sorted({term for formula in formulas for term in formula.terms}, key=term_order))
    place = {term: t for t, term in enumerate(terms)}
    return terms, [np.array([place[term] for term in formula.terms], dtype=np.intp) for formula in formulas]


def _require_alike(formulas: Sequence[Formula]) -> None:
    if not len(formulas):
        raise InputError("At least one formula is needed.")
    first = formulas[0]
    for other in formulas[1:]:
        scaled_alike = np.array_equal(first.centre, other.centre) and np.array_equal(first.scale, other.scale)
        if (other.classes, other.link, other.factors) != (
            first.classes,
            first.link,
            first.factors,
        ) or not scaled_alike:
            raise InputError("Only formulas with the same classes, centres and scales can be combined.")
