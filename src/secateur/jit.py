"""Numba compilation, cached in the user's cache folder rather than in the installed package."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

_config: Any = numba.config

# A child forked while another thread compiles would find this lock taken for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel(function: Callable[..., Any] | None = None, *, inline: bool = False) -> Any:
    """Compile on first use. Sums may be reordered, so that they vectorise; NaN and inf keep their rules.

    An `inline` kernel is only for other kernels to call, and becomes part of each. It cannot make arrays.
    """
    if function is None:
        return partial(kernel, inline=inline)
    options: dict[str, Any] = {
        "fastmath": {"reassoc", "contract", "nsz"},
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": inline,
    }
    if inline:
        # Without Numba's runtime, which would count references to each array at every call.
        options.update(forceinline=True, _nrt=False)
        return numba.njit(**options)(function)
    # Numba reads the folder when it decorates, so other libraries' kernels keep their own.
    with global_compiler_lock:
        previous = _config.CACHE_DIR
        folder = Path(previous or user_cache_path("secateur") / "numba")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        _config.CACHE_DIR = str(folder)
        try:
            return numba.njit(cache=os.access(folder, os.W_OK), nogil=True, **options)(function)
        finally:
            _config.CACHE_DIR = previous
