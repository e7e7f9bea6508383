"""From a pool's declaration to its members, grouped into recipes that share one fit.

The Snakefile imports this module, so it imports nothing heavy.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from secateur.pool.conditions import TableTraits
from secateur.pool.families import FAMILIES
from secateur.pool.family import Family

# The packages of pretrained models, which predict from the training rows themselves.
PRETRAINED = ("tabpfn.", "tabicl.", "tabdpt.")


def family_of(name: str) -> Family:
    """A dotted name is a class of the user's choice."""
    return (
        Family("single", name, name, keeps_rows=name.startswith(PRETRAINED))
        if "." in name
        else FAMILIES[name]
    )


@dataclass(frozen=True)
class Recipe:
    """Members that share a fit: `params` are common, and each member has one of `variants`.

    It is for the tables that meet any one of the conditions in `when`. The rest is as in a pool's entry.
    """

    family: str
    params: dict[str, Any]
    variants: list[dict[str, Any]]
    scaling: str = "standard"
    max_rows: int | None = None
    task: str | None = None
    derive: tuple[str, ...] = ()
    target: str = "plain"
    when: tuple[dict[str, Any], ...] = ({},)

    @property
    def names(self) -> list[str]:
        family = family_of(self.family)
        options = {"scaling": self.scaling} if self.scaling != "standard" else {}
        if self.max_rows != family.max_rows:
            options["max_rows"] = str(self.max_rows)
        if self.derive:
            options["derive"] = "+".join(self.derive)
        if self.target != "plain":
            options["target"] = self.target
        own = {key: value for key, value in self.params.items() if family.defaults.get(key, ...) != value}
        settings = [sorted({**own, **variant}.items()) + list(options.items()) for variant in self.variants]
        return [f"{self.family}({', '.join(f'{key}={value}' for key, value in s)})" for s in settings]

    def estimator(self, classes: int) -> str | None:
        """The dotted name of the class to fit, or None if the recipe is for the other kind of task."""
        if self.task not in (None, "classification" if classes else "regression"):
            return None
        family = family_of(self.family)
        return family.classifier if classes else family.regressor

    def suits(self, table: TableTraits) -> bool:
        return self.estimator(table.classes) is not None and any(map(table.meet, self.when))

    def only(self, members: Iterable[int]) -> "Recipe":
        return replace(self, variants=[self.variants[member] for member in members])


def expand(
    entries: Iterable[Mapping[str, Any]], loss: str = "squared", training_rows: bool = True
) -> list[Recipe]:
    """Expand validated pool entries, for a metric's fitting `loss`. Repeats are dropped.

    Recipes come in the order in which they train: by priority, then by family, whatever that of the entries.
    Without `training_rows`, whatever would carry such rows into a saved model is left out.
    """
    recipes: dict[str, Recipe] = {}
    priorities: dict[str, int] = {}
    for entry in entries:
        if family_of(entry["family"]).keeps_rows and not training_rows:
            continue
        for new in _single_members(entry, loss, training_rows):
            key = json.dumps({**vars(new), "variants": [], "when": []}, sort_keys=True)
            recipes[key] = _merged(recipes.get(key, new), new)
            priorities[key] = max(entry["priority"], priorities.get(key, entry["priority"]))
    rank = {name: index for index, name in enumerate(FAMILIES)}
    order = sorted(recipes, key=lambda key: (-priorities[key], rank.get(recipes[key].family, 2), key))
    return [recipes[key] for key in order]


def _single_members(entry: Mapping[str, Any], loss: str, training_rows: bool) -> Iterator[Recipe]:
    family = family_of(entry["family"])
    fixed = {**family.defaults, **(family.absolute if loss == "absolute" else {}), **entry["params"]}
    for values in product(*entry["grid"].values()):
        params = {**fixed, **dict(zip(entry["grid"], values, strict=True))}
        variant = {key: params.pop(key) for key in family.shared}
        yield Recipe(
            family=entry["family"],
            params=params,
            variants=[variant],
            scaling=entry["scaling"],
            max_rows=entry["max_rows"] or family.max_rows,
            task=entry["task"],
            derive=tuple(sorted(set(entry["derive"]) - (set() if training_rows else {"neighbours"}))),
            target="log" if loss == "squared_log" else entry["target"],
            when=({name: wanted for name, wanted in entry["when"].items() if wanted is not None},),
        )


def _merged(recipe: Recipe, new: Recipe) -> Recipe:
    variants = recipe.variants + [variant for variant in new.variants if variant not in recipe.variants]
    variants.sort(key=lambda variant: [_size_order(value) for value in variant.values()])
    when = sorted({json.dumps(each, sort_keys=True) for each in (*recipe.when, *new.when)})
    return replace(recipe, variants=variants, when=tuple(map(json.loads, when)))


def _size_order(value: Any) -> tuple[float, str]:
    return value if isinstance(value, int | float) else 0, str(value)
