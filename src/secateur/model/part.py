"""The base of every piece of a model: a frozen dataclass of arrays, plain values, tuples and other parts."""

import hashlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, fields
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, Self, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

# An array's dtypes and its number of axes. An array of any other dtype is converted to the first.
Floats1 = Annotated[np.ndarray, (np.float64,), 1]
Floats2 = Annotated[np.ndarray, (np.float64,), 2]
Floats3 = Annotated[np.ndarray, (np.float64,), 3]
SinglesOrFloats2 = Annotated[np.ndarray, (np.float64, np.float32), 2]
Singles2 = Annotated[np.ndarray, (np.float32,), 2]
Ints1 = Annotated[np.ndarray, (np.int32,), 1]
Ints2 = Annotated[np.ndarray, (np.int32,), 2]
Flags1 = Annotated[np.ndarray, (np.bool_,), 1]

Value = TypeVar("Value")
# Reads a row's (1, cells), and fills in a (1, width) stretch of them.
RowStep = Callable[[np.ndarray, np.ndarray], None]


class prepared(Generic[Value]):
    """A property that is computed once. `functools.cached_property` holds a lock, which a fork may copy."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, _: type | None = None) -> Value:
        if owner is None:
            return self  # type: ignore[return-value]
        value = owner.__dict__[self.compute.__name__] = self.compute(owner)
        return value


@dataclass(frozen=True, eq=False)
class Part:
    """Fields are converted to their annotated types, so compiled code meets only the layouts it expects."""

    def __post_init__(self) -> None:
        kind: Any = type(self)
        for name, hint in _hints(kind).items():
            try:
                object.__setattr__(self, name, _conform(getattr(self, name), hint))
            except (TypeError, ValueError) as error:
                raise ValueError(f"{self.kind}.{name}: {error}") from None

    @property
    def kind(self) -> str:
        """The name in a saved model, such as `trees.Trees`."""
        return f"{type(self).__module__.removeprefix(f'{__package__}.')}.{type(self).__name__}"

    @property
    def contents(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @prepared
    def digest(self) -> bytes:
        """The same for parts with the same contents."""
        return _digest((self.kind, *self.contents.values()))

    def walk(self) -> Iterator["Part"]:
        """This part and all the parts within it."""
        yield self
        for value in self.contents.values():
            for item in value if isinstance(value, tuple) else (value,):
                if isinstance(item, Part):
                    yield from item.walk()

    @property
    def row_key(self) -> Hashable | None:
        """Blocks or shapes of one class with equal keys can be `joined`. None is for those that cannot."""
        return None

    @classmethod
    def joined(cls, parts: list[Self], places: list[np.ndarray]) -> RowStep:
        """One step for each part's columns or scores in turn. `places` are the cells that each reads."""
        raise NotImplementedError

    def require(self, holds: Any, claim: str) -> None:
        """Compiled code follows indices blindly, so a part checks its own before any is used."""
        if not np.all(holds):
            raise ValueError(f"{self.kind} needs {claim}")

    def require_indices(self, indices: np.ndarray, count: int, least: int = 0) -> None:
        inside = not indices.size or (least <= indices.min() and indices.max() < count)
        self.require(inside, f"indices from {least} to {count - 1}")

    def require_shape(self, shape: tuple[int, ...], *arrays: np.ndarray) -> None:
        self.require(all(array.shape == shape for array in arrays), f"arrays of shape {shape}")

    def __getstate__(self) -> dict[str, Any]:
        return self.contents

    def __setstate__(self, contents: dict[str, Any]) -> None:
        # Joblib's memory maps are read-only, and would be compiled for afresh.
        self.__dict__.update(contents)
        Part.__post_init__(self)


def chained(parts: list[Any], name: str, places: list[np.ndarray] | None = None) -> np.ndarray:
    """A field of several parts, end to end. With `places`, it holds columns, which become those cells."""
    arrays = [getattr(part, name) for part in parts]
    if places is not None:
        arrays = [cells[columns].astype(np.int32) for cells, columns in zip(places, arrays, strict=True)]
    return np.concatenate(arrays)


def part_class(kind: str) -> type[Part]:
    """The class of a `kind`. Only this package is searched, so a saved model cannot name other code."""
    module, _, name = kind.partition(".")
    found = None
    if module.isidentifier() and not module.startswith("_"):
        try:
            found = getattr(import_module(f"{__package__}.{module}"), name, None)
        except ModuleNotFoundError as error:
            if error.name != f"{__package__}.{module}":
                raise
    if not (isinstance(found, type) and issubclass(found, Part)):
        raise LookupError(kind)
    return found


@cache
def _hints(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in fields(cls)}


def _conform(value: Any, hint: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if origin is Annotated:
        return _conform_array(np.asarray(value), *arguments[1:])
    if origin in (Union, UnionType):
        (other,) = set(arguments) - {NoneType}
        return None if value is None else _conform(value, other)
    if origin is dict:
        return {
            _conform(key, arguments[0]): _conform(item, arguments[1]) for key, item in dict(value).items()
        }
    if origin in (tuple, list):
        return origin(_conform(item, arguments[0]) for item in value)
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, int | float if hint is float else hint):
        raise TypeError(f"expected {hint.__name__}, not {type(value).__name__}")
    return float(value) if hint is float else value


def _conform_array(array: np.ndarray, dtypes: tuple[type, ...], axes: int) -> np.ndarray:
    if array.ndim != axes:
        raise ValueError(f"expected {axes} axes, not {array.ndim}")
    dtype = next((each for each in dtypes if array.dtype == each), dtypes[0])
    converted = np.require(array, dtype, ["C", "A", "W", "E"])
    if converted.dtype.kind != "f" and converted.dtype != array.dtype and (converted != array).any():
        raise ValueError(f"expected values of type {converted.dtype}")
    return converted


def _digest(value: Any) -> bytes:
    if isinstance(value, Part):
        return value.digest
    if isinstance(value, tuple):
        data = b"".join(map(_digest, value))
    elif isinstance(value, np.ndarray):
        data = f"{value.dtype}{value.shape}".encode() + value.tobytes()
    else:
        data = repr(value).encode()
    return hashlib.sha256(data).digest()
