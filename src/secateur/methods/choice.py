"""Which method to ship, from training rows alone."""

import numpy as np

from secateur.errors import InputError
from secateur.methods.catalogue import METHODS
from secateur.methods.contract import Evidence, MethodFit
from secateur.scoring.uncertainty import Answers, Contest, proven_lead

# Fewer rows say too little about their own standard error.
MIN_ROWS = 30
# The first of these that was fitted ships, unless another is clearly better.
DEFAULTS = ("rse-soft", "grafting")


def choose(evidence: Evidence, fits: dict[str, MethodFit], ship: str) -> str:
    """The name of one of `fits`: `ship` itself, unless that is "auto"."""
    if ship != "auto":
        if ship not in fits:
            raise InputError(f"`ship: {ship}` needs a task that is {' or '.join(METHODS[ship].tasks)}.")
        return ship
    default = next(name for name in DEFAULTS if name in fits)
    leads = {
        name: _proven_lead(evidence, fit, fits[default])
        for name, fit in fits.items()
        if METHODS[name].competes
    }
    best = max(leads, key=leads.__getitem__)
    return best if leads[best] > 0 else default


def _proven_lead(evidence: Evidence, challenger: MethodFit, default: MethodFit) -> float:
    """The challenger's advantage on the rows that both held out, less the margin."""
    view, metric = evidence.view, evidence.metric
    theirs, ours = challenger.held_out, default.held_out
    assert theirs and ours
    rows, in_theirs, in_ours = np.intersect1d(theirs.rows, ours.rows, return_indices=True)
    labels = view.labels(rows)
    if np.count_nonzero(labels.weight) < MIN_ROWS:
        return 0.0
    answers = (
        Answers.of(theirs.predictions[in_theirs], challenger.decision),
        Answers.of(ours.predictions[in_ours], default.decision),
    )
    return proven_lead(Contest(metric, labels, answers, view.groups(rows)))
