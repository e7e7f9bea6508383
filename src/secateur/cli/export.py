"""`secateur export`."""

import sys
from argparse import Namespace
from pathlib import Path

from secateur.cli.predict import open_model
from secateur.errors import InputError
from secateur.files import atomic
from secateur.shipping.model import Model
from secateur.tables.table import listing


def execute(arguments: Namespace) -> None:
    {"onnx": _write_onnx, "sql": _write_sql}[arguments.to](open_model(arguments), arguments)


def _write_sql(model: Model, arguments: Namespace) -> None:
    from secateur.export.sql.writing import to_sql

    if arguments.table is None:
        raise InputError("Name the table to read, as in --table customers.")
    text = (to_sql(model, arguments.table, arguments.dialect) + "\n").encode()
    if arguments.output is None:
        sys.stdout.buffer.write(text)
        return
    with atomic(Path(arguments.output)) as scratch:
        scratch.write_bytes(text)


def _write_onnx(model: Model, arguments: Namespace) -> None:
    from secateur.export.onnx.writing import input_names, to_onnx

    if arguments.output is None:
        raise InputError("Name the file to write, as in --output model.onnx.")
    data = to_onnx(model)
    with atomic(Path(arguments.output)) as scratch:
        scratch.write_bytes(data)
    columns = [column.name for column in model.schema.columns]
    for column, name in zip(columns, input_names(columns), strict=True):
        if name != column:
            print(
                f"ONNX cannot have an input named {column!r}, so that column's is {name!r}.", file=sys.stderr
            )
    if model.training_rows:
        print(
            f"The file holds rows of the training table, in {listing(model.training_rows)}.", file=sys.stderr
        )
