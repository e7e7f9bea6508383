"""A run's results side by side."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from secateur.evaluation.findings import Findings, Rows


@dataclass(frozen=True)
class Result:
    """`variant` is `dataset` and the values of any varied settings. `figures` is the figures job's folder."""

    name: str
    variant: dict[str, Any]
    findings: Findings
    figures: Path

    @property
    def settings(self) -> dict[str, Any]:
        """The variant with each value fit for one cell."""
        return {
            key: json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
            for key, value in self.variant.items()
        }

    @property
    def scores(self) -> dict[str, float]:
        return {row["method"]: row[self.findings.metric] for row in self.findings.tables["summary"]}


def by_dataset(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.variant["dataset"], []).append(result)
    return groups


def overview(results: list[Result]) -> Rows:
    """A row per result and method. Tasks differ in their metrics, so each row gets every column."""
    rows = [{"name": r.name, **r.settings, **row} for r in results for row in r.findings.tables["summary"]]
    columns = dict.fromkeys(name for row in rows for name in row)
    return [columns | row for row in rows]
