"""The shipped procedure's prediction of each scored row, and how often its intervals hold."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.evaluation.findings import Rows
from secateur.evaluation.outcome import Outcome
from secateur.methods.intervals import fit_intervals
from secateur.shipping.frame import prediction_frame
from secateur.split.dataset import Dataset

LEVELS = (0.5, 0.8, 0.9, 0.95)
WRITTEN_LEVEL = 0.9
WIDTH_GROUPS = 5
OWN_COLUMNS = ("row", "fold", "actual", "lower", "upper")

# By level: (scored rows, 2), in the order of the outer folds.
Bounds = dict[float, np.ndarray]


def fold_bounds(dataset: Dataset, chosen: Sequence[Outcome]) -> Bounds:
    """Each fold's intervals are fitted on its training rows. Levels that need more are left out."""
    parts: dict[float, list[np.ndarray]] = {level: [] for level in LEVELS}
    for split, outcome in zip(dataset.folds.outer, chosen, strict=True):
        assert outcome.fit.held_out
        intervals = fit_intervals(dataset.view(split), outcome.fit.held_out)
        X = dataset.X[dataset.folds.rows(split.test)]
        for level in LEVELS:
            with suppress(InputError):
                parts[level].append(intervals(X, outcome.test[:, 0], level))
    return {level: np.concatenate(each) for level, each in parts.items() if len(each) == len(chosen)}


def coverage_table(dataset: Dataset, bounds: Bounds) -> Rows:
    """For all test rows, and for each fifth of them from the narrowest intervals to the widest."""
    rows = _scored_rows(dataset)
    known = np.flatnonzero(~np.isnan(dataset.truth[rows]) & (dataset.weight[rows] > 0))
    truth, weight = dataset.truth[rows][known], dataset.weight[rows][known]
    table = []
    for level, both in bounds.items():
        lower, upper = both[known].T
        inside, width = (lower <= truth) & (truth <= upper), upper - lower
        fifths = np.array_split(width.argsort(kind="stable"), min(WIDTH_GROUPS, len(known)))
        for group, part in [("all", np.arange(len(known))), *enumerate(fifths, start=1)]:
            table.append(
                {
                    "level": level,
                    "group": group,
                    "coverage": float(np.average(inside[part], weights=weight[part])),
                    "width": float(np.average(width[part], weights=weight[part])),
                    "rows": len(part),
                }
            )
    return table


def predictions_table(dataset: Dataset, chosen: Sequence[Outcome], bounds: Bounds) -> pd.DataFrame:
    """In the file's order: `row` from 1, `fold`, `actual`, and the columns of `secateur predict`."""
    # An id that has the name of one of these columns makes way for it.
    ids = [f"{name}_id" if name in OWN_COLUMNS else name for name in dataset.ids]
    frames = []
    for split, outcome in zip(dataset.folds.outer, chosen, strict=True):
        rows = dataset.folds.rows(split.test)
        id_cells = pd.DataFrame(dataset.id_cells[rows], columns=ids, index=rows)
        predicted = prediction_frame(id_cells, ids, outcome.test, dataset.target, outcome.fit.decision)
        labelled = rows[~np.isnan(dataset.truth[rows])]
        actual = pd.Series(dataset.target.decode(dataset.truth[labelled]), labelled, object).reindex(rows)
        frames.append(pd.DataFrame({"row": rows + 1, "fold": split.name, "actual": actual}).join(predicted))
    table = pd.concat(frames)
    if WRITTEN_LEVEL in bounds:
        table[["lower", "upper"]] = bounds[WRITTEN_LEVEL]
    return table.sort_index()


def _scored_rows(dataset: Dataset) -> np.ndarray:
    return np.concatenate([dataset.folds.rows(split.test) for split in dataset.folds.outer])
