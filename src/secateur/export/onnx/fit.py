"""Fitted members, from the schema's matrix to (rows, members, outputs)."""

import numpy as np

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.links import exponential
from secateur.export.onnx.shape import predictions
from secateur.export.onnx.translation import translate, translates
from secateur.model.fit import Fit, MeanFit


@translates(Fit)
def fit(part: Fit, X: Tensor) -> Tensor:
    values = predictions(part.shape, translate(part.features, X))
    if not part.classes:
        values = values * part.spread + part.centre
        return exponential(values) - 1 if part.log_target else values
    if len(part.present) == part.classes:
        return values
    if len(part.present) == 2:
        values = concatenate([1 - values, values], 2)
    return values @ np.eye(part.classes)[list(part.present), 1 if part.classes == 2 else 0 :]


@translates(MeanFit)
def mean_fit(part: MeanFit, X: Tensor) -> Tensor:
    first, *others = (translate(each, X) for each in part.fits)
    return first.op("Sum", *others) / len(part.fits)
