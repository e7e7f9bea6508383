"""From Snakemake's merged config to one validated experiment per result folder."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import yaml
from pydantic import ValidationError

from secateur.config.schema import EFFORTS, Config, DatasetEntry, Source
from secateur.errors import InputError, nearest
from secateur.methods.catalogue import METHODS
from secateur.pool.spec import Recipe, expand
from secateur.scoring.metrics import METRICS, Goal

RESERVED_NAMES = ("report.html", "overview.csv", "previous")
COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")


@dataclass(frozen=True)
class Experiment:
    """One data set under one config. `variant` holds its values of the settings in `vary`."""

    name: str
    dataset: DatasetEntry
    config: Config
    variant: dict[str, Any]
    suffix: str


def experiments(given: Mapping[str, Any], root: Path) -> list[Experiment]:
    """Validate a config. `root` is the workflow's folder, which holds the named pools."""
    base = validate(given, root)
    vary = dict(sorted(base.vary.items()))
    found: dict[str, Experiment] = {}
    for values in product(*vary.values()):
        variant = dict(zip(vary, values, strict=True))
        config = validate(_with(given, variant), root) if variant else base
        suffix = _safe("".join(f"_{key.split('.')[-1]}-{value}" for key, value in variant.items()))
        for dataset in config.datasets:
            name = _safe(dataset.name or _stem(dataset)) + suffix
            if name.casefold() in found or name in RESERVED_NAMES:
                raise InputError(f"Config: the name {name!r} is taken. Give each data set its own `name`.")
            _check_shipping(config, dataset)
            found[name.casefold()] = Experiment(name, dataset, config, variant, suffix)
    return list(found.values())


def validate(given: Mapping[str, Any], root: Path) -> Config:
    try:
        return Config.model_validate(
            {**given, "pool": list(_pool_entries(given.get("pool") or _effort(given), root))}
        )
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None


def pool_recipes(config: Config, goal: Goal) -> list[Recipe]:
    metric = METRICS.get(goal.metric)
    loss = metric.fitting_loss if metric else "squared"
    return expand((entry.model_dump() for entry in config.pool), loss, config.training_rows)


def read_pool(pool: str, root: Path, goal: Goal | None = None, training_rows: bool = True) -> list[Recipe]:
    """The recipes of a named pool or a YAML file."""
    given = {"datasets": [{"bundled": "phoneme"}], "pool": pool, "training_rows": training_rows}
    return pool_recipes(validate(given, root), goal or Goal())


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None


def file_name(source: Source) -> str:
    if source.url:
        return PurePosixPath(urlsplit(source.url).path).name
    if source.path:
        return Path(source.path).name
    return f"{source.bundled}.csv.gz" if source.bundled else f"openml-{source.openml}.parquet"


def _stem(source: Source) -> str:
    name = Path(file_name(source))
    return Path(name.stem).stem if name.suffix.lower() in COMPRESSED else name.stem


def _safe(name: str) -> str:
    """A name fit for a folder."""
    return re.sub(r'[\\/:*?"<>|{}\x00-\x1f]|^\.', "_", name)


def _effort(given: Mapping[str, Any]) -> str:
    """Each effort has a pool of its name. A misspelt one is left for the config's own check to report."""
    return given["effort"] if given.get("effort") in EFFORTS else "default"


def _pool_entries(pool: Any, root: Path) -> Iterator[Any]:
    named = {path.stem: path for path in sorted((root / "workflow" / "pools").glob("*.yaml"))}
    for item in pool if isinstance(pool, list) else [pool]:
        if not isinstance(item, str):
            yield item
        elif item in named or item.endswith((".yaml", ".yml")):
            entries = read_yaml(named.get(item, Path(item)))
            for entry in entries if isinstance(entries, list) else [entries]:
                # A file may name a bundled pool, but no other file, so none can include itself.
                yield from (
                    _pool_entries(entry, root) if isinstance(entry, str) and entry in named else [entry]
                )
        else:
            raise InputError(f"Config: unknown pool {item!r}. {nearest(item, named)}")


def _with(given: Mapping[str, Any], variant: dict[str, Any]) -> dict[str, Any]:
    config = deepcopy(dict(given))
    for dotted, value in variant.items():
        section, _, key = dotted.rpartition(".")
        if dotted in ("results", "vary") or not isinstance(config.get(section, {}), dict):
            raise InputError(f"Config: `vary` cannot change {dotted!r}.")
        (config.setdefault(section, {}) if section else config)[key] = value
    return config


def _check_shipping(config: Config, dataset: DatasetEntry) -> None:
    if config.ship == "auto":
        return
    branch = METHODS[config.ship].branch
    if branch not in (dataset.branches or config.branches):
        raise InputError(f"Config: `ship: {config.ship}` needs `{branch}` among the branches.")
    if config.ship.startswith("grafting-") and "raw" not in config.grafting.formula.bases:
        raise InputError(
            f"Config: `ship: {config.ship}` bags raw products, which the `grafting` settings rule out."
        )


def _explain(problem: Any) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:]
    if problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        text = f"Unknown value {problem['input']!r}. {nearest(problem['input'], choices)}"
    elif problem["type"] == "missing":
        text = "This key is required."
    else:
        text = f"{problem['msg']}, not {problem['input']!r}."
    return f"Config{', at ' + place if place else ''}: {text}"
