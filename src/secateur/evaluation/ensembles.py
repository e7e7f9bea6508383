"""The RSE branch: every way to weight the pool, on every split."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from secateur.evaluation.outcome import Branch, Outcome, training_labels
from secateur.graph.laplacian import Laplacian
from secateur.pool.matrix import Matrix
from secateur.scoring.metrics import resolve_metric
from secateur.selection import baselines
from secateur.selection.blend import Blend, hard_votes
from secateur.selection.budget import Costs
from secateur.selection.predictions import Predictions
from secateur.selection.problem import Problem, Setting
from secateur.selection.selector import Ensemble, Selector
from secateur.split.dataset import Dataset
from secateur.split.folds import Split

# The paper's RSE gives an equal vote to each model above this weight.
VOTING_WEIGHT = 1e-6
FRONTIER_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
FRONTIER_BUDGETS = 10


def weigh_pool(
    dataset: Dataset, matrix: Matrix, graphs: dict[str, Any] | None, settings: dict[str, Any]
) -> Branch:
    members = matrix.pool.members
    costs = Costs(np.array([m.microseconds for m in members]), np.array([m.group for m in members]))
    branch = Branch(
        notes=matrix.pool.notes,
        facts={"pool_size": len(members), "pool_latency": costs.total(np.ones(len(members)))},
    )
    branch.tabulate("failures", matrix.pool.failures)
    metric = resolve_metric(settings["metric"], dataset.classes)
    for split in dataset.folds.splits:
        in_graph, laplacian = graphs[split.name] if graphs else (None, None)
        trial = _Trial(dataset, matrix, split, costs, metric, branch)
        trial.baselines()
        if dataset.classes == 2:
            trial.hinge(laplacian, in_graph, settings)
        trial.soft(laplacian, in_graph, settings)
    return branch


@dataclass
class _Trial:
    """One split. `held` predicts its training rows out of fold, and `test` its test rows."""

    dataset: Dataset
    matrix: Matrix
    split: Split
    costs: Costs
    metric: str
    branch: Branch

    def __post_init__(self) -> None:
        folds = self.dataset.folds
        self.rows = folds.held_rows(self.split)
        self.labels, self.cells = training_labels(self.dataset, self.rows), folds.cells(self.rows)
        self.held = self.matrix.take(self.dataset, self.split.inner)
        self.test = self.matrix.take(self.dataset, ((self.split.train, self.split.test),))

    def baselines(self) -> None:
        models = self.held.shape[1]
        best = np.eye(1, models, baselines.best_single(self.held, self.labels, self.metric))[0]
        self.keep(self.outcome("best-single", best))
        self.keep(self.outcome("average-all", np.full(models, 1 / models)), listed=False)
        self.keep(self.outcome("greedy", baselines.greedy(self.held, self.labels)))
        if self.split.test:
            stack = baselines.stacking(self.held, self.labels)
            decision = self.labels.decision(self.metric, stack(self.held))
            latency = self.branch.facts["pool_latency"]
            self.branch.outcomes.append(
                Outcome(self.split.name, "stacking", stack(self.test), decision, models, latency)
            )

    def hinge(
        self, laplacian: Laplacian | None, in_graph: np.ndarray | None, settings: dict[str, Any]
    ) -> None:
        problem = Problem(
            Predictions.of(hard_votes(self.held)), self.labels, "hinge", laplacian, self.cells, in_graph
        )
        selector = Selector(problem, solver=settings["solver"], ordered=self.dataset.folds.ordered)
        chosen = self.path("rse-w", selector, settings["lams"])
        self.keep(self.solved("rse-w", chosen))
        voters = chosen.weights > VOTING_WEIGHT
        equal = Blend([1 / voters.sum()] * int(voters.sum()), votes=True)
        self.keep(self.outcome("rse", voters / voters.sum(), equal, lam=chosen.setting.lam))

    def soft(
        self, laplacian: Laplacian | None, in_graph: np.ndarray | None, settings: dict[str, Any]
    ) -> None:
        selector = Selector(
            Problem(Predictions.of(self.held), self.labels, "squared", laplacian, self.cells, in_graph),
            max_models=settings["max_models"],
            max_cost=settings["max_latency"],
            costs=self.costs,
            solver=settings["solver"],
            ordered=self.dataset.folds.ordered,
        )
        chosen = self.path("rse-soft", selector, settings["lams"])
        rows, predictions = selector.validate(chosen.setting)
        self.keep(replace(self.solved("rse-soft", chosen), validation=(self.rows[rows], predictions)))
        self.frontier(replace(selector, max_models=None, max_cost=None, solver="active-set"), chosen.setting)

    def path(self, method: str, selector: Selector, lams: list[float]) -> Ensemble:
        """Solve at every lam, and return the ensemble that cross-validation on training rows prefers."""
        grid = selector.grid(lams)
        best = selector.tune(grid, self.metric)[0]
        ensembles = selector.fit(grid)
        for ensemble in ensembles:
            lam = ensemble.setting.lam
            if self.split.test:
                self.branch.plot("lam_path", replace(self.solved(method, ensemble), tags={"lam": lam}))
            else:
                self.branch.tabulate("weight_path", self.named(ensemble.weights, method=method, lam=lam))
        return ensembles[grid.index(best)]

    def frontier(self, selector: Selector, setting: Setting) -> None:
        if not self.split.test:
            return
        limits: list[tuple[str, float, Selector]] = [
            ("max_models", size, replace(selector, max_models=size)) for size in FRONTIER_SIZES
        ]
        # Loading every model rules out copies, and the fastest of all may be one.
        selector.problem.load(np.arange(len(self.costs.time)))
        fastest = self.costs.time[selector.problem.predictions.usable].min()
        if (times := self.costs.time[self.costs.time > 0]).size:
            budgets = np.geomspace(
                times.min() * 1.1, self.branch.facts["pool_latency"] * 1.1, FRONTIER_BUDGETS
            )
            limits += [
                ("max_latency", b, replace(selector, max_cost=b))
                for b in (float(f"{b:.2g}") for b in budgets)
                if b >= fastest
            ]
        optimum = selector.problem.solve([setting])[0]
        for budget, limit, limited in limits:
            outcome = self.solved("rse-soft", limited.finish(setting, optimum))
            self.branch.plot(
                "frontier", replace(outcome, tags={"budget": budget, "limit": limit}, design=None)
            )

    def solved(self, method: str, ensemble: Ensemble) -> Outcome:
        blend = replace(ensemble.blend, votes=method == "rse-w")
        return self.outcome(method, ensemble.weights, blend, lam=ensemble.setting.lam)

    def outcome(self, method: str, weights: np.ndarray, blend: Blend | None = None, **tags: Any) -> Outcome:
        used = np.flatnonzero(weights)
        blend = blend or Blend(weights[used].tolist())
        decision = self.labels.decision(self.metric, blend(self.held[:, used]))
        design = ([self.matrix.pool.members[model] for model in used], blend)
        test = blend(self.test[:, used])
        return Outcome(
            self.split.name, method, test, decision, len(used), self.costs.total(weights), tags, None, design
        )

    def keep(self, outcome: Outcome, listed: bool = True) -> None:
        members, blend = outcome.design
        if outcome.method == "best-single":
            model = self.matrix.pool.members.index(members[0])
            outcome = replace(outcome, validation=(self.rows, self.held[:, model]))
        self.branch.outcomes.append(outcome)
        rows = zip(members, blend.weights, strict=True) if listed else ()
        head = {"fold": self.split.name, "method": outcome.method}
        self.branch.tabulate(
            "weights", [{**head, "model": m.name, "family": m.family, "weight": w} for m, w in rows]
        )

    def named(self, weights: np.ndarray, **head: Any) -> list[dict[str, Any]]:
        members = self.matrix.pool.members
        return [
            {**head, "model": members[m].name, "family": members[m].family, "weight": weights[m]}
            for m in np.flatnonzero(weights)
        ]
