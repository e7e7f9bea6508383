"""`secateur predict`."""

import sys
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
    for number, table in enumerate(read_batches(arguments.data, **given(arguments, READING))):
        for note in table.notes:
            print(note, file=sys.stderr)
        write_csv(model.predict_frame(table), sys.stdout, header=not number)
