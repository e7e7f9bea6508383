"""Every setting, with its type, default and meaning. docs/config.md is generated from this."""

import re
from dataclasses import fields
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from secateur.errors import require_choice
from secateur.grafting.settings import FormulaSettings
from secateur.methods.catalogue import METHODS
from secateur.pool.families import FAMILIES
from secateur.scoring.metrics import METRICS

Branch = Literal["rse", "grafting"]
MetricName = Literal["auto", *METRICS]  # type: ignore[valid-type]
SHIPPABLE = [name for name, method in METHODS.items() if method.ships]
Shippable = Literal["auto", *SHIPPABLE]  # type: ignore[valid-type]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Auto = BeforeValidator(lambda value: None if value == "auto" else value)
Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Names = Annotated[list[str], Listed]


def _number(value: Any) -> Any:
    """YAML reads 1e-6 as text, and `--config` gives every nested value as text."""
    if isinstance(value, list):
        return [_number(item) for item in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"-?\d+", value):
        return int(value)
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", value, re.IGNORECASE):
        return float(value)
    return {"true": True, "false": False, "null": None}.get(value.lower(), value)


Parameter = Annotated[Any, BeforeValidator(_number)]


class Section(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            require_choice("key", key, cls.model_fields)
        return {key: None if value == "null" else value for key, value in given.items()}


class Source(Section):
    path: str | None = Field(None, description="A local file, relative to `data_folder`.")
    bundled: Literal["phoneme", "magic"] | None = Field(
        None, description="A data set that comes with Secateur."
    )
    url: str | None = Field(None, description="An http(s) address. Needs `sha256`.")
    openml: Count | None = Field(None, description="An OpenML data set id.")
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$", description="The file's checksum.")

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(value is not None for value in (self.path, self.bundled, self.url, self.openml)) != 1:
            raise ValueError("Give exactly one of path, bundled, url and openml.")
        if self.url and not self.sha256:
            raise ValueError("A url needs its sha256.")
        return self


class Reading(Section):
    format: str | None = Field(
        None, description="csv, parquet, xlsx, libsvm or arff. Default: from the name."
    )
    sheet: str | None = Field(None, description="The sheet of an xlsx file. Default: the first with a table.")
    encoding: str | None = Field(
        None, description="Of a text file, such as cp1250. Default: UTF-8, UTF-16 or cp1252, detected."
    )
    separator: str | None = Field(None, description="The field separator. Default: detected.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. Default: detected.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is 1 February. Default: detected.")
    categorical: Names = Field([], description="Columns to treat as categories, whatever they look like.")


class Columns(Section):
    target: str | None = Field(None, description="The column to predict. Default: `target`, or OpenML's own.")
    task: Literal["binary", "multiclass", "regression"] | None = Field(None, description="Default: inferred.")
    positive: str | None = Field(
        None, description="The positive class, for F1. Default: the second in order."
    )
    id: Names = Field([], description="Columns kept out of training and carried into predictions.")
    weight: str | None = Field(None, description="A column of sample weights.")
    group: str | None = Field(None, description="A column whose equal values stay in one fold.")
    time: str | None = Field(
        None, description="A column of dates or numbers. Folds then never train on the future."
    )
    fold: str | None = Field(None, description="A column that gives each row's fold.")


class DatasetEntry(Reading, Columns, Source):
    name: str | None = Field(None, description="The results' folder. Default: the file's stem.")
    append: list[Source] = Field([], description="More files with more rows.")
    test: Source | None = Field(None, description="A test file, in place of outer folds.")
    holdout: list[Count] | None = Field(
        None, min_length=3, max_length=3, description="Rows to train, tune and test on, in place of folds."
    )
    predictions: Source | None = Field(
        None, description="Out-of-fold predictions from other tools, a row per row, to join the pool."
    )
    branches: list[Branch] | None = Field(None, min_length=1, description="Overrides `branches`.")
    metric: MetricName | None = Field(None, description="Overrides `metric`.")
    miss_cost: Positive | None = Field(None, description="Overrides `miss_cost`.")

    @model_validator(mode="after")
    def _one_protocol(self) -> Self:
        for first, others in {
            "holdout": "test fold group time",
            "fold": "test time",
            "group": "time",
        }.items():
            for second in others.split():
                if getattr(self, first) and getattr(self, second):
                    raise ValueError(f"`{first}` and `{second}` cannot be combined: both decide the folds.")
        return self


Effort = Literal["quick", "default", "best"]
EFFORTS = get_args(Effort)
Bounds = tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(ge=0)] | None] | None


