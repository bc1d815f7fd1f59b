"""Base kernels on one block of columns. Each family keeps a single n × n matrix in float32."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ppkit.base import Matrix
from ppkit.fast import batches
from ppkit.fast.gaussians import GaussianTable
from ppkit.fast.products import inner_products
from ppkit.gmkl import Kernel
from ppkit.trees import double_centred

_CHECKED = 1000  # documents on which a user's kernel is tested for negative eigenvalues

KernelFunction = Callable[[Matrix, Matrix], np.ndarray]


class Family(Kernel, ABC):
    """Kernels Kₘ that share one matrix of the training documents, which `on` computes."""

    names: list[str]

    def on(self, X: Matrix) -> Self:
        return self._holding(self.pairs(X))

    def subset(self, rows: np.ndarray) -> Self:
        return self._holding(self.matrix[np.ix_(rows, rows)])

    def _holding(self, matrix: np.ndarray) -> Self:
        family = copy.copy(self)
        family.matrix = matrix
        return family

    @abstractmethod
    def pairs(self, X: Matrix) -> np.ndarray:
        """The shared matrix."""

    @abstractmethod
    def expand(
        self, X: Matrix, support: Matrix, theta: np.ndarray, duals: np.ndarray
    ) -> np.ndarray:
        """Σᵢ dualᵢ Σₘ θₘ kₘ(x, supportᵢ), with one column for each SVM."""

    def bias(self, X: Matrix, theta: np.ndarray, duals: np.ndarray) -> np.ndarray | float:
        """What training on `pairs(X)` adds to `expand`."""
        return 0

    def smooth(self) -> np.ndarray:
        """Which kernels may serve a class too small for the bound to judge them."""
        return np.ones(len(self.names), bool)


class Linear(Family):
    """xᵀx′. Centring a dense table saves its digits, and changes only the bias."""

    def __init__(self) -> None:
        self.names = ["linear"]

    def pairs(self, X: Matrix) -> np.ndarray:
        return inner_products(*_centred(X, X))

    def expand(
        self, X: Matrix, support: Matrix, theta: np.ndarray, duals: np.ndarray
    ) -> np.ndarray:
        return X @ (support.T @ duals.T * theta[:, 0])

    def bias(self, X: Matrix, theta: np.ndarray, duals: np.ndarray) -> np.ndarray | float:
        return 0 if sparse.issparse(X) else -self.expand(X.mean(axis=0), X, theta, duals)


class Gaussians(Family):
    """exp(−‖x − x′‖² / 2σ²) − 1 for several σ. The −1 changes neither dual, and saves digits."""

    _table: GaussianTable

    def __init__(self, sigmas: Sequence[float]):
        self.sigmas, self.names = sigmas, [f"σ={sigma:.4g}" for sigma in sigmas]

    def on(self, X: Matrix) -> Self:
        family = super().on(X)
        family._table = GaussianTable(self.sigmas, family.matrix.max())
        return family

    def pairs(self, X: Matrix) -> np.ndarray:
        distances = _squared_distances(X, X)
        np.fill_diagonal(distances, 0)
        return distances

    def expand(
        self, X: Matrix, support: Matrix, theta: np.ndarray, duals: np.ndarray
    ) -> np.ndarray:
        result = np.zeros((X.shape[0], len(duals)))
        mixes, mix_of = np.unique(theta, axis=0, return_inverse=True)
        for rows in _batches(X, support):
            distances = _squared_distances(X[rows], support)
            table = GaussianTable(self.sigmas, distances.max())
            for number, mix in enumerate(mixes):
                K, svms = np.zeros_like(distances), mix_of == number
                table.add_to(K, distances, mix)
                result[rows, svms] = np.einsum("ij,sj->is", K, duals[svms])
        return result

    def smooth(self) -> np.ndarray:
        return np.array(self.sigmas) >= np.quantile(self.sigmas, 0.1)  # all but the narrowest

    def add_to(self, K: np.ndarray, theta: np.ndarray, rows: slice) -> None:
        self._table.add_to(K[rows], self.matrix[rows], theta)

    def diagonals(self) -> np.ndarray:
        return np.zeros((len(self.names), len(self.matrix)))

    def forms(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return self._table.forms(self.matrix, u, v)


class Custom(Family):
    """A user's kernel: a function of two matrices, like those of `sklearn.metrics.pairwise`."""

    def __init__(self, function: KernelFunction):
        named = getattr(function, "func", function)  # through a partial
        self.function, self.names = function, [getattr(named, "__name__", "custom")]

    def pairs(self, X: Matrix) -> np.ndarray:
        return self._checked(self.function(X, X), X.shape[0])

    def _checked(self, K: Matrix, n: int) -> np.ndarray:
        K = K.toarray() if sparse.issparse(K) else np.asarray(K)  # type: ignore[union-attr]
        if K.shape != (n, n) or not np.isfinite(K).all():
            raise ValueError(f"the kernel {self.names[0]} must give a finite value for each pair")
        stride = math.ceil(n / _CHECKED)
        part = K[::stride, ::stride].astype(float)
        lopsided = np.abs(part - part.T).max() > 1e-5 * np.abs(part).max()
        if (
            lopsided
            or np.linalg.eigvalsh(double_centred(part))[0] < -1e-7 * len(part) * np.abs(part).max()
        ):
            raise ValueError(
                f"the kernel {self.names[0]} is not positive semi-definite and symmetric here, "
                "so it has no ball and no margin"
            )
        return np.ascontiguousarray(K, np.float32)

    def expand(
        self, X: Matrix, support: Matrix, theta: np.ndarray, duals: np.ndarray
    ) -> np.ndarray:
        parts = [self.function(X[rows], support) @ duals.T for rows in _batches(X, support)]
        return np.vstack(parts) * theta[:, 0]


class Precomputed(Custom):
    """A block that is a kernel already, with a column for each training document."""

    def __init__(self, name: str):
        self.names = [name or "precomputed"]

    def pairs(self, X: Matrix) -> np.ndarray:
        return self._checked(X, X.shape[0])

    def expand(
        self, X: Matrix, support: Matrix, theta: np.ndarray, duals: np.ndarray
    ) -> np.ndarray:
        """`support` holds the support vectors' numbers."""
        return X[:, support] @ duals.T * theta[:, 0]


def _batches(X: Matrix, support: Matrix) -> Iterator[slice]:
    """Runs of X's rows that have a few million kernel values with the support vectors."""
    return batches(X.shape[0], 2**23 // support.shape[0])


def _centred(X: Matrix, Y: Matrix) -> tuple[Matrix, Matrix]:
    if sparse.issparse(Y):
        X = sparse.csr_matrix(X)
    else:
        X, Y = np.asarray(X - Y.mean(axis=0)), Y - Y.mean(axis=0)
    if max(row_norms(part).max() for part in (X, Y)) > 1e15:
        raise ValueError("these values overflow float32; scale the features")
    return X, Y


def _squared_distances(X: Matrix, Y: Matrix) -> np.ndarray:
    """Taken in float64, and kept in float32."""
    X, Y = _centred(X, Y)
    x_norms, y_norms = row_norms(X, squared=True), row_norms(Y, squared=True)

    def finish(products: np.ndarray, rows: slice) -> np.ndarray:
        return np.abs(x_norms[rows, None] + y_norms - 2 * products)  # rounding may pass zero

    return inner_products(X, Y, finish)
