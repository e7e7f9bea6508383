"""What to fit and how, as plain values that can key a cache."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from secateur.errors import InputError, require_choice

# The most factors in a hinge term.
HINGE_DEGREE = 3
MODES = ("batch", "online")
SOLVERS = ("newton", "cg", "perceptron")
REMOVALS = ("rows", "features", "candidates")


@dataclass(frozen=True)
class Settings:
    """Everything about a fit of raw products except the data and lam.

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


@dataclass(frozen=True)
class Constraints:
    """What a hinge formula may look like. Columns are those of the schema's matrix.

    degree, max_terms: as in `Settings`.
    hierarchy: whether a product may appear only beside each of its factors.
    rising, falling: number columns along which the score may only rise, or only fall.
    barred: columns that no product may use.
    """

    degree: int = 2
    max_terms: int | None = None
    hierarchy: bool = False
    rising: tuple[int, ...] = ()
    falling: tuple[int, ...] = ()
    barred: tuple[int, ...] = ()


@dataclass(frozen=True)
class FormulaSettings:
    """What the user asks for. A `degree` or `lam` of None is chosen from the data.

    `monotone` pairs a column's name with 1 or -1, and `barred` names the columns that no product may use.
    The rest are as in `Settings` and `Constraints`.
    """

    basis: str = "auto"
    degree: int | None = None
    lam: float | None = None
    powers: bool = True
    standardize: bool = True
    mode: str = "batch"
    solver: str = "newton"
    max_terms: int | None = None
    tol: float = 1e-7
    hierarchy: bool = False
    monotone: tuple[tuple[str, int], ...] = ()
    barred: tuple[str, ...] = ()

    @property
    def bases(self) -> tuple[str, ...]:
        """The bases to try. A setting that only one of them has decides for it."""
        require_choice("basis", self.basis, ("auto", "hinges", "raw"))
        for_raw = {
            "basis: raw": self.basis == "raw",
            "standardize: false": not self.standardize,
            f"mode: {self.mode}": self.mode != "batch",
            f"solver: {self.solver}": self.solver != "newton",
        }
        for_hinges = {
            "basis: hinges": self.basis == "hinges",
            "hierarchy": self.hierarchy,
            "monotone": self.monotone,
            "barred": self.barred,
        }
        raw, hinges = ([name for name, given in asked.items() if given] for asked in (for_raw, for_hinges))
        if raw and hinges:
            raise InputError(
                f"`{hinges[0]}` is for hinge formulas, and `{raw[0]}` for raw products. Drop one."
            )
        # Each basis has its own scale of lam, so a given lam cannot serve to compare them.
        return ("hinges",) if hinges else ("raw",) if raw or self.lam is not None else ("hinges", "raw")

    @property
    def constraints(self) -> Constraints:
        """Without those on named columns, which need a schema."""
        degree = HINGE_DEGREE if self.degree is None else self.raw.degree
        return Constraints(degree, self.raw.max_terms, bool(self.hierarchy))

    @property
    def raw(self) -> Settings:
        if self.lam is not None:
            require_positive("lam", self.lam)
        given: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Settings)}
        given["degree"] = 2 if self.degree is None else self.degree
        return Settings(**given)


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < float("inf"):
        raise InputError(f"{name} must be a positive number, not {value!r}.")


def require_share(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < 1:
        raise InputError(f"{name} must be a share, at least 0 and below 1, not {value!r}.")
