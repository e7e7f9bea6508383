"""`secateur explain`."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator

import pandas as pd

from secateur.cli.main import READING, given
from secateur.cli.predict import open_model, saying_notes
from secateur.errors import InputError
from secateur.shipping.batches import BATCH_ROWS, map_in_order
from secateur.shipping.explanations import Reasons
from secateur.shipping.model import Model
from secateur.tables.reading import read_batches, read_table
from secateur.tables.table import find_column
from secateur.tables.writing import write_csv


def execute(arguments: Namespace) -> None:
    model = open_model(arguments)
    with warnings.catch_warnings(record=True) as caught:
        for number, frame in enumerate(_frames(model, arguments)):
            write_csv(frame, sys.stdout, header=not number)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(message, file=sys.stderr)


def _frames(model: Model, arguments: Namespace) -> Iterator[pd.DataFrame]:
    reading = given(arguments, READING)
    goal = given(arguments, ("metric", "miss_cost"))
    if goal and not arguments.importance:
        raise InputError("--metric and --miss-cost are for --importance.")
    if arguments.importance or arguments.effects:
        (table,) = saying_notes([read_table(arguments.data, **reading)])
        if arguments.effects:
            yield model.effects(table)
        else:
            labels = table.frame[find_column(model.target.name, table.frame.columns)]
            yield model.importance(table, labels, **goal)
        return
    background = read_table(arguments.background, **reading) if arguments.background else None
    for table in saying_notes(read_batches(arguments.data, rows=BATCH_ROWS, keep_empty=True, **reading)):
        reasons = Reasons.of(model, table, background, ids=True)
        yield from map_in_order(model, reasons.frame, reasons.parts())
