"""The grafting branch's fits: one formula per split, and its bags."""

from dataclasses import dataclass
from typing import Any

from secateur.cache.task import Store
from secateur.evaluation.tuning_split import TuningSplit
from secateur.grafting.bags import fit_bags
from secateur.grafting.fit import fit_formula
from secateur.grafting.formula import Formula
from secateur.grafting.path import choose_lam
from secateur.grafting.settings import Settings
from secateur.split.dataset import Dataset

# With more features than this there are over 11,000 pairs, to be tested for hundreds of bags.
PAIR_FEATURES = 150
# Bags are stored after each run of this many, so that an interruption loses little.
BAGS_AT_ONCE = 10


@dataclass(frozen=True)
class Graft:
    settings: Settings
    lam: float
    formula: Formula


def graft(part: TuningSplit, settings: Settings, lam: float | None) -> Graft:
    classes, fit = part.dataset.classes, part.fit
    if lam is not None:
        return Graft(settings, lam, fit_formula(part.X, fit.y, classes, lam, settings, fit.weight))
    found = choose_lam(
        part.X, fit.y, part.X_tune, part.tune.y, classes, settings, part.loss, fit.weight, part.tune.weight
    )
    return Graft(settings, *found)


def graft_splits(dataset: Dataset, form: dict[str, Any], lam: float | None, metric: str) -> dict[str, Graft]:
    grafts = {}
    for split in dataset.folds.splits:
        part = TuningSplit(dataset, split, metric)
        degree = form["degree"] or (2 if part.X.shape[1] <= PAIR_FEATURES else 1)
        grafts[split.name] = graft(part, Settings(**{**form, "degree": degree}), lam)
    return grafts


def graft_bags(
    dataset: Dataset, grafts: dict[str, Graft], store: Store, keys: list[str], **draw: Any
) -> None:
    """Store bag b's formula for each split as `keys[b]`. `draw` is `remove`, `rate` and `seed`."""
    missing = [bag for bag, key in enumerate(keys) if key not in store]
    for start in range(0, len(missing), BAGS_AT_ONCE):
        bags, formulas = missing[start : start + BAGS_AT_ONCE], {}
        for split in dataset.folds.splits:
            part, whole = TuningSplit(dataset, split), grafts[split.name]
            formulas[split.name] = fit_bags(
                part.X, part.fit.y, dataset.classes, whole.lam, whole.settings, bags=bags, **draw,
                start=whole.formula, sample_weight=part.fit.weight, groups=dataset.groups(part.fit_rows),
            )  # fmt: skip
        for index, bag in enumerate(bags):
            store[keys[bag]] = {name: fitted[index] for name, fitted in formulas.items()}
