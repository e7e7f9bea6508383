"""Parquet files, and what their metadata say about their columns."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from secateur.tables.frames import arrow_frame
from secateur.tables.table import Table, listing

ROLES = b"secateur.roles"


def read_parquet(stream: pa.NativeFile, rows: int) -> Iterator[Table]:
    from pyarrow import parquet

    # Spark's old timestamps would wrap round in nanoseconds, which end in the year 2262.
    file = parquet.ParquetFile(
        stream, pre_buffer=False, buffer_size=1 << 20, coerce_int96_timestamp_unit="us"
    )
    saved = json.loads((file.schema_arrow.metadata or {}).get(ROLES, b"{}"))
    hints = {role: saved[role] for role in ("targets", "aside", "weight") if role in saved}
    notes = (
        [f"No features, by the data set's description: {listing(hints['aside'])}."]
        if hints.get("aside")
        else []
    )
    counters = _counters(file)
    done = 0
    for batch in file.iter_batches(rows):
        frame = arrow_frame(batch)
        for name, counter in counters.items():
            frame[name] = pd.array(counter[done : done + len(frame)], "Int64")
        frame.attrs = hints
        yield Table(frame, notes=[] if done else notes)
        done += len(frame)


def write_parquet(frame: pd.DataFrame, path: Path, roles: dict[str, Any]) -> None:
    """Write a frame whose `roles` come back among the attributes of a Table."""
    from pyarrow import parquet

    table = pa.Table.from_pandas(frame, preserve_index=False)
    parquet.write_table(table.replace_schema_metadata({ROLES: json.dumps(roles)}), path)


def _counters(file: Any) -> dict[str, range]:
    """pandas stores an index of evenly spaced numbers as its bounds. A named one is a column."""
    schema, counters = file.schema_arrow, {}
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index.get("kind") == "range" and index.get("name") is not None:
            counter = range(index["start"], index["stop"], index["step"])
            # A tool that filters rows can leave the metadata behind.
            if len(counter) == file.metadata.num_rows and str(index["name"]) not in schema.names:
                counters[str(index["name"])] = counter
    return counters
