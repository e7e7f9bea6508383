"""The other models that a run could ship, and the settings that ship each."""

import math
from dataclasses import dataclass
from typing import Any

from secateur.evaluation.findings import Findings
from secateur.methods.catalogue import METHODS
from secateur.report.results import Result
from secateur.scoring.metrics import METRICS

LIMITS = ("max_models", "max_latency")
# To be pointed out, a model must be this many times faster, and lose at most this share of the score.
WORTH_NAMING, SMALL_LOSS = 1.5, 0.03


@dataclass(frozen=True)
class Alternative:
    """`settings` make a run ship it, and are empty for the shipped model. `latency` is estimated."""

    method: str
    settings: dict[str, str]
    score: float
    size: int
    latency: float
    members: list[str]

    @property
    def options(self) -> str:
        """The settings as `secateur run` takes them."""
        return " ".join(f"--{key.replace('_', '-')} {value}" for key, value in self.settings.items())


def alternatives(result: Result, config: dict[str, Any]) -> list[Alternative]:
    """Fastest first: the shipped model, each model that a limit gives, and other methods worth their time."""
    verdict = result.findings.verdict
    members = [row["model"] for row in result.members(verdict.method)]
    shipped = Alternative(verdict.method, {}, verdict.score, verdict.size, verdict.latency, members)
    distinct: dict[tuple[str, frozenset[str]], Alternative] = {}
    for each in [shipped, *_limited(result, config)]:
        distinct.setdefault((each.method, frozenset(each.members)), each)
    listed = list(distinct.values())
    for other in sorted(_other_methods(result), key=lambda each: each.latency):
        as_fast = [each for each in listed if each.latency <= other.latency]
        beats_them = all(_gain(result.findings, other.score, each.score) > 0 for each in as_fast)
        repeats = other.members and any(set(each.members) == set(other.members) for each in listed)
        if other.latency < shipped.latency and beats_them and not repeats:
            listed.append(other)
    return sorted(listed, key=lambda each: (each.latency, each.size))


def fastest_as_good(findings: Findings, listed: list[Alternative]) -> Alternative | None:
    """The fastest that is much faster than the shipped model, and worse by little, and by less than noise."""
    verdict = findings.verdict
    standard_error = (verdict.interval[1] - verdict.interval[0]) / 4
    allowed = min(standard_error, SMALL_LOSS * abs(verdict.score))
    faster = [each for each in listed if 0 < each.latency * WORTH_NAMING <= verdict.latency]
    return next((each for each in faster if _gain(findings, verdict.score, each.score) <= allowed), None)


def own_limits(result: Result, config: dict[str, Any]) -> list[str]:
    """The limits that this result was run with. A row's limit holds in their place, not beside them."""
    values = {key: result.setting(config, f"selection.{key}") for key in LIMITS}
    return [f"{key}: {_exact(float(value))}" for key, value in values.items() if value]


def _limited(result: Result, config: dict[str, Any]) -> list[Alternative]:
    """Limits on the count come first, since they hold on any machine, and then the tightest."""
    findings, ship, found = result.findings, result.setting(config, "ship"), []
    rows = findings.tables.get("frontier", [])
    for row in sorted(rows, key=lambda row: (LIMITS.index(row["budget"]), row["limit"])):
        settings = {row["budget"]: _exact(row["limit"])}
        if ship not in (None, "auto", row["method"]):
            settings["ship"] = row["method"]
        found.append(
            Alternative(
                method=row["method"],
                settings=settings,
                score=row[findings.metric],
                size=row["shipped_size"],
                latency=row["shipped_latency"],
                members=row["shipped_members"].split("; "),
            )
        )
    return found


def _other_methods(result: Result) -> list[Alternative]:
    return [
        Alternative(
            method=row["method"],
            settings={"ship": row["method"]},
            score=result.scores[row["method"]],
            size=row["size"],
            latency=row["latency"],
            members=[member["model"] for member in result.members(row["method"])],
        )
        for row in result.findings.tables["final"]
        if METHODS[row["method"]].ships and row["method"] in result.scores and math.isfinite(row["latency"])
    ]


def _gain(findings: Findings, score: float, other: float) -> float:
    return score - other if METRICS[findings.metric].higher_is_better else other - score


def _exact(limit: float) -> str:
    return repr(float(limit)).removesuffix(".0")
