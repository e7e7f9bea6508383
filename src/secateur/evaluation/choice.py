"""Which method to ship, from training rows alone."""

import numpy as np

from secateur.errors import InputError
from secateur.evaluation.outcome import Outcome, training_labels
from secateur.scoring.uncertainty import bootstrap
from secateur.split.dataset import Dataset

# A challenger is the best of many on the rows that judge it, so its lead must be this many standard errors.
MARGIN = 2.5
MIN_ROWS = 100


def choose(dataset: Dataset, outcomes: list[Outcome], metric: str, ship: str) -> Outcome:
    """Among one split's outcomes: the one named, or else `rse-soft` unless another is clearly better."""
    by_method = {outcome.method: outcome for outcome in outcomes}
    if ship != "auto":
        if ship not in by_method:
            raise InputError(f"`ship: {ship}` needs a task with two classes.")
        return by_method[ship]
    default = by_method.get("rse-soft") or by_method["grafting"]
    leads = [(_lead(dataset, other, default, metric), other) for other in outcomes if other.validation]
    lead, best = max(leads, key=lambda pair: pair[0])
    return best if lead > 0 else default


def _lead(dataset: Dataset, challenger: Outcome, default: Outcome, metric: str) -> float:
    """The challenger's advantage on the rows that both held out, less the margin."""
    assert challenger.validation and default.validation
    rows, first, second = np.intersect1d(challenger.validation[0], default.validation[0], return_indices=True)
    labels = training_labels(dataset, rows)
    if np.count_nonzero(labels.weight) < MIN_ROWS:
        return 0.0
    pair = [
        (challenger.validation[1][first], challenger.decision),
        (default.validation[1][second], default.decision),
    ]
    lead = labels.loss(metric, *pair[1]) - labels.loss(metric, *pair[0])
    if not lead > 0:
        return 0.0
    return lead - MARGIN * float(np.diff(bootstrap(labels, metric, pair, dataset.groups(rows))).std())
