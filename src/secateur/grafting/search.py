"""Grafting itself: test candidates against the gradient, let some join, re-optimise."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from secateur.errors import InputError
from secateur.grafting.conjugate_gradient import conjugate_gradient
from secateur.grafting.newton import newton
from secateur.grafting.perceptron import perceptron
from secateur.grafting.problem import Point, ProductLasso
from secateur.grafting.settings import Settings

SOLVERS: dict[str, Callable[[ProductLasso, Point, float, bool], Point]] = {
    "newton": newton,
    "cg": conjugate_gradient,
    "perceptron": perceptron,
}
# The Hessian of this many terms takes 200 MB, and each solve with it takes seconds.
TERM_LIMIT = 5000
_LEAST_JOINING = 64
_MOST_ROUNDS = 200
# An early round's lam, as a share of the steepest gradient.
_STAGE = 0.05


class TooManyTerms(InputError):
    """The optimum at this lam is not sparse enough to reach."""


def batch(problem: ProductLasso, point: Point, settings: Settings, room: float) -> tuple[Point, float]:
    """Repeat until no candidate passes. Return the point and its KKT violation over all candidates.

    Once there are `room` terms, no more join.
    """
    solve, lam, tol = SOLVERS[settings.solver], problem.lam, settings.tol
    settled, full, gain, stage = False, False, np.inf, np.inf
    for rounds in range(_MOST_ROUNDS + 1):
        point = point.pruned()
        size = _checked_size(point)
        full = full or size >= room
        count = int(max(min(size // 2, room - size), _LEAST_JOINING))
        # Candidates just short of passing join too: the next step tends to push some of them over.
        keys, sizes = problem.candidates.steepest(
            problem.columns, point.loss.residual, 0.9 * lam, count, point.keys
        )
        excess = float(sizes.max(initial=0)) - lam
        passing = int(np.count_nonzero(sizes > lam))
        # A slight excess may remain once admitting such candidates has stopped paying.
        slack = problem.allowance(tol) / (1 if gain <= 5 * tol else 300)
        finished = excess <= slack or gain <= 1e-14 or full
        if (settled and finished) or rounds == _MOST_ROUNDS:
            break
        # Far from the optimum nearly everything passes, so a larger lam keeps the first rounds sparse.
        stage = lam if full else max(lam, min(stage / 2, _STAGE * float(sizes.max(initial=0))))
        eased = replace(problem, lam=stage)
        rough = stage > lam or (not full and passing > 0.05 * size and gain > 1e-3)
        before = eased.objective(point)
        point = solve(eased, point if full else point.joined(keys[sizes > 0.9 * stage]), tol, rough)
        gain = 1 - eased.objective(point) / before
        settled = not rough or (stage == lam and gain <= 5 * tol)
    gradient = problem.terms(point.keys).correlate(point.loss.residual)
    return point, max(problem.violation(point, gradient), excess)


def online(problem: ProductLasso, point: Point, settings: Settings, room: float) -> Point:
    """See each candidate once, in order. A term whose weight returns to zero is gone for good.

    The gradients change only when a term joins, so they are computed for runs of candidates at once,
    and the runs grow while nothing passes.
    """
    point = _refit(problem, point, settings)
    # A copy of a term in the model has a gradient of exactly lam, which rounding must not let through.
    floor, last = problem.lam * (1 + 1e-4), 0
    for prefixes in problem.candidates.prefixes(problem.columns):
        start, run = 0, 1
        while start < len(prefixes) and _checked_size(point) < room:
            some = prefixes[start : start + run]
            keys, _ = problem.candidates.passing(problem.columns, some, point.loss.residual, floor)
            keys = keys[keys > last]
            if len(keys):
                last, run = keys.min(), 1
                start = int(np.searchsorted(prefixes, problem.candidates.prefix(last)))
                point = _refit(problem, point.joined(np.array([last])), settings)
            else:
                start, run = start + run, 2 * run
    return point


def _refit(problem: ProductLasso, point: Point, settings: Settings) -> Point:
    # Each later test hangs on this fit and is never revisited, so it is tighter than a batch round.
    return SOLVERS[settings.solver](problem, point, settings.tol * 1e-3, False).pruned()


def _checked_size(point: Point) -> int:
    if len(point.keys) > TERM_LIMIT:
        raise TooManyTerms(f"The formula passed {TERM_LIMIT:,} terms. Raise lam, or set max_terms.")
    return len(point.keys)
