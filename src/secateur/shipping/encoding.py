"""A model's parts as JSON, with their arrays and any library objects in files beside it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import numpy as np

from secateur.errors import InputError
from secateur.model.part import Part, part_class

# A model with no more numbers than this, such as a formula, is wholly in its manifest.
INLINE_NUMBERS = 50_000
DTYPES = (
    "float64",
    "float32",
    "int64",
    "int32",
    "int16",
    "int8",
    "uint64",
    "uint32",
    "uint16",
    "uint8",
    "bool",
)


def encode(value: Any) -> tuple[Any, dict[str, bytes]]:
    """The JSON for parts in any plain container, and the files that it refers to, named by their content."""
    encoder = _Encoder()
    encoded = encoder.encode(value)
    arrays = {key: array for key, (array, _) in encoder.arrays.items()}
    if sum(array.size for array in arrays.values()) <= INLINE_NUMBERS:
        for array, entry in encoder.arrays.values():
            numbers = (array.astype(int) if array.dtype == bool else array).ravel().tolist()
            entry |= {
                "dtype": array.dtype.name,
                "shape": list(array.shape),
                "values": " ".join(map(str, numbers)),
            }
    else:
        archive = BytesIO()
        np.savez(archive, allow_pickle=False, **arrays)
        name = encoder.add_file("arrays", "npz", archive.getvalue())
        for key, (_, entry) in encoder.arrays.items():
            entry |= {"file": name, "key": key}
    return encoded, encoder.files


@dataclass
class _Encoder:
    """Each array's entry is filled in at the end, when it is known where they all go."""

    arrays: dict[str, tuple[np.ndarray, dict[str, Any]]] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    def encode(self, value: Any) -> Any:
        if isinstance(value, Part):
            fields = {name: self.encode(item) for name, item in value.contents.items()}
            return {"part": value.kind, "fields": fields}
        if isinstance(value, np.ndarray):
            entry: dict[str, Any] = {}
            self.arrays[str(len(self.arrays))] = (value, entry)
            return {"array": entry}
        if type(value) is dict:
            return {"entries": {key: self.encode(item) for key, item in value.items()}}
        if type(value) in (list, tuple):
            return [self.encode(item) for item in value]
        if value is None or isinstance(value, str | int | float):
            return value
        from secateur.shipping import trust

        return {"object": self.add_file("estimator", "skops", trust.dumps(value))}

    def add_file(self, stem: str, suffix: str, data: bytes) -> str:
        name = f"{stem}-{hashlib.sha256(data).hexdigest()[:16]}.{suffix}"
        self.files[name] = data
        return name


@dataclass(frozen=True)
class Decoder:
    """Undoes `encode`. `versions` are those of the libraries that the model was saved with."""

    files: Mapping[str, bytes]
    trusted: Collection[str]
    versions: Mapping[str, str]
    _archives: dict[str, Any] = field(default_factory=dict)

    def decode(self, saved: Any) -> Any:
        if isinstance(saved, list):
            return [self.decode(item) for item in saved]
        if not isinstance(saved, dict):
            return saved
        if "array" in saved:
            return self._array(saved["array"])
        if "entries" in saved:
            return {key: self.decode(item) for key, item in saved["entries"].items()}
        if "object" in saved:
            from secateur.shipping import trust

            return trust.loads(self.files[saved["object"]], self.trusted, self.versions)
        try:
            kind = part_class(saved["part"])
        except LookupError:
            raise InputError(
                f"The model has a part, {saved['part']!r}, that is unknown here. Upgrade Secateur."
            ) from None
        return kind(**{name: self.decode(item) for name, item in saved["fields"].items()})

    def _array(self, entry: dict[str, Any]) -> np.ndarray:
        if "file" in entry:
            name = entry["file"]
            if name not in self._archives:
                self._archives[name] = np.load(BytesIO(self.files[name]), allow_pickle=False)
            return self._archives[name][entry["key"]]
        if entry["dtype"] not in DTYPES:
            raise ValueError(f"an array has the type {entry['dtype']!r}")
        numbers = map(float if entry["dtype"].startswith("float") else int, entry["values"].split())
        return np.array(list(numbers), entry["dtype"]).reshape(entry["shape"])
