"""Bagged grafting: the rate and the number of bags are chosen on the tuning rows, then fitted on all rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from secateur.grafting.averaging import rank_bags, top_averages
from secateur.grafting.fit import trim_formula
from secateur.grafting.formula import Formula, average
from secateur.methods.contract import MethodFit
from secateur.methods.formulas import FormulaEvidence
from secateur.methods.grafts import FormulaPart, graft_bags
from secateur.methods.settings import BagDraw
from secateur.scoring.labels import narrow
from secateur.scoring.metrics import smooth_metric


@dataclass(frozen=True)
class BagChoice:
    """The best bags of one draw, by number, and their average as it was fitted without the tuning rows."""

    draw: BagDraw
    numbers: list[int]
    formula: Formula


def without_rows(evidence: FormulaEvidence) -> MethodFit:
    return bagged(evidence, [draw for draw in evidence.bags if draw.remove == "rows"])


def without_features(evidence: FormulaEvidence) -> MethodFit:
    return bagged(evidence, [draw for draw in evidence.bags if draw.remove != "rows"])


def bagged(evidence: FormulaEvidence, draws: Sequence[BagDraw]) -> MethodFit:
    rows, graft = evidence.rows, evidence.graft
    choices = [choice for draw in draws for choice in _choices(evidence, draw)]
    best = min(choices, key=lambda choice: _tuning_losses(evidence, choice.formula))
    refitted = graft_bags(rows, graft, best.draw, best.numbers, on_all_rows=True)
    formula = _within_max_terms(evidence, rows.whole, average(refitted))
    held_out = rows.tuning.held_out(_within_max_terms(evidence, rows.fitting, best.formula))

    def study() -> Iterator[tuple[str, MethodFit]]:
        for choice in choices:
            tuned = rows.tuning.held_out(choice.formula)
            yield (
                "bags",
                evidence.formula(choice.formula, tuned, rate=choice.draw.rate, count=len(choice.numbers)),
            )

    fit = evidence.formula(formula, held_out, lam=graft.lam, rate=best.draw.rate, count=len(best.numbers))
    return replace(fit, study=study)


def _choices(evidence: FormulaEvidence, draw: BagDraw) -> list[BagChoice]:
    bags, tuning = evidence.bags[draw], evidence.rows.tuning
    order = rank_bags(
        bags,
        tuning.X,
        tuning.labels.y,
        lambda predictions: evidence.metric.loss(tuning.labels, narrow(predictions)),
        tuning.labels.weight,
    )
    averages = top_averages(bags, order, evidence.counts)
    return [
        BagChoice(draw, order[:count], formula)
        for count, formula in zip(evidence.counts, averages, strict=True)
    ]


def _tuning_losses(evidence: FormulaEvidence, formula: Formula) -> tuple[float, float]:
    """By the metric, and then by the squared error, which breaks ties."""
    labels, predictions = evidence.rows.tuning.labels, evidence.rows.tuning.held_out(formula).predictions
    return evidence.metric.loss(labels, predictions), smooth_metric(labels.classes).loss(labels, predictions)


def _within_max_terms(evidence: FormulaEvidence, part: FormulaPart, formula: Formula) -> Formula:
    """An average holds the terms of all its bags, which can be more than each was allowed."""
    graft, labels = evidence.graft, part.labels
    if formula.size <= (graft.settings.max_terms or formula.size):
        return formula
    return trim_formula(part.X, labels.y, labels.classes, graft.lam, graft.settings, labels.weight, formula)
