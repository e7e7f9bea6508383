"""`secateur blend`."""

import sys
from argparse import Namespace
from itertools import chain
from pathlib import Path

import numpy as np

from secateur.cli.main import COLUMNS, READING, given
from secateur.errors import InputError
from secateur.scoring.metrics import Goal
from secateur.selection.select import checked_max_models
from secateur.selection.table import TableBlend, blend_table
from secateur.shipping.frame import prediction_frame
from secateur.tables.formats import FORMATS, PACKED
from secateur.tables.reading import read_table
from secateur.tables.writing import write_csv


def execute(arguments: Namespace) -> None:
    output, reading = _output(arguments), given(arguments, READING)
    features = None
    if arguments.features:
        features = read_table(arguments.features, **given(arguments, ("decimal", "day_first", "encoding")))
    blend = blend_table(
        read_table(arguments.data, **reading),
        given(arguments, COLUMNS),
        Goal(arguments.metric or "auto", arguments.miss_cost),
        checked_max_models(arguments.max_models),
        arguments.calibrate,
        features,
    )
    _say(*blend.notes)
    if output:
        _write_blend(blend, arguments, output)
    write_csv([{"model": name, "weight": weight} for name, weight in blend.weights.items()], sys.stdout)


def _write_blend(blend: TableBlend, arguments: Namespace, output: Path) -> None:
    frame = read_table(arguments.test, keep_empty=True, **given(arguments, READING)).frame
    try:
        outputs = blend.predict(frame)
    except InputError as error:
        raise InputError(f"{arguments.test}: {error}") from None
    target, empty = blend.roles.target, np.isnan(outputs[:, 0])
    blended = prediction_frame(frame, blend.roles.ids, outputs, target, blend.selection.decision)
    if empty.any():
        blended["prediction"] = blended["prediction"].astype(object).mask(empty)
        _say(f"{empty.sum():,} rows have no model's prediction, and stay empty.")
    write_csv(blended, output)
    _say(f"Blended predictions: {output}")


def _output(arguments: Namespace) -> Path | None:
    if not arguments.test:
        if arguments.output:
            raise InputError(
                "--output is for the blend of the --test file. The weights go to standard output."
            )
        return None
    test = Path(arguments.test)
    output = Path(arguments.output or test.with_name(f"{_stem(test)}.blend.csv"))
    inputs = filter(None, (arguments.data, arguments.test, arguments.features))
    if output.is_file() and any(output.samefile(path) for path in inputs):
        raise InputError(f"--output would overwrite the input {output}.")
    return output


def _stem(path: Path) -> str:
    """Without the endings that tell the format, so that test.jan.csv and test.feb.csv stay apart."""
    for endings in (PACKED, (".txt", *chain(*FORMATS.values()))):
        path = path.with_suffix("") if path.suffix.lower() in endings else path
    return path.name


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
