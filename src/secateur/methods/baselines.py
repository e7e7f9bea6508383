"""The usual ways to use a pool, as methods."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from secateur.methods.contract import Design, MethodFit, NewRows
from secateur.methods.ensembles import PoolEvidence
from secateur.selection import baselines


@dataclass(frozen=True)
class StackDesign(Design):
    combine: Callable[[np.ndarray], np.ndarray]

    def predict(self, rows: NewRows) -> np.ndarray:
        assert rows.members is not None
        return self.combine(rows.members)


def best_single(evidence: PoolEvidence) -> MethodFit:
    weights, scale = np.zeros(len(evidence.members)), evidence.scale
    weights[
        baselines.best_single(scale.restore(scale.predictions.values), evidence.labels, evidence.metric)
    ] = 1
    return evidence.ensemble(weights)


def average_all(evidence: PoolEvidence) -> MethodFit:
    count = len(evidence.members)
    return evidence.ensemble(np.full(count, 1 / count))


def greedy(evidence: PoolEvidence) -> MethodFit:
    scale, absolute = evidence.scale, evidence.metric.fitting_loss == "absolute"
    return evidence.ensemble(baselines.greedy(scale.predictions.values, scale.targets, absolute=absolute))


def stacking(evidence: PoolEvidence) -> MethodFit:
    combine, count = baselines.stacking(evidence.held, evidence.labels), len(evidence.members)
    decision = evidence.metric.rule(evidence.labels, combine(evidence.held))
    return MethodFit(StackDesign(combine), decision, size=count, latency=evidence.costs.total(np.ones(count)))
