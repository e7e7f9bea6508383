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
        with warnings.catch_warnings(record=True) as caught:
            write_csv(model.predict_frame(table), sys.stdout, header=not number)
        for note in [*table.notes, *(str(warning.message) for warning in caught)]:
            if note not in said:
                said.add(note)
                print(note, file=sys.stderr)
