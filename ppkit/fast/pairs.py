"""A large sparse matrix times two vectors at once, so that it is read half as often."""

import numpy as np
from scipy import sparse

from ppkit.fast import compiled, raw_arrays


def plain_times(matrix: sparse.spmatrix, vectors: np.ndarray) -> np.ndarray:
    return (matrix @ vectors.T).T


def times(matrix: sparse.spmatrix, vectors: np.ndarray) -> np.ndarray:
    """The matrix is CSR or CSC. Each pair of vectors lies interleaved, as one complex vector."""
    multiply, result = _gather if matrix.format == "csr" else _scatter, []
    for first in range(0, len(vectors), 2):
        pair = np.empty(matrix.shape[1], complex)
        pair.real, pair.imag = vectors[first], vectors[min(first + 1, len(vectors) - 1)]
        multiply(raw_arrays(matrix), pair, product := np.zeros(matrix.shape[0], complex))
        result += [product.real, product.imag]
    return np.array(result[: len(vectors)])


@compiled(fastmath=True)
def _gather(by_rows: tuple, vector: np.ndarray, out: np.ndarray) -> None:
    starts, columns, values = by_rows
    for i in range(len(out)):
        row, entries = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        total = 0j
        for k in range(len(row)):
            total += row[k] * vector[entries[k]]
        out[i] = total


@compiled(fastmath=True)
def _scatter(by_columns: tuple, vector: np.ndarray, out: np.ndarray) -> None:
    starts, rows, values = by_columns
    for j, factor in enumerate(vector):
        column, entries = values[starts[j] : starts[j + 1]], rows[starts[j] : starts[j + 1]]
        for k in range(len(column)):
            out[entries[k]] += column[k] * factor
