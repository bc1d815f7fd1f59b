"""Products of documents with documents, and sums of such matrices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg.blas import saxpy

from ppkit.fast import batches, compiled, raw_arrays

_COMMON = 4  # a column in one of so many rows is multiplied faster as a dense one
_MOST_DENSE = 2**25  # values
_ROWS = 256


def plain_inner_products(X: sparse.csr_matrix, Y: sparse.csr_matrix) -> np.ndarray:
    return sparse.csr_matrix(X @ Y.T).toarray()


def inner_products(
    X: sparse.csr_matrix,
    Y: sparse.csr_matrix,
    finish: Callable[[np.ndarray, slice], np.ndarray] = lambda block, _: block,
) -> np.ndarray:
    """XYᵀ in float32, also of dense rows. `finish` sees each block before it is rounded."""
    result = np.empty((X.shape[0], Y.shape[0]), np.float32)
    if not sparse.issparse(Y):
        for rows in batches(len(result), _ROWS):
            result[rows] = finish(X[rows] @ Y.T, rows)
        return result
    counts = np.bincount(Y.indices, minlength=Y.shape[1])
    common = np.flatnonzero(counts * _COMMON > Y.shape[0])[: _MOST_DENSE // Y.shape[0]]
    counts[common] = 0
    X_rare, Y_rare = X[:, counts > 0], Y[:, counts > 0].tocsc()
    X, Y = X[:, common], Y[:, common].toarray()
    for rows in batches(len(result), _ROWS):
        block = X[rows].toarray() @ Y.T
        _add_products(block, raw_arrays(X_rare[rows]), raw_arrays(Y_rare))
        result[rows] = finish(block, rows)
    return result


@compiled
def _add_products(block: np.ndarray, by_rows: tuple, by_columns: tuple) -> None:
    """block += XYᵀ, without the sparse result that SciPy would build first."""
    (row_starts, terms, x), (column_starts, documents, y) = by_rows, by_columns
    for i, row in enumerate(block):
        for entry in range(row_starts[i], row_starts[i + 1]):
            column = slice(column_starts[terms[entry]], column_starts[terms[entry] + 1])
            value, others, values = x[entry], documents[column], y[column]
            for k in range(len(others)):
                row[others[k]] += value * values[k]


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


def add_scaled(K: np.ndarray, matrix: np.ndarray, factor: float) -> None:
    """K += factor · matrix, with no copy."""
    saxpy(matrix.ravel(), K.ravel(), a=factor)


class KernelSum:
    """θ → Σ θₘKₘ + diag(diagonal), in one matrix that each new θ overwrites."""

    def __init__(self, kernels: Sequence[Any], diagonal: float | np.ndarray):
        self._kernels, self._diagonal = kernels, diagonal
        self._ends = np.cumsum([len(kernel.diagonals()) for kernel in kernels])[:-1]
        self._K, self._theta = np.empty_like(kernels[0].matrix), np.empty(0)

    def __call__(self, theta: np.ndarray) -> np.ndarray:
        K = self._K
        if not np.array_equal(theta, self._theta):
            self._theta = theta
            for rows in batches(len(K), 2**20 // len(K)):  # a batch stays in the cache
                K[rows] = 0
                for kernel, weights in zip(self._kernels, np.split(theta, self._ends), strict=True):
                    if weights.any():
                        kernel.add_to(K, weights, rows)
            K[np.diag_indices_from(K)] += self._diagonal
        return K
