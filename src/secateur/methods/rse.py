"""Regularised selective ensembles: the paper's two votes, and the soft blend that is the default."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from secateur.methods.contract import HeldOut, MethodFit
from secateur.methods.ensembles import PoolEvidence
from secateur.model.blend import Blend, hard_votes
from secateur.model.recall import Recall
from secateur.selection.hinge import HingeProblem
from secateur.selection.posing import against_drift, may_rescale, pose
from secateur.selection.predictions import Predictions
from secateur.selection.problem import RowLinks, Setting, WeightProblem
from secateur.selection.selector import Selector, Weighting
from secateur.selection.trimming import Limits

# The paper's RSE gives an equal vote to each model above this weight.
VOTING_WEIGHT = 1e-6
# Boosted trees carry a series' latest level forward, where other families extrapolate or average it away.
STEADY = ("symmetric_trees", "xgboost")
FRONTIER_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
FRONTIER_BUDGETS = 10


def soft(evidence: PoolEvidence) -> MethodFit:
    selector, ensemble = select(evidence, "squared")
    rows, answers = selector.validate(ensemble.setting)
    return replace(
        _as_fit(evidence, ensemble),
        held_out=HeldOut(evidence.view.held_rows[rows], answers.predictions),
        recall=_recall(evidence, ensemble),
        study=lambda: chain(_lam_path(evidence, selector), _frontier(evidence, selector, ensemble.setting)),
    )


def weighted_vote(evidence: PoolEvidence) -> MethodFit:
    selector, ensemble = select(evidence, "hinge")
    return replace(_as_fit(evidence, ensemble, votes=True), study=partial(_lam_path, evidence, selector))


def equal_vote(evidence: PoolEvidence) -> MethodFit:
    ensemble = select(evidence, "hinge")[1]
    voters = ensemble.weights > VOTING_WEIGHT
    weights = voters / voters.sum()
    blend = evidence.scale.carried(Blend(weights[voters].tolist(), votes=True), np.flatnonzero(voters))
    fit = evidence.ensemble(weights, blend)
    return replace(fit, tags={"lam": ensemble.setting.lam})


def select(evidence: PoolEvidence, loss: str) -> tuple[Selector, Weighting]:
    """The ensemble that cross-validation prefers for the `squared` or the `hinge` loss, and its selector."""
    if loss not in evidence.shared:
        selector = _selector(evidence, loss)
        evidence.shared[loss] = selector, selector.choose(_grid(evidence, selector))
    return evidence.shared[loss]


def _selector(evidence: PoolEvidence, loss: str) -> Selector:
    view, graph, settings = evidence.view, evidence.graph, evidence.settings
    links = RowLinks(
        fold=view.cells,
        ordered=view.ordered,
        groups=view.groups(view.held_rows),
        laplacian=graph.laplacian if graph else None,
        in_graph=graph.inside if graph else None,
    )
    problem: WeightProblem
    if loss == "hinge":
        scale = evidence.scale
        problem = HingeProblem(Predictions.of(hard_votes(scale.predictions.values)), scale.labels, links)
    else:
        rescale = may_rescale(evidence.metric, settings.calibrate)
        scale, problem = pose(evidence.scale, evidence.metric, loss, links, rescale)
        steady = np.array([member.family in STEADY for member in evidence.members])
        problem = against_drift(problem, steady, len(view.inner))
    selector = Selector(
        scale,
        problem,
        evidence.metric,
        Limits(max_models=settings.max_models, max_cost=settings.max_latency, costs=evidence.costs),
        calibrate=settings.calibrate,
        guarded=settings.fixed_lam is None or graph is None,
        solver=settings.solver,
    )
    if settings.max_models or settings.max_latency:
        _consider_all(selector)
    return selector


def _consider_all(selector: Selector) -> None:
    """The best small ensemble may need models that the optimum does without. This also rules out copies."""
    selector.problem.load(np.arange(selector.problem.models))


def _grid(evidence: PoolEvidence, selector: Selector) -> list[Setting]:
    if evidence.settings.fixed_lam is not None:
        return [Setting(evidence.settings.fixed_lam, evidence.settings.ridge)]
    return selector.grid(evidence.settings.lams, evidence.settings.ridge)


def _as_fit(evidence: PoolEvidence, ensemble: Weighting, votes: bool = False) -> MethodFit:
    fit = evidence.ensemble(ensemble.weights, replace(ensemble.blend, votes=votes), ensemble.decision)
    return replace(fit, tags={"lam": ensemble.setting.lam})


def _recall(evidence: PoolEvidence, ensemble: Weighting) -> Recall | None:
    # Another tool's model may have read more of a row than the table holds.
    if not evidence.settings.recall or evidence.external[ensemble.members].any() or not evidence.repeats:
        return None
    return evidence.repeats.recall(ensemble.blend(evidence.held[:, ensemble.members]))


def _lam_path(evidence: PoolEvidence, selector: Selector) -> Iterator[tuple[str, MethodFit]]:
    for ensemble in replace(selector, guarded=False).fit(_grid(evidence, selector)):
        yield "lam_path", _as_fit(evidence, ensemble, votes=selector.problem.loss == "hinge")


def _frontier(
    evidence: PoolEvidence, selector: Selector, setting: Setting
) -> Iterator[tuple[str, MethodFit]]:
    """What a run would ship under each limit on the members or on their time."""
    free = replace(selector, limits=Limits(costs=evidence.costs), solver="active-set")
    _consider_all(free)
    optimum = free.problem.solve([setting])[0]
    choices: list[tuple[str, float, Limits]] = [
        ("max_models", size, replace(free.limits, max_models=size)) for size in FRONTIER_SIZES
    ]
    choices += [
        ("max_latency", time, replace(free.limits, max_cost=time)) for time in _budgets(evidence, free)
    ]
    for budget, limit, limits in choices:
        ensemble = replace(free, limits=limits).finish(setting, optimum)
        fit = replace(_as_fit(evidence, ensemble), recall=_recall(evidence, ensemble))
        yield "frontier", replace(fit, tags={"budget": budget, "limit": limit})


def _budgets(evidence: PoolEvidence, selector: Selector) -> list[float]:
    """Round times from that of the fastest model to that of the whole pool."""
    costs = evidence.costs
    alone = np.array([costs.total(member) for member in np.eye(len(costs.time))])
    if not alone.any():
        return []
    whole = costs.total(np.ones(len(alone)))
    spaced = np.geomspace(1.1 * alone[alone > 0].min(), 1.1 * whole, FRONTIER_BUDGETS)
    rounded = sorted({float(f"{budget:.2g}") for budget in spaced})
    return [budget for budget in rounded if budget >= alone[selector.problem.predictions.usable].min()]
