"""Blend a table of other tools' out-of-fold predictions, as `secateur blend` does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.graph.laplacian import Laplacian
from secateur.graph.splits import scaled_laplacian
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import Goal, Metric
from secateur.selection.inputs import model_names, read_pool, speaks_of_the_first_class
from secateur.selection.posing import least_scale, may_rescale, pose
from secateur.selection.predictions import Predictions
from secateur.selection.problem import RowLinks
from secateur.selection.result import Selection
from secateur.selection.selector import FOLDS, LAMS, Selector, default_folds
from secateur.selection.trimming import Limits
from secateur.selection.validation import cross_validated_scores
from secateur.split.assignment import Dealer
from secateur.split.copies import find_copies
from secateur.split.roles import Roles
from secateur.tables.cells import parse_numbers
from secateur.tables.predictions import inverted_error, model_values, read_models
from secateur.tables.schema import Schema
from secateur.tables.table import Table, listing, match_column


@dataclass(frozen=True)
class TableBlend:
    """`models` has each model's columns. `notes` say what was read, and how well the blend did."""

    roles: Roles
    models: dict[str, list[Any]]
    selection: Selection
    notes: list[str]

    @property
    def weights(self) -> dict[str, float]:
        """Of the members, largest first."""
        pairs = zip(self.models, self.selection.weights.tolist(), strict=True)
        return {name: weight for name, weight in sorted(pairs, key=lambda pair: -pair[1]) if weight}

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """(rows, outputs), with NaN on the rows for which no model has a prediction."""
        weights = self.weights
        members = {name: own for name, own in self.models.items() if name in weights}
        values = model_values(frame, members, self.roles.target)
        filled = ~np.isnan(values).all(axis=(1, 2))
        for column in (column for name, own in self.models.items() if name not in weights for column in own):
            if not filled.all() and (found := match_column(column, list(frame.columns))) is not None:
                filled |= ~np.isnan(parse_numbers(frame[found]).values)
        blended = np.full((len(values), values.shape[2]), np.nan)
        blended[filled] = self.selection.blend_members(values[filled], np.flatnonzero(filled))
        return blended


def blend_table(
    table: Table,
    columns: dict[str, Any],
    goal: Goal,
    max_models: int | None = None,
    calibrate: bool = False,
    features: Table | None = None,
) -> TableBlend:
    """`columns` names the column of each role. `features` describe the same rows, for the graph."""
    roles, models, values = _read(table.frame, columns)
    target, classes = roles.target, np.arange(len(roles.target.classes))
    labels = Labels.of(roles.y, roles.weight, len(classes))
    if not labels.weight.any():
        raise InputError("Every labelled row has a sample weight of zero.")
    notes = [
        *table.notes,
        *target.notes,
        f"{len(values):,} rows, {len(models):,} models. {target.describe()}",
    ]
    used = {*roles.columns, *(column for own in models.values() for column in own)}
    if ignored := [column for column in table.frame.columns if column not in used]:
        notes.append(f"Left out, as they hold no predictions: {listing(ignored)}.")
    pool, left_out = read_pool(values, labels, classes, model_names(list(models), len(models)))
    if speaks_of_the_first_class(pool, labels):
        raise inverted_error(target)

    metric, links = goal.resolve(labels), _links(roles, pool, _graph(features, roles), notes)
    rescale = may_rescale(metric, calibrate)
    scale, problem = pose(least_scale(pool, labels, metric), metric, "squared", links, rescale)
    selector = Selector(scale, problem, metric, Limits(max_models=max_models), calibrate)
    weighting = selector.choose(selector.grid(LAMS))
    selection = Selection.of(selector, weighting, classes, names=list(models))
    notes += [*left_out, *_blend_notes(selection, list(models), metric)]
    if selector.pairs():
        ours, best = cross_validated_scores(selector, weighting.setting)
        notes.append(
            f"Cross-validated {metric.name}: blend {ours:.5g} ({len(selection.members)} models), "
            f"best single model {best:.5g}."
        )
    if selection.threshold not in (None, 0.5):
        notes.append(f"Predict {target.classes[1]!r} above a probability of {selection.threshold:.4g}.")
    return TableBlend(roles, models, selection, notes)


def _read(frame: pd.DataFrame, columns: dict[str, Any]) -> tuple[Roles, dict[str, list[Any]], np.ndarray]:
    roles = Roles.read(frame, columns)
    others = [name for name in frame.columns if name not in roles.columns]
    try:
        return roles, *read_models(frame, others, roles.target)
    except InputError:
        # A few whole numbers look like classes, until the predictions turn out to lie between them.
        guessed = roles.target.task == "multiclass" and "task" not in columns
        if guessed and all(isinstance(label, int | float) for label in roles.target.classes):
            amounts = _read(frame, {**columns, "task": "regression"})
            if np.nanmax(amounts[2]) > 1:
                return amounts
        raise


def _links(roles: Roles, pool: Predictions, laplacian: Laplacian | None, notes: list[str]) -> RowLinks:
    """Rows on which every model says the same are copies, unless chance explains them. They share a fold."""
    rows, ordered = np.arange(len(roles.y)), roles.time is not None
    copies = None if ordered else find_copies(pool.values[:, pool.usable].reshape(len(rows), -1))
    dealer, fold = Dealer(roles.y, bool(roles.target.classes), 0, roles.group, roles.time, copies), roles.fold
    if fold is None and (ordered or dealer.together is not None):
        fold = dealer.deal(rows, FOLDS)
    if copies is not None and roles.fold is None:
        repeats = len(rows) - len(np.unique(copies))
        notes.append(f"{repeats:,} rows look like copies, so each stays in the same fold as its original.")
    fold = (
        default_folds(len(rows), pool.block_rows) if fold is None else np.unique(fold, return_inverse=True)[1]
    )
    return RowLinks(fold, ordered, dealer.together, laplacian)


def _graph(features: Table | None, roles: Roles) -> Laplacian | None:
    if features is None:
        return None
    if len(features.frame) != len(roles.y):
        raise InputError(f"The features have {len(features.frame):,} rows, not {len(roles.y):,}.")
    # The target is left out, or the graph would be built from labels.
    known = [found for name in roles.columns if (found := match_column(name, list(features.frame.columns)))]
    schema = Schema.infer(features, exclude=known)
    return scaled_laplacian(schema.matrix(features), list(schema.categories))


def _blend_notes(selection: Selection, names: list[str], metric: Metric) -> list[str]:
    """Where the blend is not the weighted mean that its weights suggest."""
    if selection.blend.logarithmic:
        return [f"For {metric.label}, the weights apply to log(1 + prediction)."]
    if not selection.blend.scale:
        return []
    changed = [names[member] for member in selection.members[selection.blend.scale.changed]]
    return [f"Put on the scale of true probabilities before they are weighted: {listing(changed)}."]
