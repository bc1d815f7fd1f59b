"""Linear algebra on a centred matrix that is never formed, so that sparse input stays sparse."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import row_norms

from ppkit.base import Matrix
from ppkit.fast.pairs import times
from ppkit.indices import class_sums

_TABLE_RIDGE = 0.1  # for each column
_LARGE = 500_000  # entries; with fewer, compiled code would not repay its loading


def working_copy(X: Matrix) -> Matrix:
    """X as tidy CSR if it is mostly zeros, else dense: results never depend on its format."""
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        return X if 4 * X.nnz <= X.shape[0] * X.shape[1] else X.toarray()
    X = np.asarray(X, float)
    return sparse.csr_matrix(X) if 4 * np.count_nonzero(X) <= X.size else np.ascontiguousarray(X)


def holds_terms(X: Matrix) -> bool:
    """Is this term weights rather than a table? Then its columns share one unit.

    So it is if its rows have unit length, or if it has no negative value and is either mostly zeros
    or a sparse matrix of values up to 1.
    """
    squares = row_norms(X, squared=True)
    if np.allclose(squares[squares > 0], 1, atol=1e-4) and X.shape[1] > 1:
        return True
    X = X.tocsr(copy=True) if isinstance(X, sparse.spmatrix | sparse.sparray) else X
    mostly_zeros = 4 * (X != 0).sum() <= np.prod(X.shape)
    return X.min() >= 0 and (mostly_zeros or (sparse.issparse(X) and X.max() <= 1))


def in_own_units(X: Matrix, ridge: float | str, is_table: bool) -> tuple[Matrix, np.ndarray, float]:
    """A working copy, what its columns were divided by, and the ridge.

    Under "auto", a table's columns are divided by their standard deviations.
    """
    X = working_copy(X)
    if ridge != "auto" or not is_table:
        return X, np.ones(1), 1 if ridge == "auto" else float(ridge)
    spreads = np.sqrt(Centred(X).column_scatter() / X.shape[0])
    sizes = np.sqrt(row_norms(X.T, squared=True) / X.shape[0])
    scales = np.where(spreads > 1e-12 * sizes, spreads, np.maximum(sizes, 1))  # or it is constant
    return X @ sparse.diags(1 / scales), scales, _TABLE_RIDGE * X.shape[1]


class Centred:
    """Products with X − mean(X)."""

    tolerance = 1e-8  # of an index; its error is the square of the error in a ridge solution

    def __init__(self, X: Matrix):
        self.is_sparse = sparse.issparse(X)
        self.X: sparse.csr_matrix = X if self.is_sparse else X - X.mean(axis=0)
        self._transposed = self.X.T

    def project(self, directions: np.ndarray) -> np.ndarray:
        points = self._product(self.X, directions)
        return points - points.mean(axis=1, keepdims=True)

    def pull_back(self, points: np.ndarray) -> np.ndarray:
        """The transpose of `project`. Both take and give one vector a row."""
        return self._product(self._transposed, points - points.mean(axis=1, keepdims=True))

    def _product(self, matrix: Matrix, vectors: np.ndarray) -> np.ndarray:
        if self.is_sparse and self.X.nnz > _LARGE and len(vectors) > 1:
            return times(matrix, vectors)
        if self.is_sparse and len(vectors) <= 6:  # SciPy is faster on a few, one at a time
            return np.array([matrix @ vector for vector in vectors])
        return np.ascontiguousarray((matrix @ vectors.T).T)

    def column_scatter(self) -> np.ndarray:
        if not self.is_sparse:
            return np.einsum("nd,nd->d", self.X, self.X)
        n, d = self.X.shape
        sums, squares = (np.bincount(self.X.indices, self.X.data**power, d) for power in (1, 2))
        return np.maximum(squares - sums**2 / n, 0)

    def class_contrasts(self, codes: np.ndarray) -> np.ndarray:
        """Independent rows that span XᵀY: at most g − 1."""
        sums, sizes = class_sums(self.X, codes), np.bincount(codes)
        sums = sums - np.outer(sizes / len(codes), sums.sum(axis=0))
        spread = np.sqrt(self.column_scatter())
        scaled = np.divide(sums, spread, out=np.zeros_like(sums), where=spread > 0)
        values, vectors = np.linalg.eigh(scaled @ scaled.T)
        kept = values > max(1e-12 * values[-1], 1e-20 * len(codes))
        return vectors[:, kept].T @ sums

    def ridge_solutions(self, targets: np.ndarray, ridges: Sequence[float]) -> np.ndarray:
        """(XᵀX + ρI)⁻¹ t for each ridge ρ and each row t."""
        if not self.is_sparse and min(self.X.shape) <= 500:
            _, singular, axes = np.linalg.svd(self.X, full_matrices=False)
            kept = singular > 1e-14 * singular[0]
            values, axes = singular[kept] ** 2, axes[kept]
            return np.vstack([targets @ axes.T / (values + ridge) @ axes for ridge in ridges])
        return np.vstack([self._conjugate_gradients(targets, ridge) for ridge in ridges])

    def _conjugate_gradients(self, targets: np.ndarray, ridge: float) -> np.ndarray:
        """All rows at once, preconditioned by the diagonal."""
        diagonal = self.column_scatter() + ridge
        inverse = np.divide(1, diagonal, out=np.zeros_like(diagonal), where=diagonal > 0)
        solution, residual = np.zeros_like(targets), targets.copy()
        step = residual * inverse
        size = first_size = np.vecdot(residual, step)
        for _ in range(2000):
            image = self.pull_back(self.project(step)) + ridge * step
            length = (size / np.maximum(np.vecdot(step, image), 1e-300))[:, None]
            solution += length * step
            residual -= length * image
            scaled = residual * inverse
            previous, size = size, np.vecdot(residual, scaled)
            if (size <= self.tolerance * first_size).all():
                return solution
            step = scaled + (size / np.maximum(previous, 1e-300))[:, None] * step
        message = "the ridge solutions did not converge; raise ridge, or scale the features"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return solution

    def leading_components(self, count: int) -> np.ndarray:
        """The leading principal components, nearly: by a few rounds of subspace iteration."""
        width = min(count + 10, *self.X.shape)
        points = np.random.default_rng(0).standard_normal((width, self.X.shape[0]))
        for _ in range(4):
            points = np.linalg.qr(self.project(self.pull_back(points)).T)[0].T
        axes = self.pull_back(points)
        values, vectors = np.linalg.eigh(axes @ axes.T)
        return vectors[:, values > 1e-12 * values[-1]][:, ::-1][:, :count].T @ axes

    def remaining_components(self, found: np.ndarray, count: int) -> np.ndarray:
        """The leading principal components of what is orthogonal to the found directions."""
        taken, d = np.linalg.qr(found.T)[0].T, found.shape[1]
        penalty = self.column_scatter().sum()  # sends the found directions to the bottom

        def covariance(vectors: np.ndarray) -> np.ndarray:
            inside = vectors @ taken.T @ taken
            image = self.pull_back(self.project(vectors - inside))
            return image - image @ taken.T @ taken - penalty * inside

        if d <= max(100, 2 * count):
            return np.linalg.eigh(covariance(np.eye(d)))[1][:, : -count - 1 : -1].T
        operator = LinearOperator((d, d), lambda v: covariance(v.reshape(1, d))[0], dtype=float)
        return eigsh(operator, count, which="LA", v0=np.cos(np.arange(d)), tol=1e-4)[1][:, ::-1].T


def signs(rows: np.ndarray) -> np.ndarray:
    """A column of ±1 that makes each row's largest entry positive. LAPACK builds differ."""
    largest = np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)
    return np.where(largest < 0, -1, 1)


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-300)
