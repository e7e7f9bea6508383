"""Data sets from OpenML, kept as Parquet files that remember their targets.

scikit-learn's client has no timeout, and loses the type of nominal columns whose levels are numbers.
"""

import hashlib
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from secateur import files
from secateur.errors import InputError
from secateur.tables.download import TIMEOUT, request
from secateur.tables.parquet import write_parquet
from secateur.tables.reading import read_table
from secateur.tables.table import Table, find_column

API = "https://www.openml.org/api/v1/json"


def fetch_openml(id: int, folder: str | Path, *, api: str = API, timeout: float = TIMEOUT) -> Path:
    """Return an OpenML data set as a Parquet file in `folder`, with its default targets last."""
    if not re.fullmatch("[0-9]+", str(id)):
        raise InputError(f"An OpenML id is a whole number such as 1489, not {id!r}.")
    path = Path(folder) / f"openml-{id}.parquet"
    if path.is_file():
        return path
    try:
        description = _json(f"{api}/data/{id}", timeout)["data_set_description"]
        features = _json(f"{api}/data/features/{id}", timeout)["data_features"]["feature"]
        table = _table(description, timeout)
        targets = _flagged(table, features, "is_target")
        aside = _flagged(table, features, "is_ignore") + _flagged(table, features, "is_row_identifier")
    except (KeyError, TypeError) as error:
        raise InputError(f"OpenML's description of data set {id} is incomplete: {error}.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"Could not fetch OpenML data set {id}: {error}") from error

    # One of several targets is not known when another is predicted.
    aside += table.frame.attrs.get("aside", []) + (targets if len(targets) > 1 else [])
    roles: dict[str, Any] = {"targets": targets, "aside": list(dict.fromkeys(aside))}
    if "weight" in table.frame.attrs:
        roles["weight"] = table.frame.attrs["weight"]
    order = [name for name in table.frame.columns if name not in targets] + targets
    with files.atomic(path) as scratch:
        write_parquet(table.frame[order], scratch, roles)
    return path


def _json(url: str, timeout: float) -> Any:
    with request(url, timeout) as response:
        return response.json()


def _table(description: dict[str, Any], timeout: float) -> Table:
    with request(description["url"], timeout) as response:
        content = response.content
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != description["md5_checksum"]:
        raise ValueError("the file does not have the checksum in its description. Try again.")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "data.arff"
        path.write_bytes(content)
        return read_table(path)


def _flagged(table: Table, features: list[dict[str, Any]], flag: str) -> list[str]:
    return [find_column(each["name"], table.frame.columns) for each in features if each.get(flag) == "true"]
