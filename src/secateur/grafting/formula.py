"""A fitted formula: predict with it, print it, save it as JSON, average several. NumPy only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.inputs import as_matrix, as_weights, is_sparse
from secateur.grafting.settings import require_count

Term = tuple[int, ...]
_ARRAYS = ("coefficients", "intercepts", "centre", "scale", "spread", "share")
_BLOCK_CELLS = 1 << 16


def output_count(classes: int) -> int:
    """Regression and two classes need one score; more classes need one each, against the rest."""
    return classes if classes > 2 else 1


def link(scores: np.ndarray, classes: int, softmax: bool = False) -> np.ndarray:
    """Turn (..., outputs) scores into (..., classes) probabilities; regression values pass through."""
    if classes == 0:
        return scores
    if classes == 1:
        return np.ones_like(scores)
    if classes == 2:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(np.concatenate([scores, -scores], axis=-1)))
    # In logarithms, so that a row which every class rejects still sums to 1.
    logs = scores if softmax else np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))
    odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Formula:
    """score = intercept + sum of coefficient * product of z[j] for j in term, with z = (x - centre) / scale.

    terms: a sorted tuple of column indices for each term.
    coefficients: (outputs, terms). intercepts: (outputs,). centre, scale: (columns,).
    spread: (terms,) standard deviation of each term on the training rows.
    share: (outputs, terms) share of the averaged bags that chose each term; 0 or 1 for a single fit.
    classes: 0 for regression.
    violation: the largest breach of the L1 optimality conditions, where it was measured.
    """

    terms: tuple[Term, ...]
    coefficients: np.ndarray
    intercepts: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    spread: np.ndarray
    share: np.ndarray
    classes: int
    violation: float | None = None

    def __post_init__(self) -> None:
        require_count("classes", self.classes, least=0)
        outputs, columns = output_count(self.classes), self.centre.size
        table = (outputs, self.size)
        shapes = (table, (outputs,), (columns,), (columns,), (self.size,), table)
        for name, shape in zip(_ARRAYS, shapes, strict=True):
            values = getattr(self, name)
            if values.shape != shape or not np.isfinite(values).all():
                raise InputError(f"A formula's {name} must be finite numbers of shape {shape}.")
        if (self.scale <= 0).any():
            raise InputError("A formula's scale must be positive.")

    @property
    def size(self) -> int:
        return len(self.terms)

    @property
    def importance(self) -> np.ndarray:
        """(outputs, terms): how far one standard deviation of a term moves the score."""
        return np.abs(self.coefficients) * self.spread

    def scores(self, X: Any) -> np.ndarray:
        """Return (rows, outputs) log odds, or values for regression."""
        return joint_scores([self], X)[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        """Return (rows, classes) probabilities, or (rows, 1) values for regression."""
        return link(self.scores(X), self.classes)

    def to_json(self) -> dict[str, Any]:
        head = {"classes": int(self.classes), "terms": [list(term) for term in self.terms]}
        return head | {name: getattr(self, name).tolist() for name in _ARRAYS} | {"violation": self.violation}

    @classmethod
    def from_json(cls, saved: Any) -> "Formula":
        try:
            violation = None if saved["violation"] is None else float(saved["violation"])
            arrays = {name: np.array(saved[name], dtype=np.float64) for name in _ARRAYS}
            terms = tuple(tuple(term) for term in saved["terms"])
            _check_terms(terms, arrays["centre"].size)
            return cls(terms=terms, classes=saved["classes"], violation=violation, **arrays)
        except KeyError as error:
            raise InputError(f"The saved formula is damaged: it has no {error}.") from None
        except (TypeError, ValueError, IndexError, OverflowError) as error:
            raise InputError(f"The saved formula is damaged: {error}") from None

    def table(
        self, names: Sequence[str] | None = None, labels: Sequence[Any] | None = None
    ) -> list[dict[str, Any]]:
        """List each output's terms, most important first. `output` is a class label, or "value"."""
        names = self._names(names)
        importance = self.importance
        return [
            {
                "output": label,
                "term": _spell(self.terms[t], names),
                "coefficient": float(self.coefficients[output, t]),
                "importance": float(importance[output, t]),
                "share": float(self.share[output, t]),
            }
            for output, label in enumerate(self._outputs(labels))
            for t in self._ranked(output)
        ]

    def text(
        self, names: Sequence[str] | None = None, labels: Sequence[Any] | None = None, digits: int = 6
    ) -> str:
        """Write out all that is needed to recompute a prediction by hand."""
        names = self._names(names)
        symbols, scalings, lines = list(names), [], []
        for j in sorted({j for term in self.terms for j in term}):
            centre, scale = float(self.centre[j]), float(self.scale[j])
            if centre or scale != 1:
                symbols[j] = f"z({names[j]})"
                # A centre far from zero needs more digits, or its rounding would swamp the spread.
                more = int(np.log10(max(abs(centre) / scale, 1)))
                shifted = f"({names[j]} {_signed(-centre, digits + more)})" if centre else names[j]
                scalings.append(f"{symbols[j]} = {shifted} / {scale:.{digits}g}")
        outputs = self._outputs(labels)
        for output, label in enumerate(outputs):
            head = f"score({label})" if self.classes else "value"
            lines.append(f"{head} = {self.intercepts[output]:.{digits}g}")
            lines += [
                f"    {_signed(self.coefficients[output, t], digits)} * {_spell(self.terms[t], symbols)}"
                for t in self._ranked(output)
            ]
        if self.classes == 1:
            lines.append(f"P({outputs[0]}) = 1")
        elif self.classes == 2:
            lines.append(f"P({outputs[0]}) = 1 / (1 + exp(-score({outputs[0]})))")
        elif self.classes:
            lines.append("P(c) = s(c) / (sum of s over the classes), s(c) = 1 / (1 + exp(-score(c)))")
        return "\n".join(lines + scalings)

    def __str__(self) -> str:
        return self.text()

    def _ranked(self, output: int) -> list[int]:
        order = np.argsort(-self.importance[output], kind="stable")
        return order[self.coefficients[output, order] != 0].tolist()

    def _names(self, names: Sequence[str] | None) -> list[str]:
        if names is None:
            return [f"x{j}" for j in range(len(self.centre))]
        if len(names) != len(self.centre):
            raise InputError(f"The formula has {len(self.centre)} columns, but got {len(names)} names.")
        return [str(name) for name in names]

    def _outputs(self, labels: Sequence[Any] | None) -> list[Any]:
        if self.classes == 0:
            return ["value"]
        labels = range(self.classes) if labels is None else labels
        if len(labels) != self.classes:
            raise InputError(f"The formula has {self.classes} classes, but got {len(labels)} labels.")
        return list(labels)[-output_count(self.classes) :]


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
    intercepts = weights @ np.array([formula.intercepts for formula in formulas])
    share /= len(formulas)
    return Formula(
        terms, coefficients, intercepts, first.centre, first.scale, spread / holders, share, first.classes
    )


