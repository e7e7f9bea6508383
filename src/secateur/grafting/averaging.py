"""From fitted bags to one formula: rank them on tuning rows, then average the best or weight them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur.grafting.formula import Formula, average, joint_scores
from secateur.grafting.inputs import as_target
from secateur.grafting.settings import require_count
from secateur.grafting.tuning import Score, checked, squared_error

PAPER_COUNTS = (1, 5, 10, 15, 20, 30, 40)


def rank_bags(
    bags: Sequence[Formula], X_tune: Any, y_tune: Any, score: Score | None = None, tune_weight: Any = None
) -> list[int]:
    """Return the bags' positions, best first. The squared error is the default score, and breaks ties."""
    scores, classes = joint_scores(bags, X_tune), bags[0].classes
    smooth = squared_error(y_tune, len(scores), classes, tune_weight)
    predictions = (bags[0].linked(scores[:, bag]) for bag in range(len(bags)))
    values = [(checked(score or smooth, each), checked(smooth, each)) for each in predictions]
    return sorted(range(len(bags)), key=values.__getitem__)


def top_averages(bags: Sequence[Formula], order: Sequence[int], counts: Sequence[int]) -> list[Formula]:
    """Return, for each count, the average of that many bags from the front of `order` (or of all)."""
    for count in counts:
        require_count("An averaging count", count)
    return [average([bags[bag] for bag in order[:count]]) for count in counts]


def bag_weights(bags: Sequence[Formula], X_tune: Any, y_tune: Any, tune_weight: Any = None) -> np.ndarray:
    """Return (bags,) weights on the simplex from `select_weights`, to pass to `average`.

    They are chosen for a blend of probabilities and applied to log odds, which keeps one formula.
    """
    from secateur.selection.select import select_weights

    classes = bags[0].classes
    predictions = bags[0].linked(joint_scores(bags, X_tune))
    y = as_target(y_tune, len(predictions), classes)
    # Stated outright, since a few tuning rows may lack a class or hold only two values.
    task: dict[str, Any] = {"classes": list(range(classes))} if classes > 1 else {"task": "regression"}
    predictions = predictions if classes > 2 else predictions[:, :, -1]
    return select_weights(predictions, y, sample_weight=tune_weight, calibrate=False, **task).weights
