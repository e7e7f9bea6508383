"""Findings as files and as text for the terminal."""

from pathlib import Path

from secateur.evaluation.findings import Findings
from secateur.tables.writing import write_csv

FILES = ("summary", "folds", "weights", "lam_path", "frontier", "latency", "bags", "terms", "failures")
SHOWN = ("error", "f1", "auc", "log_loss", "rmse", "mae")


def write_findings(findings: Findings, folder: Path) -> None:
    for name in FILES:
        if findings.tables.get(name):
            write_csv(findings.tables[name], folder / f"{name}.csv")
    if findings.formula:
        (folder / "formula.txt").write_text(findings.formula + "\n", encoding="utf-8")
    (folder / "verdict.txt").write_text(describe(findings), encoding="utf-8")


def describe(findings: Findings) -> str:
    rows, metric, verdict = findings.tables["summary"], findings.metric, findings.verdict
    others = [name for name in SHOWN if name in rows[0] and name != metric]
    cells = [["method", metric, "sd", *others, "size"]]
    for row in rows:
        scores = [_number(row[name]) for name in (metric, f"{metric}_sd", *others)]
        cells.append([row["method"], *scores, f"{row['size']:.1f}"])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    table = [
        "  ".join(
            [
                first.ljust(widths[0]),
                *(cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)),
            ]
        )
        for first, *rest in cells
    ]
    unit = "terms" if verdict.method.startswith("grafting") else f"of {verdict.pool_size} models"
    low, high = map(_number, verdict.interval)
    lines = [
        *findings.notes, "", *table, "",
        f"Ship {verdict.method}, {verdict.size} {unit}. "
        f"Expect {metric} {_number(verdict.score)} (95%: {low} to {high}).",
    ]  # fmt: skip
    if verdict.threshold is not None:
        lines.append(f"It predicts {findings.classes[1]!r} above a probability of {verdict.threshold:.4g}.")
    if failures := findings.tables.get("failures"):
        lines.append(f"{len(failures)} models were left out (failures.csv):")
        lines += [
            f"  {failure['model']}: {failure['reason'].splitlines()[0][:200]}" for failure in failures[:3]
        ]
    return "\n".join(lines)


def _number(value: float) -> str:
    return (
        "-" if value != value else f"{value:.4f}" if 1e-3 < abs(value) < 10 or not value else f"{value:.5g}"
    )
