"""What the methods that weight a pool share: their evidence, and the ensemble that they end in."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from secateur.graph.splits import RowGraph
from secateur.methods.contract import Design, Evidence, HeldOut, MethodFit, NewRows, Share
from secateur.methods.recall import Repeats
from secateur.methods.settings import SelectionSettings
from secateur.model.blend import Blend
from secateur.model.ensemble import Ensemble
from secateur.pool.learners import ExternalLearner
from secateur.pool.matrix import Pool, PoolMember
from secateur.scoring.decision import Decision
from secateur.scoring.kinds import improper_rows
from secateur.scoring.labels import Labels
from secateur.selection.budget import Costs
from secateur.selection.posing import least_scale
from secateur.selection.predictions import Predictions
from secateur.selection.scale import CommonScale
from secateur.split.view import TrainingView


@dataclass(frozen=True)
class PoolEvidence(Evidence):
    """`held` is (the view's held rows, members, outputs). `shared` keeps work that several methods need."""

    pool: Pool
    held: np.ndarray
    graph: RowGraph | None
    settings: SelectionSettings
    shared: dict[str, Any] = field(default_factory=dict)

    @property
    def members(self) -> list[PoolMember]:
        return self.pool.members

    @cached_property
    def labels(self) -> Labels:
        return self.view.labels(self.view.held_rows)

    @cached_property
    def external(self) -> np.ndarray:
        """Whether each member is another tool's model."""
        return np.array([isinstance(member.learner, ExternalLearner) for member in self.members])

    @cached_property
    def scale(self) -> CommonScale:
        """The pool as any method weights it. Another tool's model may give logits."""
        pool = Predictions.of(self.held)
        if self.view.classes:
            pool.scores[self.external] = improper_rows(self.held[:, self.external]).any(axis=0)
        return least_scale(pool, self.labels, self.metric)

    @cached_property
    def repeats(self) -> Repeats | None:
        return Repeats.of(self.view)

    @cached_property
    def costs(self) -> Costs:
        return pool_costs(self.pool)

    def ensemble(
        self, weights: np.ndarray, blend: Blend | None = None, decision: Decision | None = None
    ) -> MethodFit:
        """From a weight per member. The defaults are the weighted mean, and the metric's rule for it."""
        used = np.flatnonzero(weights)
        blend = blend or self.scale.carried(Blend(weights[used].tolist()), used)
        members, blended = [self.members[member] for member in used], blend(self.held[:, used])
        return MethodFit(
            design=EnsembleDesign(used, members, blend),
            decision=decision or self.metric.rule(self.labels, blended),
            size=len(used),
            latency=self.costs.total(weights),
            held_out=HeldOut(self.view.held_rows, blended),
            shares=tuple(Share(m.name, m.family, w) for m, w in zip(members, blend.weights, strict=True)),
        )


@dataclass(frozen=True)
class EnsembleDesign(Design):
    """`places` are the positions of `members` in the pool."""

    places: np.ndarray
    members: list[PoolMember]
    blend: Blend

    def predict(self, rows: NewRows) -> np.ndarray:
        assert rows.members is not None
        return self.blend(rows.members[:, self.places])

    def predictor(self, view: TrainingView) -> Ensemble:
        learners = [member.learner for member in self.members]
        external = {each.name: each.columns for each in learners if isinstance(each, ExternalLearner)}
        return Ensemble(tuple(fit for fit in self.refit(view) if fit is not None), self.blend, external)

    def refit(self, view: TrainingView) -> list[Any]:
        """Fit the selected members, and no others. Those that share a fit share an entry."""
        fits = []
        for _, group in groupby(self.members, lambda member: member.group):
            members = list(group)
            fits.append(members[0].learner.only([member.variant for member in members]).fit(view))
        return fits


def pool_costs(pool: Pool) -> Costs:
    times = np.array([member.microseconds for member in pool.members])
    return Costs(times, np.array([member.group for member in pool.members]), pool.overhead)
