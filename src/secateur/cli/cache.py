"""`secateur cache`."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from secateur.cache.jobs import CACHE
from secateur.cache.upkeep import clear_unused, is_cache, survey
from secateur.errors import InputError


def execute(arguments: Namespace) -> None:
    cache = Path(arguments.folder, CACHE)
    if not is_cache(cache):
        raise InputError(
            f"{arguments.folder} has no cache of Secateur's. Name the folder that holds a run's results."
        )
    if arguments.clear:
        print(f"Cleared {clear_unused(cache) / 1e6:.1f} MB.")
    used, unused = Counter[str](), Counter[str]()
    for entry, size, wanted in survey(cache):
        for section in (entry.relative_to(cache).parts[0], "total"):
            (used if wanted else unused)[section] += size
    print(f"{'MB':<12}{'in use':>10}{'unused':>10}")
    for section in [*sorted((used | unused).keys() - {"total"}), "total"]:
        print(f"{section:<12}{used[section] / 1e6:>10.1f}{unused[section] / 1e6:>10.1f}")
