"""`secateur blend`."""

import sys
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from secateur.cli.main import COLUMNS, READING, given
from secateur.errors import InputError
from secateur.selection.select import make_selector
from secateur.selection.selector import FOLDS, LAMS
from secateur.selection.validation import best_single_held_out
from secateur.shipping.frame import prediction_frame
from secateur.split.assignment import Dealer
from secateur.split.roles import Roles
from secateur.tables.predictions import check_probabilities, model_values, read_models
from secateur.tables.reading import read_table
from secateur.tables.table import listing, match_column
from secateur.tables.writing import write_csv


def execute(arguments: Namespace) -> None:
    table = read_table(arguments.data, **given(arguments, READING))
    roles, models, values = _read(table.frame, {"target": "target", **given(arguments, COLUMNS)})
    names, target, classes = list(models), roles.target, len(roles.target.classes)
    _say(*table.notes, *target.notes, f"{len(values):,} rows, {len(names):,} models. {target.describe()}")
    check_probabilities(values, names, target)
    if (gaps := np.isnan(values).any(axis=(0, 2))).any():
        _say(f"Left out for missing predictions: {listing(np.array(names)[gaps].tolist())}.")

    dealer = Dealer(roles.y, bool(classes), 0, roles.group, roles.time)
    folds = roles.fold
    if folds is None and (roles.group is not None or roles.time is not None):
        folds = dealer.deal(np.arange(len(values)), FOLDS)
    with warnings.catch_warnings(action="ignore"):
        selector, _ = make_selector(
            values, roles.y, None, "squared", _graph(arguments, roles), arguments.max_models, roles.weight,
            True, metric=arguments.metric or "auto", miss_cost=arguments.miss_cost,
            calibrate=arguments.calibrate, folds=folds, ordered=roles.time is not None,
            task=target.task, classes=list(range(classes)) or None,
        )  # fmt: skip
    ensemble, labels, metric = selector.choose(selector.grid(LAMS)), selector.problem.labels, selector.metric
    members, decision = ensemble.members, ensemble.decision
    if selector.pairs():
        rows, blended = selector.validate(ensemble.setting)
        ours, best = (metric.score(labels[rows], held) for held in (blended, best_single_held_out(selector)))
        _say(
            f"Cross-validated {metric.name}: blend {ours:.5g} ({len(members)} models), "
            f"best single model {best:.5g}."
        )
    if classes == 2 and decision.threshold != 0.5:
        _say(f"Predict {target.classes[1]!r} above a probability of {decision.threshold:.4g}.")

    if arguments.test:
        frame = read_table(arguments.test, **given(arguments, READING)).frame
        chosen = {names[member]: models[names[member]] for member in members}
        new = model_values(frame, chosen, target)
        check_probabilities(new, list(chosen), target)
        if np.isnan(new).any():
            raise InputError(f"{arguments.test} has missing predictions for a selected model.")
        output = _output(arguments)
        write_csv(prediction_frame(frame, roles.ids, ensemble.blend(new), target, decision), output)
        _say(f"Blended predictions: {output}")
    ranked = sorted(members, key=lambda member: -ensemble.weights[member])
    write_csv([{"model": names[member], "weight": ensemble.weights[member]} for member in ranked], sys.stdout)


def _read(frame: Any, columns: dict[str, Any]) -> tuple[Roles, dict[str, list[Any]], np.ndarray]:
    roles = Roles.read(frame, columns)
    try:
        return roles, *read_models(
            frame, [name for name in frame.columns if name not in roles.columns], roles.target
        )
    except InputError:
        # A few whole numbers look like classes, until the predictions turn out to lie between them.
        guessed = roles.target.task == "multiclass" and "task" not in columns
        if guessed and all(isinstance(label, int | float) for label in roles.target.classes):
            amounts = _read(frame, {**columns, "task": "regression"})
            if np.nanmax(amounts[2]) > 1:
                return amounts
        raise


def _graph(arguments: Namespace, roles: Roles) -> Any:
    if not arguments.features:
        return None
    from secateur.graph.splits import scaled_laplacian
    from secateur.tables.columns import Schema

    table = read_table(arguments.features, **given(arguments, ("decimal", "day_first")))
    if len(table.frame) != len(roles.y):
        raise InputError(f"{arguments.features} has {len(table.frame):,} rows, not {len(roles.y):,}.")
    # The target is left out, or the graph would be built from labels.
    known = [found for name in roles.columns if (found := match_column(name, list(table.frame.columns)))]
    schema = Schema.infer(table, exclude=known)
    return scaled_laplacian(schema.matrix(table), list(schema.categories))


def _output(arguments: Namespace) -> Path:
    test = Path(arguments.test)
    output = Path(arguments.output or test.with_name(f"{test.name.partition('.')[0]}.blend.csv"))
    inputs = filter(None, (arguments.data, arguments.test, arguments.features))
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"--output would overwrite the input {output}.")
    return output


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
