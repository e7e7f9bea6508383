"""`secateur predict`."""

import sys
import warnings
from argparse import Namespace
from pathlib import Path

from secateur.cli.main import READING, given
from secateur.shipping.storage import load
from secateur.tables.reading import read_batches
from secateur.tables.writing import write_csv


def execute(arguments: Namespace) -> None:
    if arguments.trust:
        sys.path.append(str(Path.cwd()))
    model = load(arguments.model, arguments.trust)
    said: set[str] = set()
    for number, table in enumerate(read_batches(arguments.data, **given(arguments, READING))):
        # Said first, as how the file was read may explain an error in predicting it.
        _say_once(table.notes, said)
        with warnings.catch_warnings(record=True) as caught:
            write_csv(model.predict_frame(table), sys.stdout, header=not number)
        _say_once([str(warning.message) for warning in caught], said)


def _say_once(notes: list[str], said: set[str]) -> None:
    for note in notes:
        if note not in said:
            said.add(note)
            print(note, file=sys.stderr)