def joint_scores(formulas: Sequence[Formula], X: Any) -> np.ndarray:
    """Return (rows, formulas, outputs) scores, computing each shared term once."""
    _require_alike(formulas)
    X, first = as_matrix(X), formulas[0]
    if X.shape[1] != len(first.centre):
        raise InputError(f"The formula was fitted on {len(first.centre)} columns, but X has {X.shape[1]}.")
    terms, places = _union(formulas)
    coefficients = np.zeros((len(formulas), len(first.intercepts), len(terms)))
    for block, formula, place in zip(coefficients, formulas, places, strict=True):
        block[:, place] = formula.coefficients
    intercepts = np.array([formula.intercepts for formula in formulas])
    scores = np.zeros((X.shape[0], intercepts.size))
    if terms:
        for rows, values in _term_values(X, terms, first.centre, first.scale):
            scores[rows] = values.T @ coefficients.reshape(-1, len(terms)).T
    scores += intercepts.ravel()
    return scores.reshape(-1, *intercepts.shape)


def _check_terms(terms: Sequence[Term], columns: int) -> None:
    for term in terms:
        if (
            not term
            or not all(type(j) is int and 0 <= j < columns for j in term)
            or list(term) != sorted(term)
        ):
            raise InputError(f"The term {term} is not a sorted list of columns from 0 to {columns - 1}.")
    if len(set(terms)) < len(terms):
        raise InputError("One term is listed twice.")


def _term_values(
    X: Any, terms: Sequence[Term], centre: np.ndarray, scale: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield blocks of rows with their (terms, rows) values. Terms come shortest first."""
    used = np.array(sorted({j for term in terms for j in term}))
    factors = [
        np.searchsorted(used, [term[position] for term in terms if len(term) > position])
        for position in range(len(terms[-1]))
    ]
    X = X[:, used] if is_sparse(X) else X
    step = max(_BLOCK_CELLS // len(terms), 64)
    for start in range(0, X.shape[0], step):
        rows = slice(start, start + step)
        raw = X[rows].toarray().T if is_sparse(X) else X[rows].T[used]
        z = np.subtract(raw, centre[used, None], order="C")
        z /= scale[used, None]
        values = z[factors[0]]
        for factor in factors[1:]:
            values[-len(factor) :] *= z[factor]
        yield rows, values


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
        if other.classes != first.classes or not scaled_alike:
            raise InputError("Only formulas with the same classes, centres and scales can be combined.")


def _spell(term: Term, names: Sequence[str]) -> str:
    return " * ".join(
        names[j] + (f"^{term.count(j)}" if term.count(j) > 1 else "") for j in dict.fromkeys(term)
    )


def _signed(value: float, digits: int) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"
