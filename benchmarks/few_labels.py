"""What the graph is worth when labels are scarce, from examples/few_labels.yaml."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.commands import study
from benchmarks.measure import Row, geometric_mean


def run() -> Iterator[Row]:
    parts = [
        pd.read_csv(stages["evaluate"] / "summary.csv").assign(
            dataset=experiment.name.removesuffix(experiment.suffix), **experiment.variant
        )
        for experiment, stages in study("few_labels")
    ]
    errors = pd.concat(parts).pivot(
        index=["pool", "method", "label_rate", "dataset"], columns="graph.rows", values="error"
    )
    for (pool, method, rate), rows in errors.groupby(level=[0, 1, 2]):
        if method in ("rse-w", "rse-soft"):
            ratios = (f"{g} {geometric_mean(rows[g] / rows['none'], False)}" for g in ("labelled", "all"))
            ours, none = (", ".join(f"{error:.4f}" for error in rows[g]) for g in ("all", "none"))
            case = f"Few labels: {pool}, {method}, {rate:.0%}"
            yield Row(case, f"all rows: {ours}", f"no graph: {none}", ", ".join(ratios))
