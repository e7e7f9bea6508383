"""Deal a pool's recipes into batches of like cost, before anything is known of the table."""

from itertools import product

from secateur.pool.conditions import TableTraits
from secateur.pool.progress import expected_cost
from secateur.pool.spec import Recipe

# A table trains only the recipes that suit it, so the batches should be even for each of these.
TABLES = [
    TableTraits(rows, 20, 5, 0, classes, sparse)
    for rows, classes, sparse in product((1_000, 4_000, 15_000, 30_000, 100_000), (0, 2), (False, True))
]


def deal(recipes: list[Recipe], count: int) -> list[list[int]]:
    """The places of each batch's recipes, in order. No batch is empty, so there may be fewer than `count`."""
    batches: list[list[int]] = [[] for _ in range(count)]
    suited = [{table for table in TABLES if recipe.suits(table)} for recipe in recipes]

    def clash(place: int, batch: list[int]) -> tuple[float, int]:
        return sum(
            expected_cost(recipes[other]) * len(suited[place] & suited[other]) for other in batch
        ), len(batch)

    for place in sorted(range(len(recipes)), key=lambda place: -expected_cost(recipes[place])):
        loads = [clash(place, batch) for batch in batches]
        batches[loads.index(min(loads))].append(place)
    return sorted(sorted(batch) for batch in batches if batch)
