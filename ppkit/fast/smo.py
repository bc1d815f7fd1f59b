"""Sequential minimal optimisation, for both duals: the SVM's margin and the enclosing ball."""

from typing import NamedTuple

import numpy as np

from ppkit.fast import compiled

_WORKING_SET = 96
_CARRIED = 16  # its members that moved most stay for a round, or copies of a document would zigzag
_SWEEPS = 10  # exchanges in a round, for each member of the working set


class Solution(NamedTuple):
    u: np.ndarray
    value: float  # 2tᵀu − uᵀKu
    offset: float  # the multiplier of the constraint on Σu: for the SVM, its bias
    converged: bool


def plain_maximise(
    K: np.ndarray, target: np.ndarray, signs: np.ndarray, start: np.ndarray, tol: float
) -> np.ndarray:
    """Move weight from the u that most wants to fall to the one that most wants to rise."""
    u = start.copy()
    while True:
        slope = target - K @ u
        room_up, room_down = np.where(signs > 0, np.inf, -u), np.where(signs > 0, u, np.inf)
        i = np.where(room_up > 0, slope, -np.inf).argmax()
        j = np.where(room_down > 0, slope, np.inf).argmin()
        if slope[i] - slope[j] <= tol:
            return u
        best = (slope[i] - slope[j]) / (K[i, i] + K[j, j] - 2 * K[i, j])
        u[[i, j]] += np.array([1, -1]) * min(best, room_up[i], room_down[j])


def maximise(
    K: np.ndarray, target: np.ndarray, signs: np.ndarray, start: np.ndarray, tol: float
) -> Solution:
    """Maximise 2tᵀu − uᵀKu, keeping Σu as at the start and each u on the side of its sign.

    Each round solves a small problem over the worst violators of the optimality conditions, so
    a row of K is read once a round rather than once a pair. K is positive definite on Σu = 0.
    """
    u, slope, n = start.copy(), target.astype(float), len(start)
    _subtract_rows(slope, K, np.arange(n), u)
    positive, worst, moves = signs > 0, np.empty(0, int), np.empty(0)
    for _ in range(2000 + n):
        worst, highest, lowest = _violators(u, slope, positive, worst, moves)
        if converged := bool(highest - lowest <= tol):
            break
        before = u[worst]
        _exchange(K, worst, u, slope[worst], positive[worst], max(tol / 2, (highest - lowest) / 10))
        moves = u[worst] - before
        _subtract_rows(slope, K, worst, moves)
    return Solution(u, float((target + slope) @ u), float(highest + lowest) / 2, converged)


@compiled
def _violators(
    u: np.ndarray, slope: np.ndarray, positive: np.ndarray, last: np.ndarray, moves: np.ndarray
) -> tuple:
    """Those that most want to rise and to fall, or moved most; and the two steepest slopes."""
    half, chosen = _WORKING_SET // 2, np.zeros(len(u), np.bool_)
    wishes, rows = np.full((2, half), -np.inf), np.zeros((2, half), np.int64)
    for side, sign in enumerate((1.0, -1.0)):
        top, top_rows = wishes[side], rows[side]
        for i in range(len(u)):
            if sign * slope[i] > top[-1] and (u[i] != 0 or positive[i] == (sign > 0)):
                place = half - 1
                while place and top[place - 1] < sign * slope[i]:  # keep them sorted
                    top[place], top_rows[place] = top[place - 1], top_rows[place - 1]
                    place -= 1
                top[place], top_rows[place] = sign * slope[i], i
        for i in top_rows:
            chosen[i] = True
    sizes = np.abs(moves)
    for _ in range(min(_CARRIED, len(last))):
        most = sizes.argmax()
        chosen[last[most]], sizes[most] = True, -1
    return np.nonzero(chosen)[0], wishes[0, 0], -wishes[1, 0]


@compiled
def _subtract_rows(slope: np.ndarray, K: np.ndarray, rows: np.ndarray, amounts: np.ndarray) -> None:
    """slope −= Σ amounts[i] · K[rows[i]], four rows at a time to keep the memory busy."""
    held, scales, count = np.zeros(4, np.int64), np.zeros(4), 0
    for i in range(len(rows)):
        if amounts[i] != 0:
            held[count], scales[count] = rows[i], amounts[i]
            count += 1
        if count == 4 or i == len(rows) - 1:
            a, b, c, d = K[held[0]], K[held[1]], K[held[2]], K[held[3]]
            p, q, r, s = scales[0], scales[1], scales[2], scales[3]
            for j in range(len(slope)):
                slope[j] -= (p * a[j] + q * b[j]) + (r * c[j] + s * d[j])
            scales[:], count = 0, 0


@compiled
def _exchange(
    K: np.ndarray,
    rows: np.ndarray,
    u: np.ndarray,
    slope: np.ndarray,
    positive: np.ndarray,
    tol: float,
) -> None:
    """Move weight between pairs of `rows`, chosen by second-order gain as in LIBSVM."""
    q = len(rows)
    block, diagonal, w = np.empty((q, q)), np.empty(q), np.empty(q)
    for a in range(q):
        for b in range(a + 1):
            block[a, b] = block[b, a] = K[rows[a], rows[b]]
        diagonal[a], w[a] = block[a, a], u[rows[a]]
    for _ in range(_SWEEPS * q):
        i, highest = 0, -np.inf
        for a in range(q):
            if slope[a] > highest and (positive[a] or w[a] != 0):
                i, highest = a, slope[a]
        j, best, step = -1, 0.0, 0.0
        for a in range(q):
            gap = highest - slope[a]
            if gap > tol and (not positive[a] or w[a] != 0):
                curvature = max(diagonal[i] + diagonal[a] - 2 * block[i, a], 1e-12)
                if gap * gap > best * curvature:
                    j, best, step = a, gap * gap / curvature, gap / curvature
        if j < 0:
            break
        step = min(step, np.inf if positive[i] else -w[i], w[j] if positive[j] else np.inf)
        w[i] += step
        w[j] -= step
        for a in range(q):
            slope[a] -= step * (block[i, a] - block[j, a])
    for a in range(q):
        u[rows[a]] = w[a]
