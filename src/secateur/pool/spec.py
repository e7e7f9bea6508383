"""From a pool's declaration to its members, grouped into recipes that share one fit.

The Snakefile imports this module, so it imports nothing heavy.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from secateur.pool.families import FAMILIES
from secateur.pool.family import Family


def family_of(name: str) -> Family:
    """A dotted name is a class of the user's choice."""
    return Family("single", name, name) if "." in name else FAMILIES[name]


@dataclass(frozen=True)
class Recipe:
    """Members that share a fit: `params` are common, and each member has one of `variants`."""

    family: str
    params: dict[str, Any]
    variants: list[dict[str, Any]]
    scaling: str = "standard"
    max_rows: int | None = None
    task: str | None = None

    @property
    def names(self) -> list[str]:
        family = family_of(self.family)
        options = {"scaling": self.scaling} if self.scaling != "standard" else {}
        if self.max_rows != family.max_rows:
            options["max_rows"] = str(self.max_rows)
        own = {key: value for key, value in self.params.items() if family.defaults.get(key, ...) != value}
        settings = [sorted({**own, **variant}.items()) + list(options.items()) for variant in self.variants]
        return [f"{self.family}({', '.join(f'{key}={value}' for key, value in s)})" for s in settings]

    def estimator(self, classes: int) -> str | None:
        """The dotted name of the class to fit, or None if the recipe is for the other kind of task."""
        if self.task not in (None, "classification" if classes else "regression"):
            return None
        family = family_of(self.family)
        return family.classifier if classes else family.regressor

    def only(self, members: Iterable[int]) -> "Recipe":
        return replace(self, variants=[self.variants[member] for member in members])


def expand(entries: Iterable[Mapping[str, Any]]) -> list[Recipe]:
    """Expand validated pool entries. Repeats are dropped, and the order ignores that of the entries."""
    recipes: dict[str, Recipe] = {}
    for entry in entries:
        family = family_of(entry["family"])
        for values in product(*entry["grid"].values()):
            params = {**family.defaults, **entry["params"], **dict(zip(entry["grid"], values, strict=True))}
            variant = {key: params.pop(key) for key in family.shared}
            max_rows = entry["max_rows"] or family.max_rows
            new = Recipe(entry["family"], params, [], entry["scaling"], max_rows, entry["task"])
            recipe = recipes.setdefault(json.dumps(vars(new), sort_keys=True), new)
            if variant not in recipe.variants:
                recipe.variants.append(variant)
    for recipe in recipes.values():
        recipe.variants.sort(key=lambda variant: [(len(str(v)), str(v)) for v in variant.values()])
    rank = {name: index for index, name in enumerate(FAMILIES)}
    return [recipes[key] for key in sorted(recipes, key=lambda k: (rank.get(recipes[k].family, 2), k))]
