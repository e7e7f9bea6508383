"""Numba compilation, cached in the user's cache folder rather than in the installed package."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

_config: Any = numba.config


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use. Sums may be reordered, so that they vectorise; NaN and inf keep their rules."""
    previous = _config.CACHE_DIR
    folder = Path(previous or user_cache_path("secateur") / "numba")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    # Numba reads the folder when it decorates, so other libraries' kernels keep their own.
    _config.CACHE_DIR = str(folder)
    try:
        options: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}}
        return numba.njit(cache=os.access(folder, os.W_OK), error_model="numpy", **options)(function)
    finally:
        _config.CACHE_DIR = previous
