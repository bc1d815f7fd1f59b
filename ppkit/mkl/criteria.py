"""The bound's rivals from outside the paper. The kit's descent minimises them too.

Each judges θ for all the classes at once, on the kernels about their centre.
"""

from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from ppkit.gmkl import Criterion, Mixture
from ppkit.trees import double_centred


class Sample:
    """The base kernels one by one, and a column for each class that marks its documents."""

    def __init__(self, mixture: Mixture, codes: np.ndarray, C: float):
        """The mixture's own C must be infinite, so that it adds nothing. `codes` may be marks."""
        bases = np.zeros((len(mixture.uniform), len(codes), len(codes)), np.float32)
        for base, theta in zip(bases, np.eye(len(bases)), strict=True):
            base[:] = double_centred(mixture.matrix(theta))
        self.bases, self.C, self.traces = bases, C, np.einsum("mii->m", bases).astype(float)
        marks = codes if codes.ndim == 2 else codes[:, None] == np.unique(codes)
        self.marks = marks - marks.mean(axis=0)

    def inner(self, matrix: np.ndarray) -> np.ndarray:
        """Σᵢⱼ Kₘᵢⱼ · matrixᵢⱼ for each kernel."""
        return (self.bases.reshape(len(self.bases), -1) @ np.ravel(np.float32(matrix))).astype(
            float
        )

    @cached_property
    def products(self) -> tuple[np.ndarray, np.ndarray]:
        """The kernels' inner products with the ideal one, and with each other."""
        ideal = self.marks @ self.marks.T
        return self.inner(ideal / np.linalg.norm(ideal)), np.array(
            list(map(self.inner, self.bases))
        )


class Rival(Criterion):
    def __init__(self, sample: Sample, theta: np.ndarray):
        self.sample, self.theta = sample, theta

    def moved_to(self, theta: np.ndarray) -> Self:
        return type(self)(self.sample, theta)

    @property
    def sizes(self) -> np.ndarray:
        return self.sample.traces / (self.theta @ self.sample.traces + 1e-300)


class Alignment(Rival):
    """2 − the cosine between K and the ideal kernel (Cortes, Mohri and Rostamizadeh, 2012)."""

    @property
    def value(self) -> float:
        return 2 - self.theta @ self.sample.products[0] / self._length

    @property
    def gradient(self) -> np.ndarray:
        with_ideal, with_others = self.sample.products
        lengthening = with_others @ self.theta / self._length**2
        return ((2 - self.value) * lengthening - with_ideal / self._length) / self.value

    @property
    def _length(self) -> float:
        return np.sqrt(max(self.theta @ self.sample.products[1] @ self.theta, 1e-100))


class LeaveOneOut(Rival):
    """The error that T only bounds. For ridge regression on the marks Y, with a bias, it is exact.

    With A = (K + I / C)⁻¹ about the centre, document i left out misses by (AY)ᵢ / Aᵢᵢ.
    """

    def __init__(self, sample: Sample, theta: np.ndarray):
        super().__init__(sample, theta)
        n = len(sample.marks)
        well_posed = theta @ sample.traces * sample.C < 1e4  # then float32 has digits enough
        K = np.tensordot(np.float32(theta), sample.bases, 1).astype("f4" if well_posed else "f8")
        K += 1 / n  # so that the direction of the bias is harmless; it is taken out below
        K[np.diag_indices(n)] += 1 / sample.C
        factor, invert = lapack.get_lapack_funcs(["potrf", "potri"], [K])
        upper, failed = factor(K.T, overwrite_a=True)
        upper = invert(upper, overwrite_c=True)[0]
        self._A = upper + upper.T - K.dtype.type(1 / n / (1 + 1 / sample.C))
        self._A[np.diag_indices(n)] -= upper.diagonal()
        self._duals = self._A @ sample.marks.astype(K.dtype)
        self._misses, self.solved = self._duals / self._A.diagonal()[:, None], not failed

    @property
    def value(self) -> float:
        return float(np.sum(self._misses**2, dtype=float))

    @cached_property
    def gradient(self) -> np.ndarray:
        """From ∂A/∂θₘ = −A Kₘ A."""
        A, scaled = self._A, self._misses / self._A.diagonal()[:, None]
        root = A * np.sqrt(np.vecdot(self._misses, scaled))
        return 2 * self.sample.inner(root @ root.T - A @ scaled @ self._duals.T) / self.value
