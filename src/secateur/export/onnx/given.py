"""Estimators that stay objects cannot be exported."""

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.translation import Untranslatable, translates
from secateur.model.given import Foreign


@translates(Foreign)
def foreign(part: Foreign, X: Tensor) -> Tensor:
    raise Untranslatable(f"is a {type(part.estimator).__name__}, which runs only in Python")
