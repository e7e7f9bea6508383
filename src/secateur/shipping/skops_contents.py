"""Read the arrays and settings in a skops file, without importing or building any of its classes."""

import json
from functools import cache
from io import BytesIO
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np


def read_contents(data: bytes) -> Any:
    """Each object becomes a namespace of its attributes, whose type has the name of its class."""
    with ZipFile(BytesIO(data)) as archive:
        return _read(json.loads(archive.read("schema.json")), archive)


@cache
def _stand_in(module: str, name: str) -> type:
    return type(name, (SimpleNamespace,), {"__module__": module})


def _read(node: dict[str, Any], archive: ZipFile) -> Any:
    loader, content = node["__loader__"], node.get("content")
    if loader == "JsonNode":
        return json.loads(node["content"])
    if loader == "DictNode":
        return {key: _read(item, archive) for key, item in node["content"].items()}
    if loader in ("ListNode", "TupleNode"):
        return [_read(item, archive) for item in node["content"]]
    if loader == "NdArrayNode":
        return _array(node, archive)
    if loader == "BytearrayNode":
        return archive.read(node["file"])
    if loader == "SparseMatrixNode":
        from scipy import sparse

        matrix = sparse.load_npz(BytesIO(archive.read(node["file"])))
        matrix.check_format()
        return matrix
    holds_attributes = isinstance(content, dict) and content.get("__loader__") == "DictNode"
    attributes = _read(node["content"], archive) if holds_attributes else {}
    return _stand_in(node["__module__"], node["__class__"])(**attributes)


def _array(node: dict[str, Any], archive: ZipFile) -> Any:
    if node["type"] == "numpy":
        return np.load(BytesIO(archive.read(node["file"])), allow_pickle=False)[()]
    items = np.empty(len(node["content"]), object)
    for at, item in enumerate(node["content"]):
        items[at] = _read(item, archive)
    shape = _read(node["shape"], archive)
    return np.array(items.tolist(), object).reshape(shape) if len(shape) > 1 else items
