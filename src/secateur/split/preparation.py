"""From a user's files to a data set with folds."""

from pathlib import Path
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.scoring.labels import Labels
from secateur.split import assignment
from secateur.split.assignment import Dealer
from secateur.split.copies import find_copies, ordering_keys, row_keys
from secateur.split.dataset import Dataset
from secateur.split.folds import Folds
from secateur.split.roles import Roles
from secateur.split.settings import SplitSettings
from secateur.tables.predictions import check_members, read_models
from secateur.tables.reading import concatenate, read_table
from secateur.tables.schema import Schema
from secateur.tables.suspects import suspects
from secateur.tables.table import Table, match_column

MIN_ROWS = 10
MAX_FOLDS = 50


def prepare_dataset(
    files: list[Path], test: list[Path], predictions: list[Path], settings: SplitSettings
) -> Dataset:
    tables = [read_table(file, **settings.reading) for file in [*files, *test]]
    table, training_rows = concatenate(tables), sum(len(each.frame) for each in tables[: len(files)])
    default = table.frame.columns[-1] if settings.target_last and "targets" not in table.frame.attrs else None
    given = {**settings.columns, "target": settings.columns["target"] or default}
    roles = Roles.read(table.frame, given, training_rows)
    classes, truth = len(roles.target.classes), roles.y
    if (labelled := np.count_nonzero(~np.isnan(truth) & (roles.weight > 0))) < MIN_ROWS:
        raise InputError(f"Only {labelled} rows have a label and a weight. At least {MIN_ROWS} are needed.")
    schema = Schema.infer(table, exclude=roles.non_features, text=True)
    X = schema.matrix(table)
    # Every later stage takes rows.
    X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
    # In time order, a row that comes again is one that the shipped model will meet again too.
    copies = find_copies(X) if roles.time is None else None
    counted = np.where(roles.weight > 0, truth, np.nan)
    dealer = Dealer(counted, bool(classes), settings.seed, roles.group, roles.time, copies)
    folds = _folds(dealer, roles, settings, np.arange(len(truth)) >= training_rows)
    y = _hide_labels(truth, folds, settings.label_rate, settings.seed)
    external, external_values = _external(predictions, table, roles)

    notes = [f"{len(y):,} rows, {X.shape[1]:,} features. {roles.target.describe()}"]
    if unlabelled := np.count_nonzero(np.isnan(y)):
        notes.append(f"{unlabelled:,} rows have no label. They are unlabelled rows for the graph.")
    notes += _repeat_notes(X, dealer, folds)
    notes += [*table.notes, *roles.notes, *roles.target.notes, *schema.notes]
    notes += suspects(table, schema, truth, matrix=X)
    if external:
        notes.append(
            f"{len(external)} models come from another tool, which trained them on rows that are test rows "
            "here. Scores of ensembles that use them may be a little optimistic."
        )
    return Dataset(
        schema=schema,
        target=roles.target,
        X=X,
        y=y,
        truth=truth,
        weight=roles.weight,
        group=dealer.together,
        keys=ordering_keys(X),
        folds=folds,
        seed=settings.seed,
        ids=roles.ids,
        id_cells=table.frame[roles.ids].astype("str").fillna("").to_numpy(object).astype(str),
        external=external,
        external_values=external_values,
        notes=notes,
    )


def _repeat_notes(X: Any, dealer: Dealer, folds: Folds) -> list[str]:
    keys = row_keys(X)
    repeats = len(keys) - len(np.unique(keys))
    if not repeats or dealer.time is not None:
        return []
    found = f"{repeats:,} of the {len(keys):,} rows repeat the features of an earlier row."
    if dealer.copies is None:
        return [f"{found} That is natural with so few different values, so they count as separate rows."]
    given_away = sum(
        int(np.isin(keys[folds.rows(split.test)], keys[folds.rows(split.train)]).sum())
        for split in folds.outer
    )
    if given_away:
        return [
            f"{found} In the split that was asked for, {given_away:,} test rows have a copy among their "
            "training rows, so the scores may be too good for new rows."
        ]
    return [f"{found} They look like copies, so each stays in the same fold as its original."]


def _folds(dealer: Dealer, roles: Roles, settings: SplitSettings, is_test: np.ndarray) -> Folds:
    if settings.holdout:
        return assignment.holdout(dealer, settings.holdout)
    if is_test.any():
        if np.isnan(dealer.y[is_test]).all():
            raise InputError("The test file has no labels. To predict it, use `secateur predict`.")
        return assignment.given_test(dealer, is_test, settings.folds)
    if roles.fold is None:
        return assignment.cross_validation(dealer, settings.folds)
    count = roles.fold.max() + 1
    if not 2 <= count <= MAX_FOLDS or len(np.unique(roles.fold[~np.isnan(dealer.y)])) < count:
        raise InputError(
            f"The fold column needs 2 to {MAX_FOLDS} values, each on some labelled row. It has {count:,}."
        )
    if (
        roles.group is not None
        and np.unique([roles.group, roles.fold], axis=1).shape[1] > roles.group.max() + 1
    ):
        raise InputError("The fold column puts rows of one group in different folds.")
    return assignment.given_folds(dealer, roles.fold)


def _hide_labels(truth: np.ndarray, folds: Folds, rate: float, seed: int) -> np.ndarray:
    """Keep a share of each block's labels, chosen without looking at them."""
    y, random = truth.copy(), np.random.default_rng(seed)
    for block in np.unique(folds.block):
        rows = random.permutation(np.flatnonzero((folds.block == block) & ~np.isnan(truth)))
        y[rows[max(1, round(rate * len(rows))) :]] = np.nan
    return y


def _external(files: list[Path], table: Table, roles: Roles) -> tuple[dict[str, list[str]], np.ndarray]:
    if not files:
        return {}, np.empty((0, 0, 0))
    frame = read_table(files[0]).frame
    if len(frame) != len(roles.y):
        raise InputError(f"{files[0].name} has {len(frame):,} rows, but the data have {len(roles.y):,}.")
    shared = {name: found for name in roles.columns if (found := match_column(name, list(frame.columns)))}
    agree = all(
        frame[shared[name]].astype("str").equals(table.frame[name].astype("str"))
        for name in roles.ids
        if name in shared
    )
    if roles.target.name in shared:
        agree &= np.array_equal(
            roles.target.encode(frame[shared[roles.target.name]]), roles.y, equal_nan=True
        )
    if not agree:
        raise InputError(
            f"The labels or ids in {files[0].name} differ from the data's. Rows must be in the same order."
        )
    models, values = read_models(frame, [c for c in frame.columns if c not in shared.values()], roles.target)
    labels = Labels.of(roles.y, roles.weight, len(roles.target.classes))
    check_members(values, list(models), roles.target, labels)
    return models, values.transpose(1, 0, 2)
