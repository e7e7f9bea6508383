"""Rows of the benchmark table, and the clocks and scales that fill them."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SECATEUR_DATA", ROOT.parent / "shared" / "data"))


@dataclass(frozen=True)
class Row:
    """One measurement beside its peer or baseline. `ratio` reads like "12x faster" or "0.4x"."""

    case: str
    ours: str = ""
    peer: str = ""
    ratio: str = ""
    target: str = ""


def timed(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Return the best wall time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.3g} s"


def faster(case: str, ours: float, peer_name: str, peer: float, target: str = "") -> Row:
    return Row(case, seconds(ours), f"{peer_name}: {seconds(peer)}", f"{peer / ours:.1f}x faster", target)


def geometric_mean(ratios: Any, interval: bool = True) -> str:
    """With a 95% interval from resampling the ratios, which are one per data set."""
    logs = np.log(np.asarray(ratios, dtype=float))
    if not len(logs):
        return "-"
    draws = np.random.default_rng(0).choice(logs, (10_000, len(logs))).mean(axis=1)
    low, high = np.exp(np.quantile(draws, [0.025, 0.975]))
    return f"{np.exp(logs.mean()):.3f}" + (f" ({low:.3f} to {high:.3f})" if interval else "")


def peak_bytes() -> int:
    """Peak resident memory of this process (Linux)."""
    status = Path("/proc/self/status").read_text(encoding="ascii")
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a module-level function in a new process, so that `peak_bytes` there counts it alone."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
