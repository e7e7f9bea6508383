"""Kernel expansions."""

from itertools import pairwise

import numpy as np

from secateur.export.onnx.graph import Tensor, concatenate
from secateur.export.onnx.points import from_sums
from secateur.export.onnx.translation import translates
from secateur.model.kernels import SMALLEST_EXPONENT, TERMS, KernelExpansion


@translates(KernelExpansion)
def kernel_expansion(part: KernelExpansion, X: Tensor) -> Tensor:
    if not len(part.points):
        return X.each_row(part.intercepts)
    shape = (part.members, part.outputs)
    scores = from_sums(
        part.points, X, TERMS[part.kernel], lambda sums: _scores(part, _gram(part, sums)), shape
    )
    return scores + part.intercepts


def _gram(part: KernelExpansion, sums: Tensor) -> Tensor:
    if part.kernel == "linear":
        return sums
    if part.kernel in ("poly", "sigmoid"):
        inner = sums * part.gamma + part.coef0
        return inner.op("Tanh") if part.kernel == "sigmoid" else inner**part.degree
    exponent = ((sums.op("Sqrt") if part.kernel == "matern" else sums) * -part.gamma).maximum(
        SMALLEST_EXPONENT
    )
    return (1 - exponent) * exponent.op("Exp") if part.kernel == "matern" else exponent.op("Exp")


def _scores(part: KernelExpansion, gram: Tensor) -> Tensor:
    flat, width = part.coefficients.reshape(len(part.points), -1), part.coefficients.shape[2]
    if part.class_starts is None:
        return (gram @ flat).per_row(part.members, width)
    by_class = concatenate(
        gram.part(start, stop) @ flat[start:stop] if stop > start else gram.each_row(np.zeros(flat.shape[1]))
        for start, stop in pairwise([*part.class_starts, len(flat)])
    )
    place = np.arange((width + 1) * flat.shape[1]).reshape(width + 1, part.members, width)
    first, second = np.triu_indices(width + 1, 1)
    return by_class.take(place[first, :, second - 1].T) + by_class.take(place[second, :, first].T)
