"""A run's results side by side."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from secateur.evaluation.findings import Findings, Rows
from secateur.explain.drivers import Drivers
from secateur.files import MANIFEST
from secateur.shipping.latency import Latency


@dataclass(frozen=True)
class SavedModel:
    """Its measured time, and the training rows that each member holds, for those that hold any."""

    latency: Latency | None
    training_rows: dict[str, int]

    @classmethod
    def read(cls, folder: Path) -> "SavedModel":
        """From the manifest alone, since opening the model could need the user's own classes."""
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return cls(manifest["latency"] and Latency(**manifest["latency"]), manifest["training_rows"])


@dataclass(frozen=True)
class Result:
    """`variant` is `dataset` and the values of any varied settings."""

    name: str
    variant: dict[str, Any]
    findings: Findings
    saved: SavedModel
    drivers: Drivers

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

    def members(self, method: str) -> Rows:
        """Of a method's fit on all rows, heaviest first."""
        rows = self.findings.tables.get("weights", [])
        own = [row for row in rows if row["fold"] == "final" and row["method"] == method]
        return sorted(own, key=lambda row: -row["weight"])

    def setting(self, config: dict[str, Any], dotted: str) -> Any:
        """This result's value of a setting. `vary` may set it, or its whole section."""
        section, _, key = dotted.rpartition(".")
        values = self.variant.get(section, config.get(section, {})) if section else config
        return self.variant.get(dotted, values.get(key))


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
