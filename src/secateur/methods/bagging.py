"""Bagged raw products: the rate and the bags are chosen on the tuning rows, then fitted on all rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from secateur.grafting.averaging import bag_weights, rank_bags, top_averages
from secateur.grafting.fit import trim_formula
from secateur.grafting.formula import Formula, average
from secateur.grafting.graft import RawBasis
from secateur.grafting.raw import RawTable
from secateur.methods.contract import MethodFit
from secateur.methods.formulas import FormulaEvidence
from secateur.methods.grafts import graft_bags
from secateur.methods.settings import BagDraw
from secateur.scoring.labels import Labels, narrow
from secateur.scoring.metrics import smooth_metric


@dataclass(frozen=True)
class BagChoice:
    """Some bags of one draw, by number, and their weighted average as fitted without the tuning rows."""

    draw: BagDraw
    numbers: list[int]
    weights: np.ndarray
    formula: Formula


@dataclass(frozen=True)
class Bagging:
    evidence: FormulaEvidence
    basis: RawBasis

    def top_choices(self, draw: BagDraw) -> list[BagChoice]:
        """For each count, the average of that many of the best bags."""
        bags, counts, labels = self.evidence.bags[draw], self.evidence.counts, self._labels
        order = rank_bags(
            bags,
            self._X,
            labels.y,
            lambda predictions: self.evidence.metric.loss(labels, narrow(predictions)),
            labels.weight,
        )
        return [
            BagChoice(draw, order[:count], np.ones(len(order[:count])), formula)
            for count, formula in zip(counts, top_averages(bags, order, counts), strict=True)
        ]

    def weighted_choice(self, draw: BagDraw) -> BagChoice:
        bags = self.evidence.bags[draw]
        weights = bag_weights(bags, self._X, self._labels.y, self._labels.weight)
        return BagChoice(draw, np.flatnonzero(weights).tolist(), weights[weights > 0], average(bags, weights))

    def best(self, choices: Sequence[BagChoice]) -> BagChoice:
        """By the metric, and then by the squared error, which breaks ties."""
        metrics = (self.evidence.metric, smooth_metric(self._labels.classes))

        def losses(choice: BagChoice) -> list[float]:
            predictions = narrow(choice.formula.predict(self._X))
            return [metric.loss(self._labels, predictions) for metric in metrics]

        return min(choices, key=losses)

    def refit(self, choice: BagChoice) -> tuple[MethodFit, list[Formula]]:
        """Fit the chosen bags on all rows. Return their average as a method's fit, and the bags."""
        rows = self.evidence.rows
        bags = graft_bags(rows, self.basis, choice.draw, choice.numbers, on_all_rows=True)
        whole = self._within_max_terms(average(bags, choice.weights), None)
        tuned = self._within_max_terms(choice.formula, rows.tuning[0])
        tags = {"lam": self.basis.start.lam, "rate": choice.draw.rate, "count": len(bags)}
        return self.evidence.raw_formula(self.basis, whole, tuned, **tags), bags

    @cached_property
    def _raw(self) -> RawTable:
        return self.basis.on(self.evidence.rows.table)

    @cached_property
    def _X(self) -> Any:
        return self._raw.X[self.evidence.rows.tuning[1]]

    @cached_property
    def _labels(self) -> Labels:
        rows = self.evidence.rows
        return rows.view.labels(rows.rows[rows.tuning[1]])

    def _within_max_terms(self, formula: Formula, rows: np.ndarray | None) -> Formula:
        """An average holds the terms of all its bags, which can be more than each was allowed."""
        raw, lam = self._raw, self.basis.start.lam
        return trim_formula(
            raw.X, raw.table.y, raw.table.classes, lam, raw.settings, raw.weights_on(rows), formula
        )


def without_rows(evidence: FormulaEvidence) -> MethodFit | None:
    return bagged(evidence, [draw for draw in evidence.bags if draw.remove == "rows"])


def without_features(evidence: FormulaEvidence) -> MethodFit | None:
    return bagged(evidence, [draw for draw in evidence.bags if draw.remove != "rows"])


def bagged(evidence: FormulaEvidence, draws: Sequence[BagDraw]) -> MethodFit | None:
    basis = evidence.graft.raw
    if basis is None:
        return None
    bagging = Bagging(evidence, basis)
    choices = [choice for draw in draws for choice in bagging.top_choices(draw)]

    def study() -> Iterator[tuple[str, MethodFit]]:
        for choice in choices:
            tags = {"rate": choice.draw.rate, "count": len(choice.numbers)}
            yield "bags", evidence.raw_formula(basis, choice.formula, choice.formula, **tags)

    return replace(bagging.refit(bagging.best(choices))[0], study=study)
