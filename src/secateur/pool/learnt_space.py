"""A linear map of the columns under which near rows have near targets.

It minimises the squared error of a smoother that weights the other rows by exp(-SHARPNESS * distance), as in
neighbourhood components analysis (Goldberger et al. 2004).
"""

import numpy as np

from secateur.model.layers import Layers

# The map has at most so many outputs, and mixes at most so many principal components.
AXES, COMPONENTS = 12, 96
# Each step predicts so many rows from a new sample of so many.
STEPS, QUERIES, POINTS = 100, 192, 2048
SHARPNESS, RATE, MOMENTUM, MEMORY = 4.0, 0.16, 0.85, 0.95


def learnt_space(X: np.ndarray, targets: np.ndarray, seed: int) -> Layers:
    """From finite columns of like scales, and (rows, outputs) targets."""
    rng, centre = np.random.default_rng(seed), X.mean(axis=0)
    variances, directions = (part[..., ::-1][..., :COMPONENTS] for part in np.linalg.eigh(_covariance(X)))
    # Steps are taken in whitened columns, where faint directions are learnt as fast as strong ones.
    softened = variances.clip(0) + 0.01 * variances.mean() + 1e-12
    whitening = directions / np.sqrt(softened)
    whitened, targets = ((X - centre) @ whitening).astype(np.float32), targets.astype(np.float32)

    mixing = np.eye(len(softened), min(AXES, len(softened))) * softened[:, None] ** 0.25
    mixing = 2 * mixing / np.linalg.norm(mixing) + rng.normal(0, 0.02, mixing.shape)
    mean, square = np.zeros_like(mixing), 0.0
    for step in range(1, STEPS + 1):
        rows = rng.choice(len(X), min(POINTS, len(X)), replace=False)
        points = whitened[rows] @ mixing.astype(np.float32)
        gradient = whitened[rows].T @ smoother_gradient(points, targets[rows])
        mean = MOMENTUM * mean + (1 - MOMENTUM) * gradient
        square = MEMORY * square + (1 - MEMORY) * float(np.mean(gradient**2))
        rate = RATE * (1 - 0.9 * step / STEPS) * np.sqrt(np.mean(mixing**2))
        mixing -= rate * mean / np.sqrt(square / (1 - MEMORY**step) + 1e-20)
    weights = whitening @ mixing
    return Layers((weights,), (-centre @ weights,))


def smoother_gradient(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """By the points, of half the squared error of predicting each of the first QUERIES from the others."""
    queries, squares = points[:QUERIES], (points**2).sum(axis=1)
    distances = queries @ (-2 * points.T)
    distances += squares
    distances += squares[:QUERIES, None]
    # A row is not predicted from itself, nor from its copies, which are as near under any map.
    np.copyto(distances, 1e8, where=distances < 1e-5 * (1 + squares[:QUERIES, None]))
    np.sqrt(distances, out=distances)
    # Without a least exponent there would be subnormal numbers, which are slow.
    shares = np.exp(np.maximum(SHARPNESS * (distances.min(axis=1, keepdims=True) - distances), -30))
    shares /= shares.sum(axis=1, keepdims=True)
    predicted = shares @ targets
    errors = predicted - targets[:QUERIES]
    # The error falls by `pull` times a pair's distance for each unit that the pair moves apart.
    pull = np.dot(errors, targets.T)
    pull -= (errors * predicted).sum(axis=1, keepdims=True)
    pull *= shares
    pull /= distances
    apart = points * pull.sum(axis=0)[:, None] - pull.T @ queries
    apart[:QUERIES] += queries * pull.sum(axis=1)[:, None] - pull @ points
    return -SHARPNESS * apart


def _covariance(X: np.ndarray) -> np.ndarray:
    return np.atleast_2d(np.cov(X, rowvar=False, bias=True))
