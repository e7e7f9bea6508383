"""The columns that have a role: target, weights, groups, time and folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from secateur.errors import InputError
from secateur.scoring.weights import check_weights
from secateur.tables.cells import as_text, locate, numbers
from secateur.tables.dates import ordering
from secateur.tables.table import find_column, listing
from secateur.tables.target import Target


@dataclass(frozen=True)
class Roles:
    """`y` is NaN on unlabelled rows. `columns` names every column that has a role, `ids` among them."""

    target: Target
    y: np.ndarray
    weight: np.ndarray
    group: np.ndarray | None
    time: np.ndarray | None
    fold: np.ndarray | None
    ids: list[str]
    columns: list[str]
    non_features: list[str]  # `columns` without the time, which is known for a new row and tells its season
    notes: list[str]

    @classmethod
    def read(cls, frame: pd.DataFrame, given: dict[str, Any], training_rows: int | None = None) -> "Roles":
        """`given` has the fields of the config's `Columns`. The first `training_rows` decide the task."""
        notes: list[str] = []
        given = {
            **given,
            "target": given.get("target") or _own_target(frame, notes),
            "weight": given.get("weight") or frame.attrs.get("weight"),
        }
        names = {
            role: find_column(given[role], frame.columns)
            for role in ("target", "weight", "group", "time", "fold")
            if given.get(role) is not None
        }
        ids = [find_column(name, frame.columns) for name in given.get("id") or []]
        labels = frame[names["target"]]
        if list(names.values()).count(names["target"]) + ids.count(names["target"]) > 1:
            raise InputError(f"The target {names['target']!r} cannot have another role too.")
        target = Target.infer(labels.iloc[:training_rows], given.get("task"))
        if target.classes and training_rows is not None and training_rows < len(frame):
            target = _with_test_classes(target, labels)
        if given.get("positive") is not None:
            target = _with_positive(target, given["positive"])
        weight = check_weights(_weights(frame[names["weight"]]) if "weight" in names else None, len(frame))
        group, fold = (_codes(frame[names[role]]) if role in names else None for role in ("group", "fold"))
        time = ordering(frame[names["time"]]) if "time" in names else None
        non_features = [*(name for role, name in names.items() if role != "time"), *ids]
        if "time" in names and names["time"] not in non_features:
            notes.append(
                f"Column {names['time']!r} orders the folds and is also a feature, for the trend and a "
                "date's season and weekday. To keep it out of the model, name it in the option id too."
            )
        return cls(
            target=target,
            y=target.encode(labels),
            weight=weight,
            group=group,
            time=time,
            fold=fold,
            ids=ids,
            columns=[*names.values(), *ids],
            non_features=non_features,
            notes=notes,
        )


def _own_target(frame: pd.DataFrame, notes: list[str]) -> str:
    """The target where the user names none: the one that the file declares, or else `target`."""
    declared = frame.attrs.get("targets", ["target"])
    if not declared:
        raise InputError(
            f"This data set has no default target. "
            f"Set the option target to one of {listing(frame.columns, 20)}."
        )
    if len(declared) > 1:
        notes.append(f"The default targets are {listing(declared)}. The option target chooses among them.")
    return declared[-1]


def _weights(series: pd.Series) -> np.ndarray:
    weights = numbers(series)
    if (faulty := ~(weights >= 0)).any():
        raise InputError(f"{locate(series, faulty)}, but every row needs a weight of 0 or more.")
    return weights


def _with_test_classes(target: Target, labels: pd.Series) -> Target:
    """A class that only the test rows have still needs a code, to be counted as an error."""
    try:
        target.encode(labels)
    except InputError:
        return Target.infer(labels, "multiclass")
    return target


def _with_positive(target: Target, label: str) -> Target:
    if target.task != "binary":
        raise InputError(f"`positive` is for two classes, but the task is {target.task}.")
    code = target.encode(pd.Series([label], name="positive"))[0]
    return target if code == 1 else replace(target, classes=target.classes[::-1])


def _codes(series: pd.Series) -> np.ndarray:
    """Codes in the values' order, with 2 before 10."""
    text = pd.Series(as_text(series), dtype="str").fillna("")
    if (empty := text == "").any():
        raise InputError(f"{locate(series, empty.to_numpy())}, but it decides the folds.")
    codes, values = pd.factorize(text, sort=True)
    return np.argsort(np.argsort(values.str.len(), kind="stable"))[codes]
