"""Choose lam by walking down a warm-started path until the tuning score stops improving."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.grafting.fit import fit_task
from secateur.grafting.formula import Formula, output_count
from secateur.grafting.inputs import as_matrix
from secateur.grafting.search import TooManyTerms
from secateur.grafting.settings import Settings, require_count, require_positive
from secateur.grafting.task import Task, prepare
from secateur.grafting.tuning import Score, checked, squared_error

_RATIO = 0.5
_STEPS = 20
# A step counts as progress when it takes this share off the best score so far.
_PROGRESS = 2e-3
# Terms beyond which the path ends, unless max_terms says otherwise.
PATH_TERMS = 1000


def choose_lam(
    X: Any,
    y: Any,
    X_tune: Any,
    y_tune: Any,
    classes: int,
    settings: Settings | None = None,
    score: Score | None = None,
    sample_weight: Any = None,
    tune_weight: Any = None,
    lams: Sequence[float] | None = None,
    patience: int = 2,
) -> tuple[float, Formula]:
    """Return the lam that scores best on the tuning rows, and its formula, fitted on X alone.

    `score` takes the formula's predictions for X_tune; the default is their squared error. lam halves
    from the value at which the first term joins, or follows `lams` downwards. The walk ends after
    `patience` steps that improve neither `score` nor the squared error: a score such as accuracy can
    stay flat for many steps while the model is still improving.
    """
    require_count("patience", patience)
    task = prepare(X, y, classes, settings or Settings(), sample_weight)
    X_tune = as_matrix(X_tune)
    if X_tune.shape[0] == 0:
        raise InputError("Choosing lam needs at least one tuning row.")
    smooth = squared_error(y_tune, X_tune.shape[0], classes, tune_weight)
    tried, best, idle, learning = [], np.full(2, np.inf), 0, False
    for lam, formula in _path(task, _grid(task) if lams is None else _descending(lams)):
        predictions = formula.predict(X_tune)
        values = np.array([checked(score or smooth, predictions), checked(smooth, predictions)])
        tried.append((tuple(values), lam, formula))
        progress = (values + _PROGRESS * np.abs(values) < best).any()
        learning = learning or (progress and len(tried) > 1)
        # The first terms may be no help, as when heavy tails give useless products the lead.
        young = formula.size < (min(10, task.columns.count) if learning else 100)
        idle = 0 if progress or young else idle + 1
        best = np.minimum(best, values)
        if idle >= patience:
            break
    _, lam, formula = min(tried, key=lambda entry: entry[0])
    return lam, formula if task.settings.solver == "perceptron" else _fit_after(task, lam, formula)


def _fit_after(task: Task, lam: float, previous: Formula | None) -> Formula:
    """A single pass depends on where it starts, so only batch mode starts from the previous formula."""
    return fit_task(task, lam, previous if task.settings.mode == "batch" else None)


def _path(task: Task, lams: Sequence[float]) -> Iterator[tuple[float, Formula]]:
    settings, formula = task.settings, None
    if settings.solver != "perceptron":
        # Scores need fewer digits than the final fit.
        task = replace(task, settings=replace(settings, tol=max(settings.tol, 1e-4)))
    for lam in lams:
        try:
            formula = _fit_after(task, lam, formula)
        except TooManyTerms:
            if formula is None:
                raise
            return
        yield lam, formula
        if not settings.max_terms and formula.size > PATH_TERMS:
            return


def _grid(task: Task) -> list[float]:
    top = 0.0
    for output in range(output_count(task.classes)):
        problem = task.problem(output, 1.0)
        origin = problem.origin()
        if np.ptp(problem.loss.y):
            _, sizes = task.candidates.steepest(task.columns, origin.loss.residual, top, 1, origin.keys)
            top = float(sizes.max(initial=top))
    # Without standardising, products can differ in size by many orders, and the path must span them too.
    steps = _STEPS if task.settings.standardize else 2 * _STEPS
    return (top * (1 + 1e-6) * _RATIO ** np.arange(steps)).tolist() if top else [1.0]


def _descending(lams: Sequence[float]) -> list[float]:
    if not len(lams):
        raise InputError("lams is empty.")
    for lam in lams:
        require_positive("lam", lam)
    return sorted({float(lam) for lam in lams}, reverse=True)