class When(Section):
    rows: Bounds = Field(
        None, description="The least and the most labelled training rows; `null` is no bound."
    )
    columns: Bounds = Field(None, description="Likewise for the columns that are not free text.")
    cells: Bounds = Field(None, description="Likewise for rows times columns.")
    categories: Bounds = Field(None, description="Likewise for the columns of categories.")
    texts: Bounds = Field(None, description="Likewise for the columns of free text.")
    classes: Bounds = Field(None, description="Likewise for the classes, of which regression has 0.")
    sparse: bool | None = Field(None, description="Whether the table is sparse.")


class PoolEntry(Section):
    family: str = Field(description=f"{', '.join(FAMILIES)}, or the dotted name of a class.")
    params: dict[str, Parameter] = Field({}, description="Parameters that all the entry's models share.")
    grid: dict[str, Annotated[list[Parameter], Listed, Field(min_length=1)]] = Field(
        {}, description="Parameters with lists of values: a model per combination."
    )
    copies: Count | None = Field(None, description="Repeat each model with `random_state` 0, 1, ...")
    scaling: Literal["standard", "rank", "learnt", "none"] = Field(
        "standard", description="How numeric columns are scaled. `learnt` mixes all columns into a few."
    )
    max_rows: Count | None = Field(
        None, description="Train on a sample this large. Some families have their own limit."
    )
    task: Literal["classification", "regression"] | None = Field(None, description="Use for this task only.")
    when: When = Field(When(), description="Use only for tables that meet all these conditions.")
    derive: Annotated[list[Literal["means", "crosses", "arithmetic", "neighbours"]], Listed] = Field(
        [], description="Columns to derive and add: `means`, `crosses`, `arithmetic`, `neighbours`."
    )
    target: Literal["plain", "log", "auto"] = Field(
        "plain",
        description="`log` fits log(1 + value). `auto` does so if the values are skewed and not negative.",
    )
    priority: int = Field(0, description="Higher ones train first, which matters under a time limit.")

    @field_validator("family")
    @classmethod
    def _known_family(cls, family: str) -> str:
        if "." not in family:
            require_choice("family", family, FAMILIES)
        return family

    @model_validator(mode="after")
    def _copies(self) -> Self:
        if self.copies:
            self.grid = {**self.grid, "random_state": list(range(self.copies))}
        return self


class TrainingSection(Section):
    jobs: Count = Field(4, description="Jobs that a data set's pool is dealt into. Raise it on a cluster.")
    fit_timeout: Positive = Field(3600.0, description="Seconds after which one fit is stopped and left out.")
    time_limit: Positive | None = Field(
        None, description="Seconds for a run. The pool gets half of them, and models not done are left out."
    )


class GraphSection(Section):
    kind: Literal["knn", "rbf"] = Field("knn", description="The graph over training rows.")
    neighbours: Count = Field(10, description="k of `knn`.")
    gamma: Positive | None = Field(None, description="Width of `rbf`. Default: 0.5 / features.")
    rows: Literal["all", "labelled", "none"] = Field(
        "all", description="The training rows that join the graph."
    )


class SelectionSection(Section):
    lams: Annotated[list[Positive], Listed] = Field(
        [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0],
        min_length=1,
        description="Values of lam, the weight of the loss against the graph term, to choose from.",
    )
    solver: Literal["active-set", "clarabel"] = Field(
        "active-set", description="`clarabel` solves the literal QP through CVXPY: a slow, independent check."
    )
    max_models: Count | None = Field(None, description="The most members that `rse-soft` may have.")
    max_latency: Positive | None = Field(
        None, description="The most microseconds per row that `rse-soft` may take to predict."
    )


