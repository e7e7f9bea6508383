"""Bags in the store: each holds its formula for every split."""

from secateur.cache.task import Store
from secateur.grafting.formula import Formula
from secateur.grafting.graft import Graft
from secateur.methods.grafts import FormulaRows, graft_bags
from secateur.methods.settings import BagDraw
from secateur.split.dataset import Dataset
from secateur.workflow.stages.settings import KeyedBags

# Bags are stored after each run of this many, so that an interruption loses little.
BAGS_AT_ONCE = 10


def store_bags(dataset: Dataset, grafts: dict[str, Graft], series: KeyedBags, store: Store) -> None:
    missing = [number for number, key in enumerate(series.keys) if key not in store]
    for start in range(0, len(missing), BAGS_AT_ONCE):
        numbers = missing[start : start + BAGS_AT_ONCE]
        by_split = {
            split.name: graft_bags(FormulaRows(dataset.view(split)), basis, series.draw, numbers)
            for split in dataset.folds.splits
            if (basis := grafts[split.name].raw)
        }
        for place, number in enumerate(numbers):
            store[series.keys[number]] = {name: bags[place] for name, bags in by_split.items()}


def load_bags(series: list[KeyedBags], store: Store) -> dict[BagDraw, list[dict[str, Formula]]]:
    return {each.draw: [store[key] for key in each.keys] for each in series}
