"""Which columns the shipped model depends on, and how. This is only reported, and reaches no choice."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from secateur.evaluation.outcome import Outcome
from secateur.explain.drivers import Drivers
from secateur.explain.effects import effect_curves, has_curve
from secateur.explain.importance import PARTS, ROWS, Trial, column_importance
from secateur.explain.subject import Subject
from secateur.methods.background import model_matrix, predictable
from secateur.methods.catalogue import METHODS
from secateur.methods.contract import metric_of
from secateur.model.ensemble import Ensemble
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Goal
from secateur.shipping.model import Model
from secateur.split.dataset import Dataset
from secateur.split.view import TrainingView
from secateur.tables.writing import write_csv

CURVES = 6
# A refit learns from no more rows than this.
REFIT_ROWS = 20_000


def find_drivers(dataset: Dataset, shipped: Outcome, model: Model, goal: Goal) -> Drivers:
    view, design = dataset.view(dataset.folds.final), shipped.fit.design
    subject, metric = Subject.of(model.predictor, dataset.schema, dataset.classes), metric_of(view, goal)
    tested = np.concatenate([dataset.folds.rows(split.test) for split in dataset.folds.outer])
    unseen = np.setdiff1d(tested, view.rows)
    trials = []
    for predictor, rows in [(model.predictor, unseen)] if len(unseen) else _refits(view, shipped):
        # A refit is asked only about the columns that the shipped model reads.
        stand_in = replace(subject, predict=Subject.of(predictor, dataset.schema, dataset.classes).predict)
        rows = rows[predictable(design, rows)]
        trials.append(_trial(dataset, stand_in, model_matrix(design, view, rows), rows))
    trials = [trial for trial in trials if trial.labels.weight.any()]
    importance, counted = column_importance(trials, metric, model.decision) if trials else ([], 0)
    drawn = {column.name: column for column in subject.columns if has_curve(column)}
    top = [drawn[each.column] for each in importance if each.column in drawn and each.movement][:CURVES]
    usual = view.rows[predictable(design, view.rows)]
    X, weight = model_matrix(design, view, usual), view.weight[usual]
    effects = effect_curves(subject, top, X, weight, dataset.target.classes)
    return Drivers(importance, effects, metric.name, counted, refitted=not len(unseen))


def write_drivers(drivers: Drivers, folder: Path) -> None:
    for name, records in (("importance", drivers.importance), ("effects", drivers.effects)):
        if records:
            write_csv(map(vars, records), folder / f"{name}.csv")


def _refits(view: TrainingView, shipped: Outcome) -> Iterator[tuple[Ensemble, np.ndarray]]:
    """The shipped design fitted without an inner fold, and that fold. Small tables need several."""
    # A formula was also fitted without the last fold, to tune it, and without no other.
    folds, held = view.inner[-1:] if METHODS[shipped.method].is_formula else view.inner[::-1], 0
    for fold in folds:
        yield shipped.fit.design.predictor(view.within(_fewer(view, fold.train))), fold.held
        held += len(view.labelled(fold.held))
        if held >= ROWS[0]:
            return


def _fewer(view: TrainingView, rows: np.ndarray) -> np.ndarray:
    labelled = view.labelled(rows)
    if len(labelled) <= REFIT_ROWS:
        return rows
    # Evenly through the sorted labels, so that each class keeps its share.
    shuffled = np.random.default_rng(view.seed).permutation(labelled)
    by_label = shuffled[view.y[shuffled].argsort(kind="stable")]
    return np.sort(by_label[np.linspace(0, len(by_label) - 1, REFIT_ROWS).astype(int)])


def _trial(dataset: Dataset, subject: Subject, X: Any, rows: np.ndarray) -> Trial:
    unit = rows if dataset.group is None else dataset.group[rows]
    if dataset.folds.ordered:
        # Rows that are near in time are alike, so they are left out together.
        unit = np.arange(len(rows)) * PARTS // len(rows)
    return Trial(subject, X, Labels.of(dataset.truth[rows], dataset.weight[rows], dataset.classes), unit)
