"""What the launcher loads ahead of each stage. Leaving something out costs only time."""

from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from secateur.cache.imports import imported_names

NUMBA = "numba"
# Slow modules that a stage imports only once it runs.
LATE_IMPORTS = {
    "split": ["pandas", "sklearn.model_selection"],
    "train": ["sklearn.ensemble", "sklearn.neural_network", "xgboost", NUMBA],
    "weights": ["sklearn.linear_model"],
    "formula": [NUMBA],
    "bags": [NUMBA],
    "figures": ["matplotlib.backends.backend_agg", "matplotlib.backends.backend_svg"],
}


def wanted_by(script: Path) -> list[str]:
    return [*imported_names(script), *LATE_IMPORTS.get(script.stem, ())] if script.is_file() else []


@cache
def preload(name: str) -> None:
    # Not every imported name is a module, and a broken module is for the job to report in its log.
    with suppress(Exception):
        import_module(name)
        if name == NUMBA:
            from secateur.jit import kernel

            # Numba does most of its loading at the first call of any kernel.
            kernel(_successor)(0)


def _successor(number: int) -> int:
    return number + 1
