"""Find steep candidates from histograms of the residuals, without building any of them.

With h the residuals' sums by bin and D the pieces' heights, the gradients of an axis's pieces are D'h,
and those of all products of two axes' pieces are D'HD. Taking each bin at its mean number makes them
approximate, so those that are proposed get an exact test afterwards.
"""

import numpy as np

from secateur.jit import kernel


@kernel
def histograms(bins: np.ndarray, by: np.ndarray, width: int) -> np.ndarray:
    """Return (axes, width) sums of `by`."""
    out = np.zeros((len(bins), width))
    for axis in range(len(bins)):
        row_bins, sums = bins[axis], out[axis]
        for i in range(len(by)):
            sums[row_bins[i]] += by[i]
    return out


@kernel
def best_groups(sums: np.ndarray, shares: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each category, the mask of the levels whose residuals differ most from the rest's, or 0."""
    masks = np.zeros(len(sums), np.int64)
    for axis in range(len(sums)):
        best = 0.0
        for sign in (-1.0, 1.0):
            mask, total, share = 0, 0.0, 0.0
            for size in range(1, levels[axis] // 2 + 1):
                # The level with the largest mean residual that is not yet in the group joins it.
                pick, most = -1, 0.0
                for level in range(levels[axis]):
                    mean = sign * sums[axis, level] / (shares[axis, level] + 0.1 / levels[axis])
                    if not (mask >> level) & 1 and mean > most:
                        pick, most = level, mean
                if pick < 0:
                    break
                mask, total, share = mask | (1 << pick), total + sums[axis, pick], share + shares[axis, pick]
                gain = total * total / (share * (1 - share) + 1e-9) / (1 + 0.1 * size)
                if gain > best:
                    best, masks[axis] = gain, mask
    return masks


@kernel
def steep_pieces(
    sums: np.ndarray, heights: np.ndarray, shares: np.ndarray, costs: np.ndarray, bins: np.ndarray,
    sizes: np.ndarray, floor: float, each: int,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Return (axes, each) slots of the steepest pieces, and their gradients over their costs, or 0."""
    slots, slopes = np.zeros((len(sums), each), np.int64), np.zeros((len(sums), each))
    for axis in range(len(sums)):
        own, gradient = heights[axis, : bins[axis]], np.zeros(sizes[axis], np.float32)
        for b in range(bins[axis]):
            _add(gradient, np.float32(sums[axis, b]), own[b])
        for turn in range(each):
            best, slope = -1, floor
            for slot in range(sizes[axis]):
                if abs(gradient[slot]) > slope * costs[axis, slot]:
                    best, slope = slot, abs(gradient[slot]) / costs[axis, slot]
            if best < 0:
                break
            slots[axis, turn], slopes[axis, turn] = best, slope
            _add(gradient, -gradient[best], _overlap(own, shares[axis], best, sizes[axis]))
    return slots, slopes


@kernel
def steep_products(
    row_bins: np.ndarray, residual: np.ndarray, pairs: np.ndarray, heights: np.ndarray, shares: np.ndarray,
    bargains: np.ndarray, bins: np.ndarray, sizes: np.ndarray, floor: float, each: int,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Return (pairs, each, 2) slots of the steepest products, and their gradients over their costs, or 0.

    `bargains` holds 1 / cost for each piece.
    """
    slots, slopes = np.zeros((len(pairs), each, 2), np.int64), np.zeros((len(pairs), each))
    width = heights.shape[2]
    sums, half = np.empty(64 * 64, np.float32), np.empty((64, width), np.float32)
    gradient = np.empty((width, width), np.float32)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        for cell in range(64 * bins[a]):
            sums[cell] = 0
        first, second = row_bins[a], row_bins[b]
        for i in range(len(residual)):
            sums[np.uint64(first[i]) * np.uint64(64) + np.uint64(second[i])] += residual[i]
        left, right, count = heights[a, : bins[a]], heights[b, : bins[b]], sizes[b]
        for u in range(bins[a]):
            row = half[u, :count]
            for t in range(count):
                row[t] = 0
            for v in range(bins[b]):
                if sums[64 * u + v] != 0:
                    _add(row, sums[64 * u + v], right[v])
        for s in range(sizes[a]):
            row = gradient[s, :count]
            for t in range(count):
                row[t] = 0
            for u in range(bins[a]):
                if left[u, s] != 0:
                    _add(row, left[u, s], half[u])
        for turn in range(each):
            best_s, best_t, slope = _steepest(gradient, bargains[a, : sizes[a]], bargains[b, :count], floor)
            if best_s < 0:
                break
            slots[pair, turn, 0], slots[pair, turn, 1], slopes[pair, turn] = best_s, best_t, slope
            if turn + 1 < each:
                taken, down = gradient[best_s, best_t], _overlap(left, shares[a], best_s, sizes[a])
                across = _overlap(right, shares[b], best_t, count)
                for s in range(sizes[a]):
                    _add(gradient[s, :count], -taken * down[s], across)
    return slots, slopes


@kernel
def _add(target: np.ndarray, by: np.float32, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += by * source[i]


@kernel
def _steepest(
    gradient: np.ndarray, down: np.ndarray, across: np.ndarray, floor: float
) -> tuple[int, int, float]:
    best_s, best_t, slope = -1, -1, floor
    for s in range(len(down)):
        # Counting vectorises where a running maximum does not, and most rows hold nothing better.
        row, bar, above = gradient[s], np.float32(slope / down[s]), np.int32(0)
        for t in range(len(across)):
            above += np.int32(abs(row[t]) * across[t] > bar)
        if above:
            for t in range(len(across)):
                if abs(row[t]) * across[t] * down[s] > slope:
                    best_s, best_t, slope = s, t, abs(row[t]) * across[t] * down[s]
    return best_s, best_t, slope


@kernel
def _overlap(heights: np.ndarray, shares: np.ndarray, slot: int, size: int) -> np.ndarray:
    """Regress each piece on one of them.

    That is the share of its gradient that they would lose if it joined. Taking it off makes the next
    proposal a different shape, and not a near copy.
    """
    mean, out = 0.0, np.zeros(size, np.float32)
    for b in range(len(heights)):
        mean += shares[b] * heights[b, slot]
    for b in range(len(heights)):
        _add(out, np.float32(shares[b] * (heights[b, slot] - mean)), heights[b])
    variance = out[slot]
    for other in range(size):
        out[other] /= variance
    return out
