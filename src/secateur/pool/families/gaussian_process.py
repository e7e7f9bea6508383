"""Ridge regression with a Matérn kernel, whose noise and scale for each column maximise the likelihood."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.optimize import minimize

from secateur.errors import InputError
from secateur.model.columns import Numbers
from secateur.model.features import Features
from secateur.model.kernels import KernelExpansion, kernel_values
from secateur.model.nesting import Fed
from secateur.model.points import DensePoints
from secateur.model.shape import Shape
from secateur.pool.objective import Objective
from secateur.pool.sample import Sample, preprocess, require_dense
from secateur.pool.spec import Recipe

# The likelihood is climbed in so many steps, each on a new sample of so many rows.
STEPS, STEP_ROWS = 15, 400
LEAST_NOISE = 1e-3


@dataclass(frozen=True)
class ProcessSettings:
    """`prior` holds the columns' log scales together."""

    prior: float = 0.5


def fit(recipe: Recipe, sample: Sample) -> Shape:
    settings, X = ProcessSettings(**recipe.params), sample.X
    mean = np.average(sample.targets, axis=0, weights=sample.weight)
    centred = sample.targets - mean
    scales, noise = _climb(X, centred / np.sqrt(centred.var(axis=0).mean()), settings, sample.seed)
    points = X * scales
    gram = kernel_values(_squared_distances(points), "matern", 1.0, 0.0, 0.0)
    objective, coefficients, intercepts = Objective.of(sample, "squared"), [], []
    for variant in recipe.variants:
        factor = _cholesky(gram, variant["noise"] * noise / objective.weight.clip(1e-6))
        dual = cho_solve((factor, True), centred, check_finite=False)
        slope, intercept = _to_log_odds(factor, dual, centred, objective) if sample.classes else (1.0, mean)
        coefficients.append(slope * dual)
        intercepts.append(intercept)
    arrays = DensePoints(points), np.stack(coefficients, axis=1), np.array(intercepts)
    return Fed(_scaling(scales), KernelExpansion(*arrays, "matern", 1.0, link=objective.link))


def encode(recipe: Recipe, sample: Sample) -> tuple[Features, Any]:
    require_dense(recipe, sample)
    return preprocess(recipe, sample)


def _climb(
    X: np.ndarray, targets: np.ndarray, settings: ProcessSettings, seed: int
) -> tuple[np.ndarray, float]:
    """The columns' scales, and the noise as a share of the signal. Adam's rule moves their logarithms."""
    rng = np.random.default_rng(seed)
    logs = np.append(np.full(X.shape[1], -0.5 * np.log(X.var(axis=0).sum() or 1) - 0.7), [0.0, -1.5])
    mean, square = np.zeros((2, len(logs)))
    for step in range(1, STEPS + 1):
        rows = rng.permutation(len(X))[:STEP_ROWS]
        gradient = _likelihood_gradient(X[rows] * np.exp(logs[:-2]), targets[rows], *np.exp(logs[-2:]))
        gradient[:-2] -= settings.prior * (logs[:-2] - logs[:-2].mean())
        mean, square = 0.7 * mean + 0.3 * gradient, 0.9 * square + 0.1 * gradient**2
        rate = 0.35 * (1 - 0.7 * step / STEPS)
        logs += rate * mean / (1 - 0.7**step) / (np.sqrt(square / (1 - 0.9**step)) + 0.3)
    return np.exp(logs[:-2]), float(np.exp(logs[-1] - logs[-2])) + LEAST_NOISE / 10


def _likelihood_gradient(points: np.ndarray, targets: np.ndarray, signal: float, noise: float) -> np.ndarray:
    """By the logs of the scales, signal and noise: tr(W dK) / 2, where W = K^-1 y y' K^-1 - K^-1."""
    distances = np.sqrt(_squared_distances(points))
    fading = signal * np.exp(-distances)
    # `slopes` is -k'(d) / d.
    gram, slopes = fading * (1 + distances), fading
    inverse = lapack.dpotri(_cholesky(gram, noise + LEAST_NOISE * signal), lower=1, overwrite_c=1)[0]
    inverse += np.tril(inverse, -1).T
    dual = inverse @ targets
    pull = dual @ dual.T - targets.shape[1] * inverse
    pairs = pull * slopes
    of_scales = ((pairs @ points) * points).sum(axis=0) - pairs.sum(axis=1) @ points**2
    return np.append(of_scales, [np.vdot(pull, gram) / 2, noise * np.trace(pull) / 2])


def _to_log_odds(
    factor: np.ndarray, dual: np.ndarray, centred: np.ndarray, objective: Objective
) -> tuple[float, np.ndarray]:
    """The slope and intercepts that make the best probabilities of each row's leave-one-out prediction."""
    inverse_factor = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    left_out = (centred - dual / np.einsum("ij,ij->j", inverse_factor, inverse_factor)[:, None]).T
    start = objective.start

    def error(factors: np.ndarray) -> float:
        return objective.error(factors[0] * left_out + factors[1] * start[:, None])

    slope, share = minimize(error, [4.0, 1.0], method="L-BFGS-B", bounds=[(1, 15), (0, 3)]).x
    return float(slope), share * start


def _squared_distances(points: np.ndarray) -> np.ndarray:
    squares, sums = (points**2).sum(axis=1), points @ (-2 * points.T)
    sums += squares
    sums += squares[:, None]
    np.fill_diagonal(sums, 0)
    return np.maximum(sums, 0, out=sums)


def _cholesky(gram: np.ndarray, diagonal: Any) -> np.ndarray:
    """The lower factor of the kernel matrix with this added to its diagonal."""
    matrix = gram.copy()
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor, failed = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)
    if failed:
        raise InputError("The kernel matrix is singular. Raise `noise`.")
    return factor


def _scaling(scales: np.ndarray) -> Features:
    zeros, far = np.zeros(len(scales)), np.full(len(scales), np.inf)
    return Features(
        len(scales), (Numbers(np.arange(len(scales)), zeros, zeros, 1 / scales, -far, zeros, far, zeros),)
    )
