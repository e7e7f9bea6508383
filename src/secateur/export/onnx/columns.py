"""The plainest blocks."""

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.translation import translates
from secateur.model.columns import Copies, Gaps, Levels, Numbers


@translates(Copies)
def copies(part: Copies, X: Tensor) -> Tensor:
    return X.take(part.columns)


@translates(Numbers)
def numbers(part: Numbers, X: Tensor) -> Tensor:
    x = X.take(part.columns)
    x = (x < part.floor).where(part.low, (x > part.ceiling).where(part.high, x))
    return (x.op("IsNaN").where(part.fill, x) - part.centre) / part.scale


@translates(Gaps)
def gaps(part: Gaps, X: Tensor) -> Tensor:
    return X.take(part.columns).op("IsNaN").doubles()


@translates(Levels)
def levels(part: Levels, X: Tensor) -> Tensor:
    return X.take(part.columns).equals(part.codes).doubles()
