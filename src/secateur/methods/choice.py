"""Which method to ship, from training rows alone."""

import numpy as np
from scipy.special import ndtr, stdtrit

from secateur.errors import InputError
from secateur.methods.catalogue import METHODS
from secateur.methods.contract import Evidence, MethodFit
from secateur.scoring.uncertainty import MARGIN, Answers, Contest, proven_lead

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
    contest = Contest(metric, labels, answers, view.groups(rows))
    lead = proven_lead(contest)
    if lead > 0 and view.ordered:
        periods = [contest[np.flatnonzero(np.isin(rows, fold.held))] for fold in view.inner]
        return min(lead, _lasting_lead([period.value() for period in periods if period.labels.weight.any()]))
    return lead


def _lasting_lead(leads: list[float]) -> float:
    """One period's winner is often the next one's loser, so periods are the evidence, and not their rows."""
    known = np.array(leads)[~np.isnan(leads)]
    if len(known) < 2:
        return 0.0
    # As strict as MARGIN, for a spread that is itself estimated from so few.
    margin = stdtrit(len(known) - 1, ndtr(MARGIN))
    return float(known.mean() - margin * known.std(ddof=1) / np.sqrt(len(known)))
