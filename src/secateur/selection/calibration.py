"""Calibrate a blend by a small regression, shrunk towards doing nothing. `model.blend` has its form."""

from dataclasses import replace

import numpy as np

from secateur.model.blend import Blend, logit
from secateur.model.links import logistic, softmax
from secateur.scoring.labels import Labels

# Ridge penalties, in units of log loss summed over rows.
PENALTIES = {"a": 50.0, "b": 1.0, "g": 5.0, "a_k": 30.0, "b_k": 2.0, "bias": 10.0}
# Just enough to keep the slope finite for a model that makes no mistakes.
PLATT_PENALTY = 0.05
# Some dozens of coefficients need no more than this many rows x outputs, unless that leaves too few rows.
FIT_CELLS, FEWEST_ROWS = 60_000, 1000
# With more classes than this, Newton's steps ignore the curvature between one class's bias and another's.
EXACT_BIASES = 30


def calibrated(blend: Blend, members: np.ndarray, labels: Labels) -> Blend:
    """Fit the correction on (rows, members, outputs) out-of-fold predictions of classes."""
    count, outputs = members.shape[1:]
    rows = _fitting_rows(labels, outputs)
    penalty = np.repeat(list(PENALTIES.values()), [1, 1, 1, count, count, outputs])
    fitted = _newton(_features(blend.weights, members[rows]), labels[rows], penalty)
    return replace(blend, coefficients=fitted[:-outputs].tolist(), bias=fitted[-outputs:].tolist())


def platt(values: np.ndarray, labels: Labels, scores: bool) -> tuple[float, np.ndarray]:
    """The slope and biases of a `MemberScale`, for one model's (rows, outputs) probabilities or `scores`."""
    rows = _fitting_rows(labels, values.shape[1])
    labels, outputs = labels[rows], values.shape[1]
    inputs = values[rows] if scores else logit(values[rows].clip(0, 1), outputs)
    share = labels.weight / labels.weight.sum()
    centre = share @ inputs
    spread = np.sqrt(share @ np.square(inputs - centre).mean(axis=1)) or 1.0
    fitted = _newton((inputs - centre)[None] / spread, labels, np.full(1 + outputs, PLATT_PENALTY))
    slope = float(fitted[0] / spread)
    return slope, fitted[1:] - slope * centre


def _fitting_rows(labels: Labels, outputs: int) -> np.ndarray:
    rows, enough = np.flatnonzero(labels.weight), max(FIT_CELLS // outputs, FEWEST_ROWS)
    return rows if len(rows) <= enough else np.random.default_rng(0).choice(rows, enough, replace=False)


def _features(weights: list[float], members: np.ndarray) -> np.ndarray:
    """(coefficients, rows, outputs): what each coefficient multiplies."""
    outputs = members.shape[2]
    each = np.ascontiguousarray(members.transpose(1, 0, 2), dtype=float).clip(0, 1)
    mean = np.tensordot(weights, each, 1)
    mean_logit = logit(mean, outputs)
    apart = logit(each, outputs) - mean_logit
    common = [mean_logit, mean - 1 / max(outputs, 2), np.tensordot(weights, apart, 1)]
    return np.concatenate([common, apart, each - mean])


def _newton(features: np.ndarray, labels: Labels, penalty: np.ndarray) -> np.ndarray:
    """The coefficients, and then a bias for each output, with the least penalised log loss."""
    count, _, outputs = features.shape
    flat, targets, weight = features.reshape(count, -1), labels.targets, labels.weight[:, None]
    origin = np.eye(1, len(penalty))[0]

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (point[:count] @ flat).reshape(targets.shape) + point[count:]
        p = logistic(scores) if outputs == 1 else softmax(scores)
        return penalty @ (point - origin) ** 2 - labels.weight @ np.log(labels.likelihood(p) + 1e-300), p

    point, (value, p) = origin, evaluate(origin)
    for _ in range(50):
        residuals = weight * (p - targets)
        gradient = np.append(flat @ residuals.ravel(), residuals.sum(axis=0)) + 2 * penalty * (point - origin)
        step = _solve(*_curvature(features, p, weight), 2 * penalty, -gradient)
        if -gradient @ step < 1e-4:
            return point + step
        while (trial := evaluate(point + step))[0] > value and abs(step).max() > 1e-9:
            step /= 2
        point, (value, p) = point + step, trial
    return point


def _curvature(
    features: np.ndarray, p: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The Hessian's blocks: among the coefficients, between them and the biases, and among the biases.

    Where the last is only a diagonal, it bounds the true block from above, so the steps stay safe.
    """
    outputs = p.shape[1]
    if outputs == 1:
        variance = weight * p * (1 - p)
    else:
        variance = weight * p
        features = features - np.einsum("fro,ro->fr", features, p)[:, :, None]
    weighted = features * variance
    own = weighted.reshape(len(features), -1) @ features.reshape(len(features), -1).T
    biases = variance.sum(axis=0)
    return (
        own,
        weighted.sum(axis=1),
        np.diag(biases) - variance.T @ p if 1 < outputs <= EXACT_BIASES else biases,
    )


def _solve(
    own: np.ndarray, cross: np.ndarray, biases: np.ndarray, ridge: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Solve the Newton system by eliminating the biases, which for a diagonal block is linear in them."""
    count = len(own)
    sides = np.column_stack([cross.T, target[count:]])
    if biases.ndim == 1:
        sides /= (biases + ridge[count:])[:, None]
    else:
        sides = np.linalg.solve(biases + np.diag(ridge[count:]), sides)
    reduced = own + np.diag(ridge[:count]) - cross @ sides[:, :count]
    step = np.linalg.solve(reduced, target[:count] - cross @ sides[:, count])
    return np.append(step, sides[:, count] - sides[:, :count] @ step)
