"""Base kernels on one block of columns. Each family keeps a single n × n matrix in float32."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg.blas import saxpy
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ppkit.compiled import compiled

_SHIFT = np.int32(13)  # a float32 without its last 13 bits numbers 1,024 pieces per octave


class Linear:
    """The kernel xᵀx′, and the model for a family of kernels."""

    names = ["linear"]

    def __init__(self, X: Any):
        self.matrix = _between(X, X, distances=False)

    def subset(self, rows: np.ndarray) -> Self:
        part = copy.copy(self)
        part.matrix = self.matrix[np.ix_(rows, rows)]
        return part

    def add_to(self, K: np.ndarray, theta: np.ndarray, rows: slice) -> None:
        """K += Σ θₘKₘ, in these rows."""
        saxpy(self.matrix[rows].ravel(), K[rows].ravel(), a=theta[0])

    def diagonals(self) -> np.ndarray:
        return self.matrix.diagonal()[None]

    def forms(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """uᵀKₘu and vᵀKₘv, as two rows."""
        return np.array(_forms(self.matrix, u, v))[:, None]

    @staticmethod
    def expand(X: Any, support: Any, theta: np.ndarray, duals: np.ndarray) -> np.ndarray:
        """Σᵢ dualᵢ Σₘ θₘ kₘ(x, supportᵢ), with one column for each SVM."""
        return X @ (support.T @ duals.T * theta[:, 0])


class Custom(Linear):
    """A user's kernel: a function of two matrices, like those of `sklearn.metrics.pairwise`."""

    def __init__(self, X: Any, function: Callable[[Any, Any], np.ndarray]):
        self.matrix = np.ascontiguousarray(function(X, X), np.float32)
        self.names = [getattr(function, "__name__", "custom")]
        if self.matrix.shape != (X.shape[0],) * 2 or not np.isfinite(self.matrix).all():
            raise ValueError(f"the kernel {self.names[0]} must give a finite value for each pair")

    @staticmethod
    def expand(
        X: Any, support: Any, theta: np.ndarray, duals: np.ndarray, function: Any = None
    ) -> np.ndarray:
        parts = [function(X[rows], support) @ duals.T for rows in batches(X, support)]
        return np.vstack(parts) * theta[:, 0]


