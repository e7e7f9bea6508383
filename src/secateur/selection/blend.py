"""How the selected members' predictions become one, and the calibration of that blend.

The weighted mean m is corrected on the scale of log odds by a small regression, shrunk towards doing nothing:

    z = a logit(m) + b (m - 1 / classes) + sum_k (g w_k + a_k) d_k + sum_k b_k (p_k - m) + bias

with d_k = logit(p_k) - logit(m). At a = g = 1 and the rest 0, that is the weighted mean of the log odds.
"""

from dataclasses import dataclass, replace

import numpy as np

from secateur.scoring.labels import Labels

# Probabilities are kept this far from 0 and 1 before their logs are taken. Saved models rely on it.
FLOOR = 1e-5
# Ridge penalties, in units of log loss summed over rows.
PENALTIES = {"a": 50.0, "b": 1.0, "g": 5.0, "a_k": 30.0, "b_k": 2.0, "bias": 10.0}
# Some dozens of coefficients need no more than this many rows x outputs.
FIT_CELLS = 60_000
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Blend:
    """`votes` reduces each member to its most likely class first. `coefficients` are the calibration's."""

    weights: list[float]
    votes: bool = False
    coefficients: list[float] | None = None
    bias: list[float] | None = None

    def __call__(self, members: np.ndarray) -> np.ndarray:
        """From (rows, members, outputs) to (rows, outputs)."""
        if self.votes:
            members = hard_votes(members)
        if self.coefficients is None:
            return np.einsum("rmo,m->ro", members, self.weights)
        blended = np.empty((len(members), members.shape[2]))
        for start in range(0, len(members), BLOCK_ROWS):
            scores = np.tensordot(self.coefficients, self._features(members[start : start + BLOCK_ROWS]), 1)
            blended[start : start + BLOCK_ROWS] = _probabilities(scores + self.bias)
        return blended

    def calibrated(self, members: np.ndarray, labels: Labels) -> "Blend":
        """Fit the correction by Newton's method, on out-of-fold predictions of classes."""
        rows = np.flatnonzero(labels.weight)
        if len(rows) * members.shape[2] > FIT_CELLS:
            rows = np.random.default_rng(0).choice(rows, FIT_CELLS // members.shape[2], replace=False)
        labels, features = labels[rows], self._features(members[rows])
        count, outputs = len(self.weights), members.shape[2]
        biases = np.broadcast_to(np.eye(outputs)[:, None], (outputs, len(rows), outputs))
        penalty = np.repeat(list(PENALTIES.values()), [1, 1, 1, count, count, outputs])
        fitted = _newton(np.concatenate([features, biases]), labels, penalty)
        return replace(self, coefficients=fitted[:-outputs].tolist(), bias=fitted[-outputs:].tolist())

    def _features(self, members: np.ndarray) -> np.ndarray:
        """(features, rows, outputs)."""
        each = np.ascontiguousarray(members.transpose(1, 0, 2), dtype=float).clip(0, 1)
        mean = np.tensordot(self.weights, each, 1)
        logit = _link(mean)
        apart = _link(each) - logit
        common = [logit, mean - 1 / max(mean.shape[1], 2), np.tensordot(self.weights, apart, 1)]
        return np.concatenate([common, apart, each - mean])


def hard_votes(probabilities: np.ndarray) -> np.ndarray:
    if probabilities.shape[-1] == 1:
        return (probabilities > 0.5).astype(float)
    return np.eye(probabilities.shape[-1])[probabilities.argmax(axis=-1)]


def _link(p: np.ndarray) -> np.ndarray:
    return np.log((p + FLOOR) / (1 + FLOOR - p) if p.shape[-1] == 1 else p + FLOOR)


def _probabilities(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] == 1:
        return 0.5 + 0.5 * np.tanh(scores / 2)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _newton(features: np.ndarray, labels: Labels, penalty: np.ndarray) -> np.ndarray:
    flat, targets, weight = features.reshape(len(features), -1), labels.targets, labels.weight[:, None]
    origin = np.eye(1, len(features))[0]

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        p = _probabilities((point @ flat).reshape(targets.shape))
        return penalty @ (point - origin) ** 2 - labels.weight @ np.log(labels.likelihood(p) + 1e-300), p

    point, (value, p) = origin, evaluate(origin)
    for _ in range(50):
        gradient = flat @ (weight * (p - targets)).ravel() + 2 * penalty * (point - origin)
        if p.shape[1] == 1:
            root = flat * np.sqrt(weight * p * (1 - p)).ravel()
        else:
            centred = features - np.einsum("fro,ro->fr", features, p)[:, :, None]
            root = (centred * np.sqrt(weight * p)).reshape(flat.shape)
        step = np.linalg.solve(root @ root.T + np.diag(2 * penalty), -gradient)
        if -gradient @ step < 1e-4:
            return point + step
        while (trial := evaluate(point + step))[0] > value and abs(step).max() > 1e-9:
            step /= 2
        point, (value, p) = point + step, trial
    return point
