"""Find the translator of a model's part, in the module here that has the name of the part's own."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from secateur.export.onnx.graph import Tensor
from secateur.model.part import Part

Translator = TypeVar("Translator", bound=Callable[[Any, Tensor], Tensor])
_TRANSLATORS: dict[type[Part], Callable[[Any, Tensor], Tensor]] = {}


class Untranslatable(Exception):
    """A part has no form in ONNX. The message says what the part is."""


def translates(kind: type[Part]) -> Callable[[Translator], Translator]:
    def register(translator: Translator) -> Translator:
        _TRANSLATORS[kind] = translator
        return translator

    return register


def translator_of(kind: type[Part]) -> Callable[[Any, Tensor], Tensor] | None:
    module = f"{__package__}.{kind.__module__.rpartition('.')[2]}"
    if find_spec(module):
        import_module(module)
    return _TRANSLATORS.get(kind)


def translate(part: Part, X: Tensor) -> Tensor:
    """The part applied to X. Equal parts of the same X are written once."""
    if (translator := translator_of(type(part))) is None:
        raise Untranslatable(f"is of the kind {part.kind}")
    key = (part.digest, X.name)
    if key not in X.graph.translated:
        X.graph.translated[key] = translator(part, X)
    return X.graph.translated[key]