class Gaussians(Linear):
    """exp(−‖x − x′‖² / 2σ²) − 1 for several σ.

    The constant changes neither dual, and saves the digits of wide kernels. Any mix of widths is
    one function of the distance, held as a table of short straight pieces that is as exact as
    float32. So ten kernels cost the time and memory of one.
    """

    def __init__(self, X: Any, sigmas: Sequence[float]):
        self.matrix = _between(X, X, distances=True)
        self.names = [f"σ={sigma:g}" for sigma in sigmas]
        self._table = _Table(sigmas, self.matrix.max())

    def add_to(self, K: np.ndarray, theta: np.ndarray, rows: slice) -> None:
        self._table.add_to(K[rows], self.matrix[rows], theta)

    def diagonals(self) -> np.ndarray:
        return np.zeros((len(self.names), len(self.matrix)))

    def forms(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        lines = self._table.lines
        sums = np.zeros((lines.shape[1], 2, 2))
        _sum_by_piece(sums, self.matrix, self.matrix.view(np.int32), self._table.first, u, v)
        return 2 * sums.reshape(-1, 2).T @ lines.reshape(len(lines), -1).T

    @staticmethod
    def expand(
        X: Any, support: Any, theta: np.ndarray, duals: np.ndarray, sigmas: Sequence[float] = ()
    ) -> np.ndarray:
        farthest = 2 * sum(row_norms(part, squared=True).max() for part in (X, support))
        table, result = _Table(sigmas, farthest), np.zeros((X.shape[0], len(duals)))
        mixes, mix_of = np.unique(theta, axis=0, return_inverse=True)
        for rows in batches(X, support):
            distances = _between(X[rows], support, distances=True)
            for number, mix in enumerate(mixes):
                K, svms = np.zeros_like(distances), mix_of == number
                table.add_to(K, distances, mix)
                result[rows, svms] = np.einsum("ij,sj->is", K, duals[svms])
        return result


class _Table:
    """For each σ, the intercept and slope of each piece. The first piece reaches down to zero."""

    def __init__(self, sigmas: Sequence[float], farthest: float):
        ends = np.array([min(sigmas) ** 2 / 1024, farthest]).astype(np.float32)
        self.first, last = ends.view(np.int32) >> _SHIFT
        numbers = np.arange(self.first, max(self.first, last) + 3, dtype=np.int32)
        knots = (numbers << _SHIFT).view(np.float32).astype(float)
        knots[0] = 0
        values = np.expm1(-knots / (2 * np.square(sigmas))[:, None])
        slopes = np.diff(values) / np.diff(knots)
        self.lines = np.stack([values[:, :-1] - slopes * knots[:-1], slopes], axis=2)

    def add_to(self, K: np.ndarray, distances: np.ndarray, theta: np.ndarray) -> None:
        lines = np.tensordot(theta, self.lines, 1).astype(np.float32)
        _add_lines(
            K.ravel(), distances.ravel(), distances.view(np.int32).ravel(), self.first, lines
        )


def batches(X: Any, Y: Any, values: int = 2**23) -> Iterator[slice]:
    """Runs of X's rows that have about this many kernel values with Y's."""
    return gen_batches(X.shape[0], max(1, values // Y.shape[0]))


def _between(X: Any, Y: Any, distances: bool) -> np.ndarray:
    """Inner products or squared distances, taken in float64 and kept in float32."""
    if sparse.issparse(X) != sparse.issparse(Y):
        X, Y = sparse.csr_matrix(X), sparse.csr_matrix(Y)
    result, own = np.empty((X.shape[0], Y.shape[0]), np.float32), X is Y
    columns = Y.T.tocsr() if sparse.issparse(Y) else Y.T
    x_norms, y_norms = row_norms(X, squared=True), row_norms(Y, squared=True)
    if max(x_norms.max(), y_norms.max()) > 1e30:
        raise ValueError("these values overflow float32; scale the features")
    for rows in batches(X, Y, 2**18):
        block = safe_sparse_dot(X[rows], columns, dense_output=True)
        if distances:
            block *= -2
            block += x_norms[rows, None]
            block += y_norms
            np.abs(block, out=block)  # rounding may leave a duplicate just below zero
        result[rows] = block
    if distances and own:
        np.fill_diagonal(result, 0)
    return result


@compiled(fastmath={"reassoc"})
def _forms(matrix: np.ndarray, u: np.ndarray, v: np.ndarray) -> tuple[float, float]:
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


@compiled
def _add_lines(
    K: np.ndarray, distances: np.ndarray, bits: np.ndarray, first: int, lines: np.ndarray
) -> None:
    for i in range(len(K)):
        piece = np.uint64(max((bits[i] >> _SHIFT) - first, 0))
        K[i] += lines[piece, 0] + lines[piece, 1] * distances[i]


@compiled
def _sum_by_piece(
    sums: np.ndarray,
    distances: np.ndarray,
    bits: np.ndarray,
    first: int,
    u: np.ndarray,
    v: np.ndarray,
) -> None:
    """Over the pairs i > j in each piece: Σuᵢuⱼ, Σvᵢvⱼ, and the same times the distance."""
    for i in range(len(u)):
        ui, vi, row, row_bits = u[i], v[i], distances[i], bits[i]
        if ui != 0 or vi != 0:
            for j in range(i):
                piece = np.uint64(max((row_bits[j] >> _SHIFT) - first, 0))
                of_u, of_v, distance = ui * u[j], vi * v[j], row[j]
                sums[piece, 0, 0] += of_u
                sums[piece, 0, 1] += of_v
                sums[piece, 1, 0] += of_u * distance
                sums[piece, 1, 1] += of_v * distance
