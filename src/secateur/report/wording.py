"""Findings in plain words."""

import math

from secateur.evaluation.findings import Findings
from secateur.figures.style import metric_name
from secateur.methods.catalogue import METHODS
from secateur.scoring.metrics import METRICS


def number(value: float | None, like: float | None = None) -> str:
    """With as many decimals as suit `like`, so that the numbers of a column or an interval line up."""
    if value is None or not math.isfinite(value):
        return "n/a"
    scale = abs(like if like and math.isfinite(like) else value)
    if scale and not 1e-6 < scale < 1e12:
        return f"{value:.3e}"
    digits = math.floor(math.log10(scale)) if scale else -1
    return f"{value:z,.{4 if -3 < digits < 0 else max(0, 3 - digits)}f}"


def rough(value: float | None) -> str:
    """Two or three digits, for timings and ratios."""
    if value is None or not math.isfinite(value):
        return "n/a"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(findings: Findings) -> str:
    verdict = findings.verdict
    if METHODS[verdict.method].is_formula:
        return f"a formula of {counted(verdict.size, 'term')}"
    return f"{verdict.size:,} of {counted(verdict.pool_size or 0, 'model')}"


def interval(findings: Findings) -> str:
    """Cut to the values that the metric can take."""
    low, high = findings.verdict.interval
    bounds = max(low, 0), min(high, METRICS[findings.metric].ceiling)
    return " to ".join(number(bound, findings.verdict.score) for bound in bounds)


def saving(findings: Findings) -> tuple[str, str]:
    """Against the whole pool: a headline and a sentence."""
    verdict = findings.verdict
    time = f"{rough(verdict.latency)}\xa0µs a row"
    if verdict.pool_size is None or verdict.pool_latency is None:
        return "No pool", f"No pool was trained. The formula predicts in {time}."
    if METHODS[verdict.method].is_formula:
        kept = f"One formula replaces the pool's {counted(verdict.pool_size, 'model')}"
    elif verdict.size == verdict.pool_size:
        return (
            "Nothing saved",
            f"It keeps the whole pool of {counted(verdict.size, 'model')}, and predicts in {time}.",
        )
    else:
        kept = f"It keeps {size(findings)}"
    sentence = (
        f"{kept}, and predicts in {time} against {rough(verdict.pool_latency)}\xa0µs for the whole pool."
    )
    if not (verdict.latency > 0 and verdict.pool_latency > 0):
        return "Fewer models", f"{kept}. Prediction time was not measured."
    ratio = verdict.pool_latency / verdict.latency
    if abs(ratio - 1) < 0.1:
        return "About as fast", sentence
    return f"{rough(max(ratio, 1 / ratio))} times {'faster' if ratio > 1 else 'slower'}", sentence


def lead(findings: Findings) -> tuple[str, str]:
    """Against the best single model: a headline and a sentence."""
    verdict, metric = findings.verdict, metric_name(findings.metric)
    if verdict.lead is None or verdict.lead_interval is None:
        return "Not compared", "Without a pool there is no best single model to compare with."
    if verdict.method == "best-single":
        return "The same model", "The shipped model is the best single model, so it has no lead to claim."
    if math.isnan(verdict.lead):
        return "Not compared", f"No test fold gave a value of {metric}."
    low, high = verdict.lead_interval
    if low == high == 0:
        return "No difference", f"It scored the same {metric} as the best single model on the test rows."
    ahead = verdict.lead >= 0
    span = " to ".join(number(end, verdict.score) for end in ((low, high) if ahead else (-high, -low)))
    gap = number(abs(verdict.lead), verdict.score)
    place = "ahead of" if ahead else "behind"
    sentence = f"It is {place} the best single model by {gap} in {metric} (95% interval {span})."
    if low > 0:
        return "Better, beyond noise", f"{sentence} That lead is more than noise."
    if high < 0:
        return "Worse, beyond noise", f"{sentence} That is more than noise: consider shipping best-single."
    return "Within noise", f"{sentence} The interval includes zero, so this may be chance."