class GraftingSection(Section):
    basis: Literal["auto", "hinges", "raw"] = Field(
        "auto",
        description="Terms of bends, steps and category groups, or of `raw` columns. `auto` tries both.",
    )
    degree: Annotated[Count | None, Auto] = Field(
        None,
        description="The most factors in a term. Default: 3 for hinges; 2 for raw, or 1 past 150 features.",
    )
    powers: bool = Field(True, description="Whether a feature may repeat in a product.")
    standardize: bool = Field(True, description="Whether products are of standardised features.")
    mode: Literal["batch", "online"] = Field("batch", description="`online` is the paper's single pass.")
    solver: Literal["newton", "cg", "perceptron"] = Field(
        "newton", description="What re-optimises the weights."
    )
    max_terms: Count | None = Field(None, description="The most terms in a formula.")
    lam: Annotated[Positive | None, Auto] = Field(
        None, description="The L1 penalty. Default: chosen on the inner folds. A number makes `auto` raw."
    )
    hierarchy: bool = Field(False, description="Whether a product may appear only beside its factors.")
    monotone: dict[str, Annotated[Literal[-1, 1], BeforeValidator(_number)]] = Field(
        {}, description="Columns along which the score may only rise (1) or only fall (-1)."
    )
    barred: Names = Field([], description="Columns that no product may use.")
    bags: Count = Field(10, description="Bags of raw products, per method and rate.")
    rates: Annotated[list[Rate], Listed] = Field([0.2], min_length=1, description="Shares to remove.")
    counts: Annotated[list[Count], Listed] = Field(
        [1, 5, 10, 15, 20, 30, 40], min_length=1, description="How many top bags to average; at most `bags`."
    )
    remove_features: Literal["features", "candidates"] = Field(
        "features", description="What `grafting-features` removes: base features or their products."
    )
    comparisons: bool = Field(
        True, description="Also fit raw products in each mode, logistic regression, an SVM and a BPM."
    )

    @property
    def formula(self) -> FormulaSettings:
        given = self.model_dump(include={field.name for field in fields(FormulaSettings)})
        given.update(monotone=tuple(sorted(self.monotone.items())), barred=tuple(self.barred))
        return FormulaSettings(**given)


class FiguresSection(Section):
    formats: Annotated[list[Literal["png", "svg", "pdf"]], Listed] = Field(
        ["png", "svg"], min_length=1, description="File types."
    )
    dpi: int = Field(150, ge=30, le=1200, description="Dots per inch of PNG files.")
    width: float = Field(6.5, ge=3, le=30, description="Inches.")
    font_size: float = Field(9.0, ge=4, le=30, description="Points.")


class Config(Section):
    datasets: list[DatasetEntry] = Field(min_length=1, description="The data sets to run.")
    data_folder: str = Field(".", description="Where relative data paths start.")
    downloads: str = Field("data", description="Where downloaded files are kept.")
    code_folder: str = Field(
        ".", description="Where a pool's own classes are imported from, if not installed."
    )
    results: str = Field("results", description="Where results go, and the cache, as `.cache`.")
    seed: Seed = Field(0, description="Seeds folds, models and bags.")
    folds: int = Field(5, ge=2, le=50, description="Outer folds.")
    label_rate: float = Field(
        1.0, gt=0, le=1, description="For studies: the share of labels that training sees."
    )
    metric: MetricName = Field(
        "auto",
        description="What to do well by. `auto`: rmse, error, or balanced_accuracy if a class is rare.",
    )
    miss_cost: Positive | None = Field(
        None, description="What a missed positive costs, in false alarms. It sets the threshold."
    )
    branches: Annotated[list[Branch], Listed] = Field(
        ["rse", "grafting"], min_length=1, description="What to run."
    )
    ship: Shippable = Field("auto", description="The method to save. `auto` chooses on training rows.")
    effort: Effort = Field(
        "default", description="How much to train: it names the pool, unless `pool` is given."
    )
    pool: list[PoolEntry] = Field(
        min_length=1,
        description="An effort, compact, full, bagging, a YAML file, or a list of these and of entries.",
    )
    training_rows: bool = Field(
        True, description="Whether members may carry training rows into the saved model."
    )
    training: TrainingSection = Field(default_factory=TrainingSection)
    graph: GraphSection = Field(default_factory=GraphSection)
    selection: SelectionSection = Field(default_factory=SelectionSection)
    grafting: GraftingSection = Field(default_factory=GraftingSection)
    figures: FiguresSection = Field(default_factory=FiguresSection)
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {},
        description="Dotted settings with lists of values. Each combination runs under its own name.",
    )
