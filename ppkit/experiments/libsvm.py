"""LIBSVM with its defaults, which is Table 1's classifier and that of every single map."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from ppkit.base import ClassWeight, Labels, Matrix, UnsuitableError
from ppkit.pursuit.sharing import shared

_PRECOMPUTED = range(2_000, 6_001)  # points on a map for which that pays
_MOST_POINTS = 10_000  # LIBSVM is quadratic, so a larger map is thinned
_MOST_DOCUMENTS = 20_000  # on all terms
_BATCH = 2**22  # values held while predicting


@dataclass(repr=False, eq=False)
class Libsvm(ClassifierMixin, BaseEstimator):
    """An RBF SVM with C = 1 and, unless it is given, γ = 1 / features.

    Its score for a class is the smallest of that class's margins against the others.
    """

    gamma: float | None = None
    class_weight: ClassWeight = None

    def fit(self, X: Matrix, y: Labels) -> Self:
        X, y, gamma = _matrix(X), np.asarray(y), self.gamma or 1 / X.shape[1]
        if not sparse.issparse(X):
            stride = math.ceil(len(y) / _MOST_POINTS)
            kept = np.concatenate([np.flatnonzero(y == c)[::stride] for c in np.unique(y)])
            X, y = X[kept], y[kept]
        elif len(y) > _MOST_DOCUMENTS:
            raise UnsuitableError(f"LIBSVM takes at most {_MOST_DOCUMENTS:,} documents")
        # Precomputing the kernel gives the same model, faster.
        precomputed = sparse.issparse(X) or len(y) in _PRECOMPUTED
        kernel = partial(_kernel, gamma=gamma) if precomputed else "rbf"
        svc = SVC(kernel=kernel, decision_function_shape="ovo")
        svc.set_params(gamma=gamma, class_weight=self.class_weight)
        with config_context(assume_finite=True):  # swarms that never move give the same map
            self.svc_ = shared(lambda: svc.fit(X, y), X, y, gamma, self.class_weight)
        self.classes_ = self.svc_.classes_
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        return np.concatenate([self.svc_.predict(batch) for batch in self._batches(X)])

    def decision_function(self, X: Matrix) -> np.ndarray:
        g, parts = len(self.classes_), []
        first, second = np.triu_indices(g, 1)
        for batch in self._batches(X):
            margins = self.svc_.decision_function(batch)
            if g > 2:
                against = np.full((len(margins), g, g), np.inf)
                against[:, first, second], against[:, second, first] = margins, -margins
                margins = against.min(axis=2)
            parts.append(margins)
        return np.concatenate(parts)

    def _batches(self, X: Matrix) -> list[Matrix]:
        X, width = _matrix(X), max(len(self.classes_) ** 2, self.svc_.shape_fit_[0])
        return [X[rows] for rows in gen_batches(X.shape[0], max(_BATCH // width, 1))]


def _kernel(X: Matrix, Y: Matrix, gamma: float) -> np.ndarray:
    """`rbf_kernel`, in blocks. On a map, −γ‖x − y‖² is a single product."""
    K = np.empty((X.shape[0], Y.shape[0]))
    if sparse.issparse(X):
        for rows in gen_batches(len(K), 1024):
            K[rows] = rbf_kernel(X[rows], Y, gamma)
        return K
    left = np.c_[X, np.vecdot(X, X), np.ones(len(X))]
    right = gamma * np.c_[2 * Y, -np.ones(len(Y)), -np.vecdot(Y, Y)].T.copy()
    for rows in gen_batches(len(K), 16):  # within the cache
        np.exp(np.matmul(left[rows], right, out=K[rows]), out=K[rows])
    return K


def _matrix(X: Matrix) -> Matrix:
    return X if sparse.issparse(X) else np.asarray(X)
