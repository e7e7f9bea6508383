"""Update rules: Muon for the hidden layers' weights, and Adam for the rest. Both work in place."""

import numpy as np

from secateur.jit import kernel

MOMENTUM, MEMORY = 0.9, 0.98
# x -> a x + b x^3 + c x^5 carries small singular values towards 1 quickly.
POLYNOMIAL, ITERATIONS = (3.4445, -4.775, 2.0315), 3
# A dead unit's momentum fades for ever. It, or its powers in `evened`, would become subnormal numbers, which
# some processors take a hundred times as long over. So it ends at this size, or this share of its matrix.
LEAST_MOMENTUM, LEAST_SHARE = 1e-18, 1e-7


class Adam:
    def __init__(self, values: np.ndarray, rate: float, decay: float) -> None:
        self.values, self.rate, self.decay = values.reshape(-1), rate, decay
        self.mean, self.square, self.steps = np.zeros_like(self.values), np.zeros_like(self.values), 0

    def step(self, gradient: np.ndarray, pace: float) -> None:
        self.steps += 1
        unbiased = (1 - MEMORY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        rate, kept = np.float32(self.rate * pace * unbiased), np.float32(1 - self.decay * pace)
        _adam(self.values, gradient.reshape(-1), self.mean, self.square, rate, kept)


class Muon:
    """Steps along the momentum with its singular values evened out, which learns in far fewer steps."""

    def __init__(self, values: np.ndarray, rate: float, decay: float) -> None:
        self.values, self.rate, self.decay = values, rate, decay
        self.momentum = np.zeros_like(values)

    def step(self, gradient: np.ndarray, pace: float) -> None:
        self.momentum *= MOMENTUM
        self.momentum += gradient
        _zero_below(self.momentum, LEAST_MOMENTUM)
        self.values *= 1 - self.decay * pace
        self.values -= self.rate * pace * evened(gradient + MOMENTUM * self.momentum)


def evened(matrix: np.ndarray) -> np.ndarray:
    """About U V' of the matrix U S V', by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return evened(matrix.T).T
    a, b, c = POLYNOMIAL
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-20))
    _zero_below(matrix, LEAST_SHARE)
    gram = matrix @ matrix.T
    # A closer bound on the largest singular value than the matrix's own norm.
    bound = np.linalg.norm(gram) + np.float32(1e-20)
    matrix /= np.sqrt(bound)
    gram /= bound
    for iteration in range(ITERATIONS):
        if iteration:
            gram = matrix @ matrix.T
        factor = gram @ (c * gram)
        factor += b * gram
        factor.flat[:: len(factor) + 1] += a
        matrix = factor @ matrix
    return matrix


def _zero_below(values: np.ndarray, least: float) -> None:
    values *= np.abs(values) >= least


@kernel
def _adam(
    values: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: float, kept: float
) -> None:
    # The tiny terms keep unused entries from fading into subnormal numbers, which are slow.
    tiny = np.float32(1e-18)
    for i in range(len(values)):
        mean[i] = np.float32(MOMENTUM) * mean[i] + np.float32(1 - MOMENTUM) * gradient[i] + tiny
        square[i] = np.float32(MEMORY) * square[i] + np.float32(1 - MEMORY) * gradient[i] * gradient[i] + tiny
        values[i] = kept * values[i] - rate * mean[i] / np.sqrt(square[i])
