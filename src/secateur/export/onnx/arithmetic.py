"""Sums, products and ratios of two columns."""

import numpy as np

from secateur.export.onnx.graph import Tensor
from secateur.export.onnx.translation import translates
from secateur.model.arithmetic import PRODUCT, SUM, Arithmetic


@translates(Arithmetic)
def arithmetic(part: Arithmetic, X: Tensor) -> Tensor:
    a, b = X.take(part.left), X.take(part.right) * part.factor
    is_sum, is_product = (X.graph.constant(part.operation == kind) for kind in (SUM, PRODUCT))
    value = is_sum.where(a + b, is_product.where(a * b, a / b))
    return (value.op("Abs") < np.inf).where(value, np.nan)
