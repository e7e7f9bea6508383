"""Read Universal Binary JSON, as XGBoost writes it. Typed arrays become NumPy's."""

from io import BytesIO
from struct import Struct
from typing import Any

import numpy as np

_FORMATS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q", b"d": ">f", b"D": ">d"}
_NUMBERS = {marker: Struct(layout) for marker, layout in _FORMATS.items()}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def read_ubjson(data: bytes | bytearray) -> Any:
    stream = BytesIO(data)
    return _value(stream, stream.read(1))


def _value(stream: BytesIO, marker: bytes) -> Any:
    if marker == b"{":
        entries = {}
        while (marker := stream.read(1)) != b"}":
            key = stream.read(_number(stream, marker)).decode()
            entries[key] = _value(stream, stream.read(1))
        return entries
    if marker == b"[":
        return _array(stream)
    if marker == b"S":
        return stream.read(_number(stream, stream.read(1))).decode()
    return _CONSTANTS[marker] if marker in _CONSTANTS else _number(stream, marker)


def _number(stream: BytesIO, marker: bytes) -> Any:
    layout = _NUMBERS[marker]
    return layout.unpack(stream.read(layout.size))[0]


def _array(stream: BytesIO) -> Any:
    marker = stream.read(1)
    if marker == b"$":
        dtype = np.dtype(_FORMATS[stream.read(2)[:1]])
        return np.frombuffer(stream.read(dtype.itemsize * _number(stream, stream.read(1))), dtype)
    if marker == b"#":
        return [_value(stream, stream.read(1)) for _ in range(_number(stream, stream.read(1)))]
    items = []
    while marker != b"]":
        items.append(_value(stream, marker))
        marker = stream.read(1)
    return items
