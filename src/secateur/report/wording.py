"""The verdict in plain words. A comparison is a headline and the sentences behind it."""

import math

from secateur.evaluation.findings import Findings
from secateur.figures.style import metric_name
from secateur.methods.catalogue import METHODS
from secateur.report.numbers import counted, number, rough
from secateur.scoring.metrics import METRICS

# Times that differ by less than this factor are within the noise of measuring them.
SAME_SPEED = 1.15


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


def pace(time: float, other: float) -> str:
    """Such as "3 times faster". Empty unless both were timed."""
    if not (time > 0 and other > 0):
        return ""
    factor = max(time / other, other / time)
    if factor < SAME_SPEED:
        return "about as fast"
    two_digits = float(f"{factor:.2g}")
    return f"{rough(two_digits)} times {'faster' if time < other else 'slower'}"


def against_pool(findings: Findings) -> str:
    verdict = findings.verdict
    if verdict.pool_size is None or verdict.pool_latency is None:
        return ""
    if verdict.size == verdict.pool_size and not METHODS[verdict.method].is_formula:
        return "It keeps the whole pool."
    comparison = _than(pace(verdict.latency, verdict.pool_latency))
    return (
        comparison
        and f"By estimate, it is {comparison} the whole pool of {counted(verdict.pool_size, 'model')}."
    )


def best_single_pace(findings: Findings) -> str:
    verdict = findings.verdict
    if verdict.best_single is None or verdict.method == "best-single":
        return ""
    comparison = _than(pace(verdict.best_single.latency, verdict.latency))
    return comparison and f"That one is {comparison} the shipped model."


def _than(comparison: str) -> str:
    return comparison and f"{comparison} {'than' if comparison.endswith('er') else 'as'}"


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
    if math.isclose(verdict.score + verdict.lead, verdict.score):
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
