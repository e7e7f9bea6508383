"""`secateur predict`."""

import sys
import warnings
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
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
    # One batch is written while the next is predicted.
    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(sys.stdout.flush)
        for number, table in enumerate(read_batches(arguments.data, **given(arguments, READING))):
            with warnings.catch_warnings(record=True) as caught:
                frame = model.predict_frame(table)
            written.result()
            written = writer.submit(write_csv, frame, sys.stdout, header=not number)
            for note in [*table.notes, *(str(warning.message) for warning in caught)]:
                if note not in said:
                    said.add(note)
                    print(note, file=sys.stderr)
        written.result()
