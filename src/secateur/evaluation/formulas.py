"""The formula methods, and those that they are compared with, tried on every split."""

from collections.abc import Mapping, Sequence

from secateur.evaluation.outcome import Trials
from secateur.grafting.formula import Formula
from secateur.grafting.graft import Graft
from secateur.methods.catalogue import Stage
from secateur.methods.contract import NewRows, metric_of
from secateur.methods.formulas import FormulaEvidence
from secateur.methods.grafts import FormulaRows
from secateur.methods.settings import BagDraw
from secateur.scoring.metrics import Goal
from secateur.split.dataset import Dataset


def try_formulas(
    stage: Stage,
    dataset: Dataset,
    grafts: dict[str, Graft],
    goal: Goal,
    bags: Mapping[BagDraw, list[dict[str, Formula]]],
    counts: Sequence[int],
) -> Trials:
    """`grafts` and each of `bags` are by the split's name."""
    trials = Trials()
    for split in dataset.folds.splits:
        view = dataset.view(split)
        own_bags = {draw: [bag[split.name] for bag in series] for draw, series in bags.items()}
        evidence = FormulaEvidence(
            view, metric_of(view, goal), FormulaRows(view), grafts[split.name], own_bags, counts
        )
        trials.run(stage, split, evidence, NewRows(dataset.X[dataset.folds.rows(split.test)]))
    return trials
