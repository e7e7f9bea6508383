"""The installed versions of the libraries behind a result."""

import platform
from functools import cache
from importlib import metadata

DISTRIBUTIONS = {
    "sklearn": ("scikit-learn",),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "faiss": ("faiss-cpu", "faiss"),
    "yaml": ("pyyaml",),
}


@cache
def version(module: str) -> str:
    """The installed version behind a top-level module, or "" if there is none."""
    names = DISTRIBUTIONS.get(module, (module,))
    return next((found.version for name in names for found in metadata.distributions(name=name)), "")


def library_versions() -> dict[str, str]:
    modules = ("secateur", "numpy", "scipy", "sklearn", "xgboost", "skops", "numba", "pandas")
    return {"python": platform.python_version()} | {module: version(module) for module in modules}
