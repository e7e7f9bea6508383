"""What to fit and how, as plain values that can key a cache."""

from dataclasses import dataclass
from numbers import Integral, Real

from secateur.errors import InputError, require_choice

MODES = ("batch", "online")
SOLVERS = ("newton", "cg", "perceptron")
REMOVALS = ("rows", "features", "candidates")


@dataclass(frozen=True)
class Settings:
    """Everything about a fit except the data and lam.

    degree: the most factors in a term.
    powers: whether a column may appear twice in a term.
    standardize: whether columns are centred and scaled before they are multiplied.
    mode: "batch" reaches the L1 optimum; "online" sees each candidate once.
    solver: what re-optimises the weights after terms join.
    max_terms: the most distinct terms in a formula, over all of its outputs.
    tol: stop once a step promises less than this share of the objective.
    """

    degree: int = 2
    powers: bool = True
    standardize: bool = True
    mode: str = "batch"
    solver: str = "newton"
    max_terms: int | None = None
    tol: float = 1e-7

    def __post_init__(self) -> None:
        require_count("degree", self.degree)
        require_choice("powers", self.powers, (True, False))
        require_choice("standardize", self.standardize, (True, False))
        require_choice("mode", self.mode, MODES)
        require_choice("solver", self.solver, SOLVERS)
        if self.max_terms is not None:
            require_count("max_terms", self.max_terms)
        require_positive("tol", self.tol)


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < float("inf"):
        raise InputError(f"{name} must be a positive number, not {value!r}.")


def require_share(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < 1:
        raise InputError(f"{name} must be a share, at least 0 and below 1, not {value!r}.")
