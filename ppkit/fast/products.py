"""Products of documents with documents."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from ppkit.fast import compiled

_COMMON = 20  # a column in one of so many rows is multiplied faster as a dense one
_MOST_DENSE = 2**25  # values


def plain_inner_products(X: Any, Y: Any) -> np.ndarray:
    return sparse.csr_matrix(X @ Y.T).toarray()


def inner_products(
    X: Any, Y: Any, finish: Callable[[np.ndarray, slice], np.ndarray] = lambda block, _: block
) -> np.ndarray:
    """XYᵀ in float32, a block of rows at a time. `finish` sees each block before it is rounded."""
    result = np.empty((X.shape[0], Y.shape[0]), np.float32)
    if is_sparse := sparse.issparse(Y):
        counts = np.bincount(Y.indices, minlength=Y.shape[1])
        common = np.flatnonzero(counts * _COMMON > Y.shape[0])[: _MOST_DENSE // Y.shape[0]]
        rare = np.setdiff1d(np.flatnonzero(counts), common, assume_unique=True)
        X_rare, Y_rare = X[:, rare], Y[:, rare].T.tocsr()
        X, Y = X[:, common], Y[:, common].toarray()
    for rows in gen_batches(len(result), 256):
        if is_sparse:
            block = X[rows].toarray() @ Y.T + (X_rare[rows] @ Y_rare).toarray()
        else:
            block = X[rows] @ Y.T
        result[rows] = finish(block, rows)
    return result


def plain_quadratic_forms(K: np.ndarray, u: np.ndarray, v: np.ndarray) -> tuple[float, float]:
    return u @ K @ u, v @ K @ v


@compiled(fastmath={"reassoc"})
def quadratic_forms(matrix: np.ndarray, u: np.ndarray, v: np.ndarray) -> tuple[float, float]:
    """In one pass over the lower half of a symmetric matrix."""
    of_u = of_v = 0.0
    for i in range(len(u)):
        row_u = row_v = 0.0
        if u[i] != 0 or v[i] != 0:
            for j in range(i):
                row_u += matrix[i, j] * u[j]
                row_v += matrix[i, j] * v[j]
        of_u += u[i] * (2 * row_u + matrix[i, i] * u[i])
        of_v += v[i] * (2 * row_v + matrix[i, i] * v[i])
    return of_u, of_v
