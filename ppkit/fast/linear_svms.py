"""GMKL's SVMs for linear kernels alone, with no n × n matrix (Hsieh and others, 2008).

This is LIBLINEAR's method, with what it lacks: float32, a scale for each column, and warm starts.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from ppkit.fast import compiled, raw_arrays

_CLEAR = 0.1  # a document this far beyond its margin is skipped until the last check
_MOST_PASSES = 300


def linear_svms(
    X: sparse.csr_matrix,
    signs: np.ndarray,
    C: np.ndarray,
    scales: np.ndarray,
    duals: np.ndarray,
    tol: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases of a squared-hinge SVM for each row of signs, on k = Σ scaleⱼxⱼx′ⱼ + 1.

    X is CSR in float32. C has a value for each document, and one whose C is 0 is left out.
    `duals` holds the α to start from, and is improved in place. `tol` bounds the violations
    of the optimality conditions, as a root mean square over the support vectors.
    """
    rows = np.flatnonzero(C)
    scales, softness = scales.astype(np.float32), 1 / np.maximum(C, 1e-9)
    matrix = raw_arrays(X)
    curvatures = type(X)((X.data**2, X.indices, X.indptr), X.shape) @ scales + 1 + softness
    weights = np.empty((len(signs), X.shape[1] + 1), np.float32)  # the last column is the bias
    duals[:, C == 0] = 0

    def solve(svm: int) -> None:
        y, alpha, w = signs[svm], duals[svm], np.zeros(weights.shape[1], np.float32)
        _add_rows(matrix, scales, alpha * y, w)
        active, slopes, rng = rows, np.zeros(len(C)), np.random.default_rng(svm)
        for _ in range(_MOST_PASSES):
            order = rng.permutation(active)
            squares = _sweep(matrix, scales, order, y, softness, curvatures, alpha, w, slopes)
            if squares > tol**2 * np.count_nonzero(alpha):
                active = active[(alpha[active] > 0) | (slopes[active] > -_CLEAR)]
            elif len(active) < len(rows):
                active = rows
            else:
                break
        weights[svm] = w

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(solve, range(len(signs))))
    return np.ascontiguousarray(weights[:, :-1].T), weights[:, -1].copy()


@compiled(fastmath=True)
def _sweep(
    matrix: tuple,
    scales: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    softness: np.ndarray,
    curvatures: np.ndarray,
    alpha: np.ndarray,
    w: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """Give each document in turn its best α; return the sum of the squared violations."""
    starts, columns, values = matrix
    squares = 0.0
    for i in order:
        row, entries = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        margin = w[-1]
        for k in range(len(row)):
            margin += row[k] * w[entries[k]]
        slopes[i] = 1 - y[i] * margin - softness[i] * alpha[i]
        change = max(slopes[i] / curvatures[i], -alpha[i])
        if change != 0:
            alpha[i] += change
            squares += (change * curvatures[i]) ** 2
            _add_row(matrix, scales, i, change * y[i], w)
    return squares


@compiled
def _add_rows(matrix: tuple, scales: np.ndarray, amounts: np.ndarray, w: np.ndarray) -> None:
    for i in range(len(amounts)):
        if amounts[i] != 0:
            _add_row(matrix, scales, i, amounts[i], w)


@compiled
def _add_row(matrix: tuple, scales: np.ndarray, i: int, amount: float, w: np.ndarray) -> None:
    starts, columns, values = matrix
    row, entries = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
    step = np.float32(amount)
    for k in range(len(row)):
        w[entries[k]] += step * scales[entries[k]] * row[k]
    w[-1] += step
