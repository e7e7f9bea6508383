"""A formula's products."""

import numpy as np

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.translation import translates
from secateur.model.products import Products


@translates(Products)
def products(part: Products, X: Tensor) -> Tensor:
    if not len(part.terms):
        return X.each_row(part.intercepts[None])
    z = (X.take(part.used) - part.centre[part.used]) / part.scale[part.used]
    z = concatenate([z, X.each_row(np.ones(1))])
    values = z.take(part.factors[0])
    for factor in part.factors[1:]:
        values = values * z.take(factor)
    return (values @ part.coefficients.T + part.intercepts).with_axis(1)
