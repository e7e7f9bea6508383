"""Findings as files and as text for the terminal."""

import math
from collections import Counter
from pathlib import Path

from secateur.evaluation.findings import Findings
from secateur.methods.catalogue import METHODS
from secateur.tables.writing import write_csv

FILES = (
    *("summary", "folds", "weights", "lam_path", "frontier", "latency", "bags", "terms", "failures"),
    *("confusion", "classes", "thresholds", "residuals", "coverage"),
)
# Beside the run's own metric, the terminal has room for these.
SHOWN = ("error", "f1", "auc", "log_loss", "rmse", "mae")


def write_findings(findings: Findings, folder: Path) -> None:
    for name in FILES:
        if findings.tables.get(name):
            write_csv(findings.tables[name], folder / f"{name}.csv")
    if findings.formula:
        (folder / "formula.txt").write_text(findings.formula + "\n", encoding="utf-8")
    (folder / "verdict.txt").write_text(describe(findings), encoding="utf-8")


def describe(findings: Findings) -> str:
    lines = [*findings.notes, "", *_summary(findings), "", *_verdict(findings)]
    if failures := findings.tables.get("failures"):
        lines.append(f"{len(failures)} models were left out (failures.csv):")
        lines += [f"  {each['model']}: {each['reason'].splitlines()[0][:200]}" for each in failures[:3]]
    return "\n".join(lines)


def _summary(findings: Findings) -> list[str]:
    rows, metric = findings.tables["summary"], findings.metric
    others = [name for name in SHOWN if name in rows[0] and name != metric]
    cells = [["method", metric, "sd", *others, "size"]]
    for row in rows:
        scores = [_number(row[name]) for name in (metric, f"{metric}_sd", *others)]
        cells.append([row["method"], *scores, f"{row['size']:.1f}"])
    first_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  ".join([first.ljust(first_width), *map(str.rjust, rest, widths)]) for first, *rest in cells]


def _verdict(findings: Findings) -> list[str]:
    verdict, metric = findings.verdict, findings.metric
    unit = "terms" if METHODS[verdict.method].is_formula else f"of {verdict.pool_size} models"
    low, high = map(_number, verdict.interval)
    if low == high != "-":
        low, high = (f"{end:.9g}" for end in verdict.interval)
    lines = [
        f"Ship {verdict.method}, {verdict.size} {unit}. "
        f"Expect {metric} {_number(verdict.score)} (95%: {low} to {high})."
    ]
    if set(verdict.chosen) != {verdict.method}:
        counts = " and ".join(f"{name} in {count}" for name, count in Counter(verdict.chosen).most_common())
        own = next(row[metric] for row in findings.tables["summary"] if row["method"] == verdict.method)
        lines.append(
            f"That is the score of the method that each fold chose for itself: {counts} of {findings.folds}. "
            f"Used in every fold, {verdict.method} scored {_number(own)}."
        )
    if verdict.threshold is not None:
        lines.append(f"It predicts {findings.classes[1]!r} above a probability of {verdict.threshold:.4g}.")
    if not verdict.beats_constant:
        lines.append("It does not beat `constant`, the same answer for every row, by more than noise.")
    if verdict.best_single:
        lines.append(f"The best single model is {verdict.best_single.name}.")
    return lines


def _number(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:.4f}" if 1e-3 < abs(value) < 10 or not value else f"{value:.5g}"
