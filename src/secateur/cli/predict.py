"""`secateur predict`."""

import sys
import warnings
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from secateur.cli.main import READING, given
from secateur.shipping.batches import BATCH_ROWS, map_batches
from secateur.shipping.model import Model
from secateur.shipping.storage import load
from secateur.tables.reading import read_batches
from secateur.tables.schema import unseen_note
from secateur.tables.table import Table
from secateur.tables.writing import write_csv

Unseen = dict[str, Counter[str]]


def execute(arguments: Namespace) -> None:
    model = open_model(arguments)
    if arguments.threshold is not None:
        model = model.with_threshold(arguments.threshold)

    def predict(table: Table) -> tuple[pd.DataFrame, Unseen]:
        unseen: Unseen = {}
        return model.frame(table, model.outputs(table, unseen), arguments.interval), unseen

    tables = read_batches(arguments.data, rows=BATCH_ROWS, keep_empty=True, **given(arguments, READING))
    all_unseen: Unseen = defaultdict(Counter)
    for number, (frame, unseen) in enumerate(map_batches(model, predict, saying_notes(tables))):
        write_csv(frame, sys.stdout, header=not number)
        for column, counts in unseen.items():
            all_unseen[column] += counts
    for column, counts in all_unseen.items():
        print(unseen_note(column, counts), file=sys.stderr)


def open_model(arguments: Namespace) -> Model:
    """Load `arguments.model`. A class named in `arguments.trust` may be in the working folder."""
    if arguments.trust:
        sys.path.append(str(Path.cwd()))
    with warnings.catch_warnings(record=True) as caught:
        model = load(arguments.model, arguments.trust)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(message, file=sys.stderr)
    return model


def saying_notes(tables: Iterable[Table]) -> Iterator[Table]:
    """Say how the file was read before predicting it, as that may explain an error."""
    said: set[str] = set()
    for table in tables:
        for note in table.notes:
            if note not in said:
                said.add(note)
                print(note, file=sys.stderr)
        yield table
