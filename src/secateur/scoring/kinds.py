"""What another tool's predictions of classes are: probabilities, scores such as logits, or ranks.

Values are (rows, models, outputs).
"""

from collections.abc import Sequence

import numpy as np

from secateur.errors import InputError
from secateur.scoring.labels import Labels

ROUNDING = 1e-6
SUM_ROUNDING = 0.02
# With this share of its rows right, a model gives probabilities, and the other rows are mistakes.
MOSTLY = 0.9
JUDGED_ROWS = 5_000
# In standard errors of a correlation with the target.
RELATED, INVERTED = 2.0, -3.0


def improper_rows(values: np.ndarray) -> np.ndarray:
    """(rows, models): where the values are not probabilities. A gap is not counted."""
    improper = _outside(values)
    return improper | (abs(values.sum(axis=2) - 1) > SUM_ROUNDING) if values.shape[2] > 1 else improper


def require_probabilities(values: np.ndarray, names: Sequence[str], rows: np.ndarray | None = None) -> None:
    """`rows` are the places of the values' rows in the user's table."""
    if not (improper := improper_rows(values)).any():
        return
    row, model = np.argwhere(improper)[0]
    shown = ", ".join(f"{value:g}" for value in values[row, model, :8])
    rule = "lie in [0, 1]" + (" and sum to 1 over the classes" if values.shape[2] > 1 else "")
    raise InputError(
        f"{names[model]} has {shown} in row {1 + (row if rows is None else rows[row]):,}, but its values "
        f"are taken for probabilities, which {rule}. Is it a mistake, or logits or ranks in their place?"
    )


def find_scores(values: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Which models give scores or ranks. The others must give probabilities."""
    scores = _outside(values).mean(axis=0) > 1 - MOSTLY
    require_probabilities(values[:, ~scores], [names[model] for model in np.flatnonzero(~scores).tolist()])
    return scores


def are_ranks(values: np.ndarray) -> np.ndarray:
    """Which models number the rows from 0 or 1, with ties in any of the usual ways."""
    rows = len(values)
    places = (values >= 0) & (values <= rows) & (values * 2 == np.round(values * 2))
    return places.all(axis=(0, 2)) & (abs(values.mean(axis=0) - rows / 2) <= 0.5 + rows / 10).all(axis=1)


def follow_the_target(values: np.ndarray, labels: Labels) -> np.ndarray:
    """Which models' scores rise with the target. Those that rise with the row's number are ids."""
    ids = (np.diff(values[:, :, 0], axis=0) > 0).all(axis=0) & (values == values.round()).all(axis=(0, 2))
    return (_relation(values, labels) > RELATED) & ~ids


def are_inverted(values: np.ndarray, labels: Labels) -> bool:
    """Whether the models speak of the first of two classes, where they are taken to speak of the second."""
    if labels.classes != 2 or not values.shape[1]:
        return False
    together = _relation(values.mean(axis=1, keepdims=True), labels)[0]
    each = _relation(values, labels)
    return bool(min(together, each.min()) < INVERTED and np.median(each) < -RELATED / 2)


def judged_rows(labels: Labels) -> np.ndarray:
    """The labelled rows or, of many, a sample with as many of each class as it can have."""
    rows = np.flatnonzero(labels.weight)
    if len(rows) <= JUDGED_ROWS:
        return rows
    chance = JUDGED_ROWS / labels.classes / np.bincount(labels.y[rows])[labels.y[rows]]
    return rows[np.random.default_rng(0).random(len(rows)) < chance]


def _outside(values: np.ndarray) -> np.ndarray:
    return np.any((values < -ROUNDING) | (values > 1 + ROUNDING), axis=2)


def _relation(values: np.ndarray, labels: Labels) -> np.ndarray:
    """Each model's correlation with the target, in standard errors."""
    rows = judged_rows(labels)
    values, targets = values[rows].astype(float), labels[rows].targets
    values, targets = values - values.mean(axis=0), targets - targets.mean(axis=0)
    sizes = np.sqrt(np.einsum("rmo,rmo->m", values, values) * np.square(targets).sum())
    freedom = len(rows) * max(targets.shape[1] - 1, 1)
    return np.sqrt(freedom) * np.einsum("rmo,ro->m", values, targets) / np.where(sizes > 0, sizes, 1)
