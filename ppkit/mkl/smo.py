"""One SMO routine for both duals: the SVM's margin and the enclosing ball."""

from typing import NamedTuple

import numpy as np

from ppkit.compiled import compiled

_WORKING_SET = 96


class Solution(NamedTuple):
    u: np.ndarray
    value: float  # 2tᵀu − uᵀKu
    offset: float  # the multiplier of the constraint on Σu: for the SVM, its bias
    converged: bool


def maximise(
    K: np.ndarray, target: np.ndarray, signs: np.ndarray, start: np.ndarray, tol: float
) -> Solution:
    """Maximise 2tᵀu − uᵀKu, keeping Σu as at the start and each u on the side of its sign.

    Each round solves a small problem over the worst violators of the optimality conditions, so
    a row of K is read once a round rather than once a pair. K is positive definite on Σu = 0.
    """
    u, slope, n = start.copy(), target.astype(float), len(start)
    _subtract_rows(slope, K, np.arange(n), u)
    half, positive = min(_WORKING_SET // 2, n), signs > 0
    for _ in range(2000 + n):
        free = u != 0
        may_rise = np.where(positive | free, -slope, np.inf)
        may_fall = np.where(~positive | free, slope, np.inf)
        highest, lowest = -may_rise.min(), may_fall.min()
        if converged := bool(highest - lowest <= tol):
            break
        worst = np.unique([np.argpartition(side, half - 1)[:half] for side in (may_rise, may_fall)])
        before = u[worst]
        _exchange(K, worst, u, slope[worst], positive[worst], max(tol / 2, (highest - lowest) / 10))
        _subtract_rows(slope, K, worst, u[worst] - before)
    return Solution(u, float((target + slope) @ u), float(highest + lowest) / 2, converged)


@compiled
def _subtract_rows(slope: np.ndarray, K: np.ndarray, rows: np.ndarray, amounts: np.ndarray) -> None:
    for i in range(len(rows)):
        row, amount = K[rows[i]], amounts[i]
        if amount != 0:
            for j in range(len(row)):
                slope[j] -= amount * row[j]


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
    for _ in range(100 * q):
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
