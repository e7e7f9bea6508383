"""The small problem inside a Newton step: a quadratic plus an L1 penalty.

Coordinate descent finds the signs quickly but crawls when terms are nearly collinear, as products
are. So it alternates with exact solves on the non-zero weights, through a Cholesky factor U'U that
is updated as weights enter and leave.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf

from secateur.jit import kernel


def minimise(H: np.ndarray, gradient: np.ndarray, start: np.ndarray, lam: float, rtol: float) -> np.ndarray:
    """Return the w that minimises gradient'd + d'Hd / 2 + lam * |w|_1, where d = w - start.

    Stops when the optimality violation has fallen to `rtol` of what it was at the start.
    """
    w, g = start.copy(), gradient.copy()
    enough = rtol * rtol * _violation(H, g, w, lam)
    if _sweeps(H, g, w, lam, enough):
        return w
    U, members = np.empty(H.shape), np.argsort(w == 0, kind="stable")
    size = int(np.count_nonzero(w))
    # LAPACK's lower factor, in its column order, is our upper one.
    factor, failed = dpotrf(_among(H, members[:size]).T, lower=True, clean=False, overwrite_a=True)
    # Where rounding has left H short of positive, the weights enter one at a time instead.
    size = 0 if failed else size
    U[:size, :size] = factor.T[:size, :size]
    _alternate(H, U, members, size, g, w, lam, enough)
    return w


@kernel
def _among(H: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The upper triangle of H among these members."""
    out = np.empty((len(members), len(members)))
    for i in range(len(members)):
        row = H[members[i]]
        for j in range(i, len(members)):
            out[i, j] = row[members[j]]
    return out


@kernel
def _sweeps(H: np.ndarray, g: np.ndarray, w: np.ndarray, lam: float, enough: float) -> bool:
    """Run a few sweeps of coordinate descent, and say whether they were enough."""
    for _ in range(8):
        _sweep(H, g, w, lam)
        if _violation(H, g, w, lam) <= enough:
            return True
    return False


@kernel
def _alternate(
    H: np.ndarray,
    U: np.ndarray,
    members: np.ndarray,
    size: int,
    g: np.ndarray,
    w: np.ndarray,
    lam: float,
    enough: float,
) -> None:
    """U is the factor for the first `size` members."""
    inside = np.zeros(len(w), np.bool_)
    for place in range(size):
        inside[members[place]] = True
    for _ in range(50):
        for place in range(size - 1, -1, -1):
            if w[members[place]] == 0:
                size = _leave(U, members, inside, size, place)
        for j in range(len(w)):
            if w[j] != 0 and not inside[j]:
                size = _enter(H, U, members, inside, size, j)
        size = _solve_signed(H, U, members, inside, size, g, w, lam)
        if _sweeps(H, g, w, lam, enough):
            break


@kernel
def _add(target: np.ndarray, by: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += by * source[i]


@kernel
def _violation(H: np.ndarray, g: np.ndarray, w: np.ndarray, lam: float) -> float:
    total = 0.0
    for j in range(len(w)):
        slope = max(abs(g[j]) - lam, 0.0) if w[j] == 0 else g[j] + (lam if w[j] > 0 else -lam)
        total += slope * slope / H[j, j]
    return total


@kernel
def _sweep(H: np.ndarray, g: np.ndarray, w: np.ndarray, lam: float) -> None:
    for j in range(len(w)):
        pull = w[j] * H[j, j] - g[j]
        new = 0.0 if abs(pull) <= lam else (pull - (lam if pull > 0 else -lam)) / H[j, j]
        if new != w[j]:
            _add(g, new - w[j], H[j])
            w[j] = new


@kernel
def _forward(U: np.ndarray, x: np.ndarray) -> None:
    for i in range(len(x)):
        x[i] /= U[i, i]
        _add(x[i + 1 :], -x[i], U[i, i + 1 :])


@kernel
def _enter(H: np.ndarray, U: np.ndarray, members: np.ndarray, inside: np.ndarray, size: int, j: int) -> int:
    column, rest = np.empty(size), H[j, j]
    for i in range(size):
        column[i] = H[j, members[i]]
    _forward(U, column)
    for i in range(size):
        U[i, size] = column[i]
        rest -= column[i] * column[i]
    # Rounding can leave a dependent term with no curvature of its own, or less than none.
    U[size, size] = np.sqrt(max(abs(rest), 1e-14 * H[j, j]))
    members[size], inside[j] = j, True
    return size + 1


@kernel
def _leave(U: np.ndarray, members: np.ndarray, inside: np.ndarray, size: int, place: int) -> int:
    inside[members[place]] = False
    for i in range(place, size - 1):
        members[i] = members[i + 1]
    for i in range(size):
        row = U[i, max(place, i - 1) : size]
        for c in range(len(row) - 1):
            row[c] = row[c + 1]
    # Without that column U has one diagonal too many; Givens rotations clear it.
    for i in range(place, size - 1):
        upper, lower = U[i, i : size - 1], U[i + 1, i : size - 1]
        length = np.hypot(upper[0], lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for c in range(len(upper)):
            upper[c], lower[c] = cos * upper[c] + sin * lower[c], cos * lower[c] - sin * upper[c]
    return size - 1


@kernel
def _solve_signed(
    H: np.ndarray,
    U: np.ndarray,
    members: np.ndarray,
    inside: np.ndarray,
    size: int,
    g: np.ndarray,
    w: np.ndarray,
    lam: float,
) -> int:
    """Move to the optimum for the present signs, dropping each weight that reaches zero on the way."""
    before, slope = w.copy(), np.empty(len(w))
    for j in range(len(w)):
        slope[j] = g[j] + (lam if w[j] > 0 else -lam)
    while size:
        step = np.empty(size)
        for i in range(size):
            step[i] = -slope[members[i]]
        _forward(U, step)
        for i in range(size - 1, -1, -1):
            row, later, total = U[i, i + 1 :], step[i + 1 :], 0.0
            for c in range(len(later)):
                total += row[c] * later[c]
            step[i] = (step[i] - total) / U[i, i]
        length, blocker = 1.0, -1
        for i in range(size):
            weight = w[members[i]]
            if weight * step[i] <= 0 and abs(weight) < length * abs(step[i]):
                length, blocker = abs(weight / step[i]), i
        for i in range(size):
            w[members[i]] += length * step[i]
            slope[members[i]] *= 1 - length
        if blocker < 0:
            break
        w[members[blocker]] = 0.0
        size = _leave(U, members, inside, size, blocker)
    for j in range(len(w)):
        if w[j] != before[j]:
            _add(g, w[j] - before[j], H[j])
    return size
